"""Reading a store."""

import os
import threading
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...errors import PoseError
from ...running.progress import Progress, no_progress
from ..files import absolute
from ..labels import LabelledPhoto, LabelSet, Status, counted
from ..photos import natural_key, photo_names
from ..skeleton import Skeleton
from .database import Contents, read_once
from .identity import IN_FILE, glance, looks_alike, recognise
from .rows import EMPTY, from_row


class Summary(NamedTuple):
    status: Status
    split: str | None
    sides_assumed: bool


class StoredLabels:
    """The labels of a store, matched to the photos that the folder holds now. Reading writes nothing."""

    def __init__(self, file: Path, contents: Contents) -> None:
        self.file, self.folder = file, contents.folder
        self.names: list[str] = []
        """Every photo's path from the folder, missing ones included, in natural order."""
        self.missing: set[str] = set()
        self.notes: list[str] = []
        self._contents = contents
        self._unsaved: set[str] = set()
        self._mutex = threading.RLock()

    @property
    def skeleton(self) -> Skeleton:
        return self._contents.skeleton

    @property
    def imported(self) -> dict[str, str]:
        return self._contents.imported

    def path(self, name: str) -> Path:
        return self.folder / name

    def name_of(self, path: Path) -> str | None:
        """None for a path outside the folder."""
        prefix = os.path.join(self.folder, "")  # noqa: PTH118
        if not (text := str(absolute(path))).startswith(prefix):
            text = str(path.parent.resolve() / path.name)
        return text.removeprefix(prefix).replace(os.sep, "/") if text.startswith(prefix) else None

    def get(self, name: str) -> LabelledPhoto:
        try:
            photo = from_row(self._contents.rows.get(name, EMPTY), self.path(name))
            check_joints(photo, self.skeleton)
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
            raise PoseError(f"{self.file}: the labels of {name} are damaged") from error
        return photo

    def summary(self, name: str) -> Summary:
        """What filters need, without decoding the poses."""
        row = self._contents.rows.get(name, EMPTY)
        return Summary(Status(row.status), row.split, bool(row.sides_assumed))

    def counts(self) -> Counter[Status]:
        with self._mutex:
            stored = Counter(row.status for row in self._contents.rows.values())
            stored[Status.UNLABELLED] += len(self.names) - len(self._contents.rows)
        return Counter({Status(status): count for status, count in stored.items() if count})

    def posed(self) -> set[str]:
        """The names of the photos that have poses."""
        with self._mutex:
            return {name for name, row in self._contents.rows.items() if row.poses != EMPTY.poses}

    def labels(self, suggestions: bool = False) -> LabelSet:
        """The photos that have people or "nobody here", for training and exports."""
        with self._mutex:  # Decoding is slow, so it works on a copy while editing goes on.
            frozen = StoredLabels(self.file, replace(self._contents, rows=dict(self._contents.rows)))
            names = [name for name in self.names if name in self._contents.rows]
        unchanged = [name for name in names if not self.is_replaced(name)]
        photos, skipped, waiting = [], 0, 0
        for photo in map(frozen.get, unchanged):
            poses = photo.poses if suggestions else photo.accepted
            skipped += photo.skipped
            waiting += 0 if photo.skipped else len(photo.poses) - len(poses)
            photo.poses = [pose for pose in poses if pose.box or pose.labelled.any()]
            if not photo.skipped and (photo.poses or photo.nobody):
                photos.append(photo)
        replaced = len(names) - len(unchanged)
        left_out = (
            (skipped, "skipped photo"),
            (waiting, "unaccepted suggestion"),
            (replaced, "replaced photo"),
        )
        notes = [f"Left out {counted(count, what)}." for count, what in left_out if count]
        sources = [self.file, *(absolute(self.folder / source) for source in frozen.imported)]
        return LabelSet(frozen.skeleton, photos, notes, sources)

    def is_replaced(self, name: str) -> bool:
        """Whether another photo has taken a labelled photo's name since the folder was last scanned."""
        with self._mutex:
            then = self._contents.identities.get(name) if name in self._contents.rows else None
            if not (then and (now := glance(self.folder, name))) or now[:2] == then[:2]:
                return False
            look = self._read_look(name) if then.look == IN_FILE else then.look
        return not looks_alike(look, self.path(name))

    def _read_look(self, name: str) -> bytes | None:
        """Only a store that keeps its file open leaves looks there."""
        return None

    def _recognise(self, present: list[str], progress: Progress) -> list[str]:
        with self._mutex:
            rows = self._contents.rows
            known = {name: identity for name, identity in self._contents.identities.items() if name in rows}
            found = recognise(self.folder, rows, known, present, self._read_look, progress)
            staying = {name: identity for name, identity in known.items() if name not in found.moves}
            self._contents.identities = staying | found.identities
            self._contents.rows = {found.moves.get(name, name): row for name, row in rows.items()}
            self._unsaved |= {*found.moves, *found.identities}
            self.missing = found.missing
            unlisted = self._contents.rows.keys() - present
            self.names = sorted([*present, *unlisted], key=natural_key) if unlisted else present
        followed = [name for name in found.moves.values() if name not in found.missing]
        events = (
            (followed, "renamed or moved photo", "Labels followed"),
            (found.retouched, "retouched photo", "Labels stay on"),
            (sorted(found.missing), "missing photo", "Labels are kept for"),
        )
        return [
            f"{text} {counted(len(names), what)}, such as {names[0]}."
            for names, what, text in events
            if names
        ]


def read_store(file: Path, progress: Progress = no_progress) -> StoredLabels:
    """Read a store, even while a window has it open."""
    file = absolute(file)
    contents = read_once(file) or Contents(file.parent)
    contents.folder = (contents.folder if contents.folder.is_dir() else file.parent).resolve()
    stored = StoredLabels(file, contents)
    stored.notes = stored._recognise(photo_names(stored.folder), progress)
    return stored


def check_joints(photo: LabelledPhoto, skeleton: Skeleton) -> None:
    for pose in photo.poses:
        per_joint = (pose.points, pose.occluded, pose.outside, pose.origins, pose.depths)
        if set(map(len, per_joint)) != {len(skeleton)}:
            raise ValueError(f"a pose of {photo.path} does not have the skeleton's {len(skeleton)} joints")
