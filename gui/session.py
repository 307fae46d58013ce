"""What the window is showing: a document, the listed photos, and the open one. Views observe this."""

from pathlib import Path

from PySide6.QtCore import QObject, QStandardPaths, Signal

from .display import Display
from .document.document import Document
from .document.editor import Editor
from .document.listing import ALL, list_photos
from .jobs.pictures import Pictures
from .jobs.saver import Saver


class Session(QObject):
    opened = Signal()
    """Another document, or none."""
    listed = Signal()
    moved = Signal()
    """Another photo, or none."""
    edited = Signal()
    """Labels have changed."""
    changed = Signal()
    """Anything above, or the selection, or a drag."""
    said = Signal(str)
    """A short message for the status bar."""
    noticed = Signal(str, bool)
    """A message that stays above the canvas, and whether it is about a problem."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.document: Document | None = None
        self.editor: Editor | None = None
        self.names: list[str] = []
        self.row = -1
        self.filter, self.search = ALL, ""
        self.selection: list[str] = []
        """The photos selected in the browser, if there are several."""
        self.display = Display(self)
        self.pictures = Pictures(self)
        self.saver = Saver(self)
        self._revision = 0
        self.saver.failed.connect(self.report)
        self.display.changed.connect(self._follow_display)

    @property
    def path(self) -> Path | None:
        return self.document.store.path(self.editor.name) if self.document and self.editor else None

    @property
    def folder(self) -> Path:
        """Where a file dialog starts."""
        if self.document:
            return self.document.store.folder
        pictures = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.PicturesLocation))
        return pictures if pictures.is_dir() else Path.home()

    @property
    def is_missing(self) -> bool:
        """The open photo has labels but no file."""
        return bool(self.document and self.editor and self.editor.name in self.document.store.missing)

    def report(self, problem: str) -> None:
        self.noticed.emit(problem, True)

    def show_document(self, document: Document | None, name: str | None = None) -> None:
        self.document, self.editor, self.filter, self.search = document, None, ALL, ""
        self._revision = document.revision if document else 0
        self.saver.watch(document)
        self.names = []
        self.opened.emit()
        self.reload(name)

    def reload(self, name: str | None = None) -> None:
        """Start afresh after the skeleton, the list of photos or their files have changed."""
        name = name or (self.editor.name if self.editor else None)
        self.editor = None
        self.pictures.forget()
        self.list_photos(self.filter, self.search, name)
        self.edited.emit()
        self.refresh()

    def list_photos(self, shown: str, search: str, name: str | None = None) -> None:
        """The list then stays as it is, so that a photo does not vanish while it is being labelled."""
        self.filter, self.search = shown, search
        self.names = list_photos(self.document, shown, search) if self.document else []
        self.row = -1
        self.listed.emit()
        name = name or (self.editor.name if self.editor else None)
        self.go_to_row(self.names.index(name) if name in self.names else 0)

    def go_to(self, name: str) -> None:
        if name in self.names:
            self.go_to_row(self.names.index(name))
        else:
            self.list_photos(ALL, "", name)

    def step(self, step: int) -> None:
        if 0 <= self.row + step < len(self.names):
            self.go_to_row(self.row + step)
        else:
            self.said.emit("This is the last photo" if step > 0 else "This is the first photo")

    def go_to_row(self, row: int) -> None:
        if self.document is None or not self.names:
            self.row, self.editor = -1, None
            self.pictures.show(None)
        else:
            self.row, name = row, self.names[row]
            if self.editor is None or self.editor.name != name:
                self.editor = Editor(self.document, name, self.display.observer, self.refresh, self.said.emit)
                neighbours = self.names[row + 1 : row + 2] + self.names[max(row - 1, 0) : row]
                self.pictures.show(self.path, [self.document.store.path(other) for other in neighbours])
        self.moved.emit()
        self.changed.emit()

    def refresh(self) -> None:
        """Tell the views of a change, and save it if it was an edit."""
        if self.document and self.document.revision != self._revision:
            self._revision = self.document.revision
            self.saver.save()
            self.edited.emit()
        self.changed.emit()

    def _follow_display(self) -> None:
        if self.editor:
            self.editor.set_observer(self.display.observer)
