"""A folder's labels, held in memory and committed edit by edit."""

import threading
import time
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Self

from ...errors import PoseError
from ...running.progress import Progress, no_progress
from ..labels import LabelledPhoto
from ..photos import natural_key, photo_names
from ..pose import match_pose
from ..skeleton import Skeleton
from .database import Contents, Database, read_once
from .identity import examine, glance
from .location import existing_store, lock_folder, writable_store
from .rows import EMPTY, to_row
from .stored import StoredLabels, check_joints

EXAMINED_AT_ONCE = 16


@dataclass(frozen=True)
class Edit:
    photos: dict[str, LabelledPhoto]
    """The new labels of each photo, by its name in the store."""
    skeleton: Skeleton | None = None
    """A new skeleton. `photos` must then cover every photo that has poses."""
    imported: dict[str, str] = field(default_factory=dict)
    """Label files that the edit takes in, and their hashes; an empty hash forgets that one was."""


class LabelStore(StoredLabels):
    """A folder opened for labelling. No file is made before the first edit. Any thread may use it."""

    def __init__(self, folder: Path, subfolders: bool = True, progress: Progress = no_progress) -> None:
        folder = folder.resolve()
        self.subfolders = subfolders
        self._closed = threading.Event()
        self._examiner: threading.Thread | None = None
        self._unexamined: dict[str, None] = {}
        with ExitStack() as resources:
            if lock := lock_folder(folder):
                resources.enter_context(closing(lock))
            source, file = existing_store(folder), writable_store(folder)
            self._database = resources.enter_context(closing(Database(file)))
            contents = (
                None if source is None else self._database.read() if source == file else read_once(source)
            )
            super().__init__(file, replace(contents, folder=folder) if contents else Contents(folder))
            if file.parent != folder:
                self.notes.append(f"The folder is or was read-only, so its labels are kept in {file}.")
            self.notes += self.rescan(progress)
            self._resources = resources.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def rescan(self, progress: Progress = no_progress) -> list[str]:
        """Look for photos that were added, renamed or removed. If any moved, earlier Edits are stale."""
        notes = self._recognise(photo_names(self.folder, self.subfolders), progress)
        with self._mutex:
            identities = self._contents.identities
            self._unexamined = {
                name: None for name, known in identities.items() if not known.sha256 or known.look is None
            }
            self._save_quietly()
        return notes

    def apply(self, edit: Edit, commit: bool = True) -> Edit:
        """Commit an edit and return the one that undoes it. If this raises, nothing has changed.

        Without `commit`, as for the labels that a folder is opened with, it is written with the next edit.
        """
        with self._mutex:
            if self._closed.is_set():
                raise PoseError(f"{self.folder}: no longer open")
            old = self._contents
            undo = Edit(
                {name: self.get(name) for name in edit.photos},
                edit.skeleton and old.skeleton,
                {source: old.imported.get(source, "") for source in edit.imported},
            )
            new = Contents(
                self.folder,
                edit.skeleton or old.skeleton,
                dict(old.rows),
                dict(old.identities),
                old.imported | edit.imported,
            )
            if new.skeleton.joints != old.skeleton.joints and not self.posed() <= edit.photos.keys():
                raise PoseError("The skeleton can only change together with every pose.")
            absent = self._put(edit.photos, new)
            if commit:
                self._database.write(new, self._unsaved | edit.photos.keys())
            self._contents = new
            self._unsaved = set() if commit else self._unsaved | edit.photos.keys()
            self._relist(edit.photos.keys() - old.rows.keys(), absent)
            # Those just edited go first.
            fresh = [
                name for name in edit.photos if name in new.identities and not new.identities[name].sha256
            ]
            for name in fresh:
                self._unexamined.pop(name, None)
                self._unexamined[name] = None
            self._examine_in_background()
            return undo

    def relinking(self, missing: str, path: Path) -> Edit:
        """The edit that gives a missing photo's labels to the photo at `path`."""
        name = self.name_of(path)
        if name is None or not path.is_file():
            raise PoseError(f"{path}: not a photo in {self.folder}; copy it there first")
        if name != missing and self.get(name).accepted:
            raise PoseError(f"{path}: has labels of its own")
        return Edit({missing: LabelledPhoto(self.path(missing)), name: self.get(missing)})

    def changing_skeleton(self, skeleton: Skeleton) -> tuple[Edit, int]:
        """The edit that keeps the joints both skeletons have, and how many labelled joints it drops."""
        photos, dropped = {name: self.get(name) for name in self.posed()}, 0
        for photo in photos.values():
            dropped += sum(int(pose.labelled.sum()) for pose in photo.accepted)
            photo.poses = [match_pose(pose, self.skeleton, skeleton) for pose in photo.poses]
            dropped -= sum(int(pose.labelled.sum()) for pose in photo.accepted)
        return Edit(photos, skeleton), dropped

    def close(self) -> None:
        with self._mutex:
            if self._closed.is_set():
                return
            self._closed.set()
            examiner = self._examiner
        if examiner:
            examiner.join()
        if self._database.exists:
            self._examine_some()
        self._resources.close()

    def _read_look(self, name: str) -> bytes | None:
        return self._database.read_look(name)

    def _put(self, photos: dict[str, LabelledPhoto], contents: Contents) -> dict[str, bool]:
        """Change `contents`. Return, for each photo that gains or loses its row, whether it has no file."""
        absent = {}
        for name, photo in photos.items():
            check_joints(photo, contents.skeleton)
            row = to_row(photo)
            if (row != EMPTY) != (name in contents.rows):
                identity = glance(self.folder, name)
                absent[name] = identity is None
                if identity:
                    contents.identities[name] = identity
            if row == EMPTY:
                contents.rows.pop(name, None)
            else:
                contents.rows[name] = row
        return absent

    def _relist(self, added: set[str], absent: dict[str, bool]) -> None:
        rows = self._contents.rows
        gone = {name for name, no_file in absent.items() if no_file and name not in rows}
        self.missing = (self.missing - gone) | {name for name in added if absent.get(name)}
        unlisted = (added & rows.keys()).difference(self.names)
        if gone or unlisted:
            self.names = sorted({*self.names, *unlisted} - gone, key=natural_key)

    def _save_quietly(self) -> None:
        """What the store has worked out itself it can work out again, so a failure here loses nothing."""
        if self._database.exists:
            with suppress(PoseError):
                if self._unsaved:
                    self._database.write(self._contents, self._unsaved)
                self._unsaved = set()
            self._examine_in_background()

    def _examine_in_background(self) -> None:
        if self._unexamined and self._database.exists and not (self._examiner or self._closed.is_set()):
            self._examiner = threading.Thread(target=self._examine_all, name="examine photos", daemon=True)
            self._examiner.start()

    def _examine_all(self) -> None:
        while True:
            start = time.monotonic()
            self._examine_some()
            with self._mutex:
                if not self._unexamined or self._closed.is_set():
                    self._examiner = None
                    return
            if self._closed.wait(3 * (time.monotonic() - start)):  # Leave most of the core to the user.
                return

    def _examine_some(self) -> None:
        with self._mutex:
            names = list(islice(reversed(self._unexamined), EXAMINED_AT_ONCE))
            glanced = {name: self._contents.identities.get(name) for name in names}
            for name in names:
                del self._unexamined[name]
        examined = {name: examine(self.folder, name, known) for name, known in glanced.items() if known}
        with self._mutex:
            for name, identity in examined.items():
                if identity.sha256 and self._contents.identities.get(name) == glanced[name]:
                    self._contents.identities[name] = identity
                    self._unsaved.add(name)
            self._save_quietly()
