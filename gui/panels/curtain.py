"""Runs a job that the labels must not change under, and covers the window while it lasts."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QFrame, QProgressBar, QPushButton, QWidget

from posecore.running.progress import Progress

from ..jobs.worker import CANCELLED, Worker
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
        self._worker.progressed.connect(self._show_progress)
        self._focus: QWidget | None = None
        self._after: Callable[[], object] | None = None
        self._title, self._stage = label(look="heading"), label(look="quiet")
        self._bar = QProgressBar(textVisible=False)
        self._cancel = configured(QPushButton("Cancel"), focusPolicy=Qt.FocusPolicy.NoFocus)
        self._cancel.clicked.connect(self._worker.cancel)
        self._card = configured(QFrame(), frameShape=QFrame.Shape.StyledPanel, autoFillBackground=True)
        self._card.setFixedWidth(380)
        self._card.setLayout(
            column(self._title, self._stage, self._bar, row(None, self._cancel), margin=18, spacing=10)
        )
        self.setLayout(column(None, row(None, self._card, None), None))
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._show_card)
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
        self._show_progress("", 0, 0)
        self._focus = self.window().focusWidget()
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

        self._worker.run_with_progress(job, succeed, self._fail)

    def cancel_then(self, after: Callable[[], object]) -> None:
        """Cancel the job if it allows that, and call `after` once it has ended."""
        self._worker.cancel()
        self._after = after

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent):
            return super().event(event)
        if event.key() == Qt.Key.Key_Escape and self._cancel.isVisible():
            self._worker.cancel()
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

    def _show_progress(self, stage: str, done: int, total: int) -> None:
        self._stage.setText(stage)
        self._bar.setRange(0, total)
        self._bar.setValue(done)

    def _show_card(self) -> None:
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
        if message != CANCELLED:
            self.failed.emit(message)
