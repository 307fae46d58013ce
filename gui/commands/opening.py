"""Open and close photos, folders, label files and models."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import QWidget

from posecore.data.files import absolute
from posecore.data.formats import LABEL_SUFFIXES
from posecore.data.importing import ImportPlan
from posecore.data.opening import Opened, open_labels
from posecore.data.photos import PHOTO_SUFFIXES, is_photo
from posecore.errors import PoseError
from posecore.models.shelf import MODEL_SUFFIXES
from posecore.running.progress import Progress

from .. import places
from ..assistant import Assistant
from ..document.document import Document
from ..jobs.photo_watcher import PhotoWatcher
from ..panels import prompts
from ..panels.curtain import Curtain
from ..session import Session
from ..training.models import Models

REST_MS = 1000


class Opening:
    def __init__(
        self,
        window: QWidget,
        session: Session,
        assistant: Assistant,
        models: Models,
        curtain: Curtain,
        offer_import: Callable[[ImportPlan], None],
    ) -> None:
        self._window, self._session, self._assistant, self._curtain = window, session, assistant, curtain
        self._models, self._offer_import = models, offer_import
        self._source: Path | None = None
        self._watcher = PhotoWatcher(session, lambda: curtain.busy)
        self._watcher.outdated.connect(self.rescan)
        # Not at each step, since writing the settings waits for the disk.
        self._rested = QTimer(session, singleShot=True, interval=REST_MS)
        self._rested.timeout.connect(self._remember_place)
        session.moved.connect(self._rested.start)

    @property
    def busy(self) -> bool:
        return self._watcher.busy

    def choose_file(self) -> None:
        kinds = {"Photos and labels": PHOTO_SUFFIXES + LABEL_SUFFIXES}
        if path := prompts.file_to_open(
            self._window, "Open a photo or a label file", self._session.folder, kinds
        ):
            self.open(path)

    def choose_folder(self) -> None:
        if path := prompts.folder_to_open(self._window, "Open a folder of photos", self._session.folder):
            self.open(path)

    def choose_model(self) -> None:
        kinds = {"Models and networks": MODEL_SUFFIXES}
        if path := prompts.file_to_open(self._window, "Open a model", self._session.folder, kinds):
            self._models.choose(path)

    def open(self, path: Path, name: str | None = None) -> None:
        """Open whatever `path` is. A single photo is estimated at once."""
        path = absolute(path)
        if path.suffix.lower() in MODEL_SUFFIXES:
            self._models.choose(path)
        else:
            self._open(lambda: path, name)

    def open_demo(self) -> None:
        self._open(places.demo_copy, None, estimate=True)

    def restore(self) -> None:
        """Go back to where the last window was."""
        place = next(iter(places.recent_places().items()), None)
        if place and place[0].exists() and QSettings().value("was_open", False, bool):
            self.open(*place)

    def rescan(self, reason: str = "") -> None:
        if (source := self._source) and (document := self._session.document):
            if is_photo(source.name) and not source.exists():  # The photo that the folder was opened by.
                source = document.store.folder
            editor = self._session.editor
            self._open(lambda: source, editor.name if editor else None, reason=reason)

    def close(self) -> None:
        if not self._curtain.busy and self.release():
            self._source = None
            QSettings().setValue("was_open", False)
            self._session.show_document(None)

    def release(self) -> bool:
        """Close the store. False if edits could not be saved and the user keeps them."""
        if not self._may_leave():
            return False
        self._remember_place()
        if self._session.document:
            self._session.document.store.close()
        return True

    def _may_leave(self) -> bool:
        try:
            if self._session.document:
                self._session.document.save()
        except PoseError as error:
            text = f"Some edits are not saved: {error}\n\nTo keep them, free some space or export the labels."
            return prompts.confirm(self._window, "Unsaved edits", text, "Discard the edits")
        return True

    def _open(
        self, find: Callable[[], Path], name: str | None, estimate: bool = False, reason: str = ""
    ) -> None:
        if self._curtain.busy or not self._may_leave():
            return
        self._remember_place()
        current = self._session.document

        def job(progress: Progress) -> tuple[Path, Opened, Document]:
            source = find()
            opened = open_labels(source, progress, current.store if current else None)
            if reason:
                opened.notes.insert(0, reason)
            # The history survives a second look at the same folder, unless photos have moved.
            is_same = current and opened.store is current.store and not opened.notes
            if is_same and current and current.is_kept and not current.needs_saving:
                current.settle()
                return source, opened, current
            return source, opened, Document(opened.store)

        self._curtain.run("Opening", job, lambda result: self._show(*result, name, estimate))

    def _show(
        self, source: Path, opened: Opened, document: Document, name: str | None, estimate: bool
    ) -> None:
        session, store = self._session, document.store
        if session.document and session.document.store is not store:
            session.document.store.close()
        if name is None and is_photo(source.name):
            name, estimate = store.name_of(source), True
        self._source = source
        session.show_document(document, name or places.recent_places().get(source))
        self._remember_place()
        QSettings().setValue("was_open", True)
        if opened.notes:
            session.noticed.emit("\n".join(opened.notes), False)
        if estimate:
            self._assistant.ask()
        if opened.pending:
            self._offer_import(opened.pending)

    def _remember_place(self) -> None:
        document, editor, source = self._session.document, self._session.editor, self._source
        if document and editor and source:
            # Once edited, a label file's labels live in the folder's store.
            is_superseded = document.is_kept and source.suffix.lower() in LABEL_SUFFIXES
            self._source = document.store.folder if is_superseded else source
            places.remember_place(self._source, editor.name, instead_of=source)

    def recent(self) -> list[tuple[Path, Callable[[], None]]]:
        return [(path, partial(self.open, path, name)) for path, name in places.recent_places().items()]
