"""Runs a job that the labels must not change under, and covers the window while it lasts."""

from collections.abc import Callable
from threading import Event
from typing import TypeVar

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QFrame, QProgressBar, QPushButton, QWidget

from posecore.errors import PoseError
from posecore.progress import Progress

from ..jobs.worker import Worker
from .widgets import column, configured, label, row

Result = TypeVar("Result")
UNSEEN_MS = 300
"""A job shorter than this shows nothing."""


class Curtain(QWidget):
    lowered = Signal()
    failed = Signal(str)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._worker = Worker(self)
        self._cancelled = Event()
        self._progress = ("", 0, 0)
        self._focus: QWidget | None = None
        self._after: Callable[[], object] | None = None
        self._title, self._stage = label(look="heading"), label(look="quiet")
        self._bar = QProgressBar(textVisible=False)
        self._cancel = configured(QPushButton("Cancel"), focusPolicy=Qt.FocusPolicy.NoFocus)
        self._cancel.clicked.connect(self._cancelled.set)
        self._card = configured(QFrame(), frameShape=QFrame.Shape.StyledPanel, autoFillBackground=True)
        self._card.setFixedWidth(380)
        self._card.setLayout(
            column(self._title, self._stage, self._bar, row(None, self._cancel), margin=18, spacing=10)
        )
        self.setLayout(column(None, row(None, self._card, None), None))
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._show_progress)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        # A picture stands in for the views, which must not read labels that the job is changing.
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._frozen = QPixmap()
        window.installEventFilter(self)
        self.hide()

    @property
    def busy(self) -> bool:
        return self._worker.busy

    def run(
        self,
        title: str,
        job: Callable[[Progress], Result],
        done: Callable[[Result], object],
        cancellable: bool = True,
    ) -> None:
        if self.busy:
            return
        self._cancelled.clear()
        self._progress, self._focus = ("", 0, 0), self.window().focusWidget()
        self._title.setText(title)
        self._cancel.setVisible(cancellable)
        self._card.hide()
        self.lowered.emit()
        self._frozen = self.window().grab()
        self.setGeometry(self.window().rect())
        self.show()
        self.raise_()
        self.setFocus()
        self._timer.start(UNSEEN_MS)

        def succeed(result: Result) -> None:
            self._lift()
            done(result)

        self._worker.run(lambda: job(self._report), succeed, self._fail)

    def cancel_then(self, after: Callable[[], object]) -> None:
        """Cancel the job if it allows that, and call `after` once it has ended."""
        self._cancelled.set()
        self._after = after

    def stop(self) -> None:
        self._worker.stop()

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent):
            return super().event(event)
        if event.key() == Qt.Key.Key_Escape and self._cancel.isVisible():
            self._cancelled.set()
        event.accept()  # Also keeps the window's shortcuts from firing.
        return True

    def eventFilter(self, window: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and isinstance(window, QWidget):
            self.setGeometry(window.rect())
        return False

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().window())
            painter.drawPixmap(0, 0, self._frozen)
            if self._card.isVisible():
                painter.setOpacity(0.35)
                painter.fillRect(self.rect(), Qt.GlobalColor.black)

    def _report(self, stage: str, done: int, total: int) -> None:
        if self._cancelled.is_set():
            raise PoseError("Cancelled")
        self._progress = stage, done, total

    def _show_progress(self) -> None:
        stage, done, total = self._progress
        self._stage.setText(stage)
        self._bar.setRange(0, total)
        self._bar.setValue(done)
        if not self._card.isVisible():
            self._card.show()
            self.update()

    def _lift(self) -> None:
        self._timer.stop()
        if self._after:
            QTimer.singleShot(0, self._after)
            self._after = None
        if self._focus:
            self._focus.setFocus()
        self.hide()
        self._frozen = QPixmap()

    def _fail(self, message: str) -> None:
        self._lift()
        if not self._cancelled.is_set():
            self.failed.emit(message)
