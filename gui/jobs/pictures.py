"""Decode the open photo, and its neighbours before they are asked for."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from ..document.picture import Picture
from .worker import Worker


class Pictures(QObject):
    """Only the open photo is held at full size; its neighbours are previews."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.current: Picture | None = None
        self.error = ""
        """Why the open photo cannot be shown."""
        self._wanted: list[Path] = []
        self._is_hurried = False
        self._previews: dict[Path, Picture | None] = {}
        self._worker = Worker(self)

    @property
    def busy(self) -> bool:
        return self._worker.busy

    def show(self, path: Path | None, neighbours: Sequence[Path] = ()) -> None:
        self._wanted, self._is_hurried = [path, *neighbours] if path else [], False
        self._previews = {key: held for key, held in self._previews.items() if held and key in self._wanted}
        self.current, self.error = self._previews.get(path) if path else None, ""
        self.changed.emit()
        self._decode_next()

    def hurry(self) -> None:
        """Decode the whole of the open photo before its neighbours."""
        self._is_hurried = True

    def forget(self) -> None:
        """Decode afresh from now on, since the files may have changed."""
        self._worker.abandon()
        self._previews.clear()

    def _decode_next(self) -> None:
        if self._worker.busy:
            return
        path = next((path for path in self._wanted if path not in self._previews), None)
        if self.current and not self.current.is_complete and (self._is_hurried or path is None):
            self._worker.run(self.current.completed, self._decoded, partial(self._failed, self.current.path))
        elif path:
            self._worker.run(partial(Picture.preview, path), self._previewed, partial(self._failed, path))

    def _previewed(self, picture: Picture) -> None:
        self._previews[picture.path] = picture
        self._decoded(picture)

    def _decoded(self, picture: Picture) -> None:
        if picture.path in self._wanted[:1]:
            self.current = picture
            self.changed.emit()
        self._decode_next()

    def _failed(self, path: Path, message: str) -> None:
        self._previews[path] = None
        if path in self._wanted[:1]:
            self.current, self.error = None, message
            self.changed.emit()
        self._decode_next()
