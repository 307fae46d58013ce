"""Notice when the open photo's file changes, so that nobody labels a picture that is no longer there."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QApplication

from posecore.data.store import LabelStore
from posecore.data.store.identity import Identity, glance

from ..session import Session
from .worker import Worker

POLL_MS = 500


class PhotoWatcher(Worker):
    """It polls, since network folders send no events and many editors save by replacing the file."""

    outdated = Signal(str)
    """The folder must be read again. It gives the reason, if the photo loses its labels."""

    def __init__(self, session: Session, is_blocked: Callable[[], bool]) -> None:
        super().__init__(session)
        self._session, self._is_blocked = session, is_blocked
        self._seen: tuple[Path, Identity] | None = None
        """The file as it last was. It stands in for a picture that could not be decoded."""
        self._told: tuple[Path, Identity] | None = None
        """Each change is told once, in case reading the folder fails."""
        poll = QTimer(self, interval=POLL_MS)
        poll.timeout.connect(self._poll)
        poll.start()
        session.pictures.changed.connect(self._check)

    def _poll(self) -> None:
        if not self.busy:
            self._check()

    def _check(self) -> None:
        self.abandon()
        if editor := self._session.editor:
            store, name = editor.document.store, editor.name
            self.run(partial(_look, store, name), partial(self._compare, store, name), self._session.report)

    def _compare(self, store: LabelStore, name: str, found: tuple[Identity | None, bool]) -> None:
        (now, is_replaced), picture, path = found, self._session.pictures.current, store.path(name)
        # A deleted photo stays in view, and keeps its labels.
        if now is None or self._told == (path, now) or self._is_blocked() or QApplication.activeModalWidget():
            return
        seen = (path, picture.version) if picture else self._seen
        self._seen = path, now
        if is_replaced or (seen and seen[0] == path and seen[1] != now):
            self._told = path, now
            reason = f"{name} was replaced by another photo, so its old labels were taken off it."
            self.outdated.emit(reason if is_replaced else "")


def _look(store: LabelStore, name: str) -> tuple[Identity | None, bool]:
    return glance(store.folder, name), store.is_replaced(name)
