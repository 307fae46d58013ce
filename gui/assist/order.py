"""Keeps the queue of the open folder's suggestions, and says where Space goes."""

from collections.abc import Mapping
from contextlib import suppress
from time import monotonic

from PySide6.QtCore import QObject, QTimer

from posecore.assist.queue import Queue
from posecore.data.labels import LabelledPhoto, Status
from posecore.errors import PoseError

from ..document.listing import next_to_review
from ..panels.curtain import Curtain
from ..session import Session

SLICE_SECONDS, PAUSE_MS = 0.006, 4
"""Stored suggestions are read in slices between the window's events."""


class Order(QObject):
    def __init__(self, session: Session, curtain: Curtain) -> None:
        super().__init__(session)
        self._session, self._curtain = session, curtain
        self._queue = Queue()
        self._unread: list[str] = []
        self._seen: set[str] = set()
        self._open: str | None = None
        self._timer = QTimer(self, interval=PAUSE_MS)
        self._timer.timeout.connect(self._read_some)
        session.opened.connect(self._forget)
        session.listed.connect(self._follow_list)
        session.moved.connect(self._follow_photo)

    @property
    def busy(self) -> bool:
        return self._timer.isActive()

    def next(self) -> str | None:
        """The most doubtful suggestion not yet seen, or else the next photo in the list that waits."""
        session, document = self._session, self._session.document
        if document is None:
            return None
        if session.display.most_doubtful_first:
            self._note_open_photo()
            unseen = set(session.names) - self._seen
            if name := self._queue.best(lambda name: name in unseen and self._is_waiting(name)):
                return name
        return next_to_review(document, session.names, session.row)

    def surest(self) -> list[str]:
        """The listed photos that have a model's suggestion."""
        self._note_open_photo()
        listed = set(self._session.names)
        return [name for name in self._queue.surest() if name in listed and self._is_waiting(name)]

    def update(self, photos: Mapping[str, LabelledPhoto]) -> None:
        for name, photo in photos.items():
            self._queue.update(name, photo.poses)

    def stop(self) -> None:
        self._timer.stop()

    def _is_waiting(self, name: str) -> bool:
        document = self._session.document
        assert document
        return document.summary(name).status is Status.SUGGESTED and name not in document.store.missing

    def _forget(self) -> None:
        self._timer.stop()
        self._queue, self._unread, self._seen, self._open = Queue(), [], set(), None

    def _follow_list(self) -> None:
        """An opening or an import may have brought suggestions."""
        if (document := self._session.document) and document.counts[Status.SUGGESTED]:
            self._unread = document.store.names[::-1]
            self._timer.start()

    def _follow_photo(self) -> None:
        self._note_open_photo()
        self._open = self._session.editor.name if self._session.editor else None
        if self._open:
            self._seen.add(self._open)

    def _note_open_photo(self) -> None:
        if self._open:
            self._read(self._open)

    def _read(self, name: str) -> None:
        if document := self._session.document:
            with suppress(PoseError):  # A damaged row is reported when its photo is opened.
                self.update({name: document.get(name)})

    def _read_some(self) -> None:
        if self._curtain.busy:
            return
        end = monotonic() + SLICE_SECONDS
        while self._unread and monotonic() < end:
            if (name := self._unread.pop()) not in self._queue and self._is_waiting(name):
                self._read(name)
        if not self._unread:
            self._timer.stop()
