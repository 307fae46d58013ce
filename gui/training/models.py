"""The open folder's models, and which one each folder uses."""

import json
from functools import lru_cache, partial
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, Signal

from posecore.data.files import absolute, is_file, naming_errors
from posecore.data.store.identity import glance
from posecore.models.shelf import Entry, Shelf, read_entry

from ..jobs.engine import Engine
from ..jobs.worker import Worker
from ..session import Session


def _choices() -> dict[str, str]:
    return json.loads(str(QSettings().value("models", "{}")))


def remember_choice(folder: Path, model: Path | None) -> None:
    others = {place: path for place, path in _choices().items() if place != str(folder)}
    QSettings().setValue("models", json.dumps(others | ({str(folder): str(model)} if model else {})))


class Models(QObject):
    changed = Signal()

    def __init__(self, session: Session, engine: Engine) -> None:
        super().__init__(session)
        self.shelf: Shelf | None = None
        self.entries: list[Entry] = []
        """The folder's own, then one opened from elsewhere, then the bundled one."""
        self.is_loaded = False
        """The engine has a model, so its kernels are compiled and any other model runs at once."""
        self.can_resume = False
        self._session, self._engine = session, engine
        self._folder: Path | None = None
        self._requested: Path | None = None
        self._preferred: Path | None = None
        self._chosen_in: Path | None = None
        self._worker = Worker(self)
        session.opened.connect(self._follow_folder)
        engine.model_changed.connect(self._follow_model)
        engine.failed.connect(self._give_up)

    @property
    def in_use(self) -> Path | None:
        return self._engine.model_path

    @property
    def busy(self) -> bool:
        return self._worker.busy

    def prefer(self, path: Path | None) -> None:
        """Start with this model, and keep it in every folder until another is chosen."""
        self._preferred = self._requested = self._engine.model_path = path and absolute(path)

    def choose(self, path: Path | None) -> None:
        """Use a model, and once it has loaded, remember it for the open folder."""
        self._chosen_in = self._folder
        self._preferred = None if self._folder else path
        self._use(path)

    def delete(self, path: Path) -> None:
        with naming_errors(path):
            path.unlink(missing_ok=True)
        if path == self.in_use:
            self.choose(None)
        self.refresh()

    def refresh(self) -> None:
        self.can_resume = bool(self.shelf and is_file(self.shelf.checkpoint))
        self.changed.emit()
        if self.shelf and self.is_loaded:
            self._worker.run(partial(_list, self.shelf, self.in_use), self._listed, self._session.report)

    def _use(self, path: Path | None) -> None:
        self._requested = path
        self._engine.use_model(path)

    def _listed(self, entries: list[Entry]) -> None:
        if self.shelf and not self.busy:
            self.entries = entries
            self.changed.emit()

    def _follow_folder(self) -> None:
        folder = self._session.folder if self._session.document else None
        if folder != self._folder:
            self._folder, self._chosen_in, self.entries = folder, None, []
            self.shelf = Shelf(folder) if folder else None
            remembered = _choices().get(str(folder), "")
            wanted = self._preferred or (Path(remembered) if is_file(remembered) else None)
            if folder and wanted != self._requested:
                self._use(wanted)
        self.refresh()

    def _give_up(self) -> None:
        if not self._engine.is_taken and self._requested != self.in_use:
            self._requested, self._preferred, self._chosen_in = self.in_use, None, None

    def _follow_model(self) -> None:
        self.is_loaded = True
        if self._chosen_in and self.in_use == self._requested:
            remember_choice(self._chosen_in, self.in_use)
        self.refresh()


def _list(shelf: Shelf, in_use: Path | None) -> list[Entry]:
    paths = dict.fromkeys([*shelf.models(), in_use, None])
    return [_entry(path, path and glance(path.parent, path.name)) for path in paths]


@lru_cache(256)
def _entry(path: Path | None, version: object) -> Entry:
    """Reading an entry loads the whole model, so it is done once for each version of the file."""
    return read_entry(path)
