"""Commit each edit as it is made, without holding up the next."""

from PySide6.QtCore import QObject, Signal

from ..document.document import Document
from .worker import Worker


class Saver(QObject):
    changed = Signal()
    failed = Signal(str)
    recovered = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.is_failing = False
        self._document: Document | None = None
        self._worker = Worker(self)

    @property
    def busy(self) -> bool:
        return self._worker.busy

    def watch(self, document: Document | None) -> None:
        self._document, self.is_failing = document, False
        self.changed.emit()

    def save(self) -> None:
        if self._document and self._document.needs_saving and not self.busy:
            self._worker.run(self._document.save, self._saved, self._failed)
        self.changed.emit()

    def _saved(self, _: None) -> None:
        if self.is_failing:
            self.is_failing = False
            self.recovered.emit()
        self.save()

    def _failed(self, message: str) -> None:
        self.is_failing = True
        self.changed.emit()
        self.failed.emit(
            f"Not saved: {message}\nYour edits are still in this window. Ctrl+S tries again, "
            "and File > Export writes them elsewhere."
        )
