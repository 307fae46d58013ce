"""The commands of assisted labelling, and its place in the status bar."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QProgressBar, QWidget

from ..commands.command import Command
from ..panels.widgets import close_button, configured, label, row
from .boxing import Boxing
from .following import Following
from .order import Order
from .review import Review
from .suggesting import NEXT_STEP, Suggesting

if TYPE_CHECKING:
    from ..window import Window


class Assisting:
    def __init__(self, window: "Window") -> None:
        self._window = window
        session, engine = window.session, window.assistant.engine
        self.following = Following(session, engine)
        self.boxing = Boxing(session, window.assistant, window.curtain)
        self.order = Order(session, window.curtain)
        self.suggesting = Suggesting(session, engine, window.curtain, self.order)
        self.progress = SuggestingProgress(self.suggesting)

    @property
    def busy(self) -> bool:
        return self.following.busy or self.order.busy or self.suggesting.busy

    def commands(self) -> list[Command]:
        session, suggesting = self._window.session, self.suggesting
        return [
            Command(
                "suggest_all",
                "Suggest for all",
                lambda: suggesting.cancel() if suggesting.is_running else suggesting.start(),
                ("Shift+E",),
                enabled=lambda: session.editor or suggesting.is_running,
                checked=lambda: suggesting.is_running,
            ),
            Command(
                "suggest_again",
                "Replace all suggestions",
                partial(suggesting.start, again=True),
                enabled=lambda: session.editor and not suggesting.is_running,
            ),
            Command(
                "review",
                "Review suggestions…",
                self._review,
                ("Shift+Space",),
                enabled=lambda: session.editor,
            ),
        ]

    def next_suggestion(self) -> None:
        self._dismiss_advice()
        self._window.assistant.suggest_next(self.order.next)

    def stop(self) -> None:
        for job in (self.order, self.suggesting):
            job.stop()

    def _dismiss_advice(self) -> None:
        """Once followed, it only takes room from the photo. A message that also names a problem stays."""
        if self._window.notice.text.endswith(NEXT_STEP):
            self._window.notice.dismiss()

    def _review(self) -> None:
        self._dismiss_advice()
        session = self._window.session
        if names := self.order.surest():
            dialog = Review(self._window, session, names)
            with self.suggesting.paused():
                dialog.exec()
            dialog.deleteLater()
        else:
            session.said.emit("No listed photo has a suggestion. Press Shift+E to get some")


class SuggestingProgress(QWidget):
    def __init__(self, suggesting: Suggesting) -> None:
        super().__init__()
        self._suggesting = suggesting
        self.text, self._bar = label(), configured(QProgressBar(), textVisible=False, fixedWidth=100)
        self.cancel = close_button("Stop suggesting  (Shift+E)")
        self.cancel.setStyleSheet("padding: 0")
        self.cancel.clicked.connect(suggesting.cancel)
        self.setLayout(row(None, self.text, self._bar, self.cancel))
        suggesting.changed.connect(self._refresh)
        self.hide()

    def _refresh(self) -> None:
        suggesting = self._suggesting
        self.setVisible(suggesting.is_running)
        self.text.setText(f"Suggesting {suggesting.done:,} / {suggesting.total:,}")
        self._bar.setRange(0, suggesting.total)
        self._bar.setValue(suggesting.done)
