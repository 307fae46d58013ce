"""Bringing a label file's labels into a store that may have its own."""

from collections import Counter, defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..errors import PoseError
from .edits import inheriting
from .files import is_file, path_key, relative_path
from .labels import LabelledPhoto, LabelSet, counted
from .photos import content_hash, photo_size
from .pose import match_pose
from .skeleton import Skeleton
from .store import Edit, LabelStore
from .store.identity import glance

SAME_PLACE = 0.01
"""Pixels. Formats round their numbers."""


@dataclass(frozen=True)
class Conflict:
    name: str
    ours: LabelledPhoto
    theirs: LabelledPhoto


@dataclass
class ImportPlan:
    new: dict[str, LabelledPhoto] = field(default_factory=dict)
    """Photos whose labels the file can fill in without overwriting any."""
    conflicts: list[Conflict] = field(default_factory=list)
    unchanged: int = 0
    notes: list[str] = field(default_factory=list)
    skeleton: Skeleton | None = None
    """The file's skeleton, which a store without poses takes on."""
    sources: dict[str, str] = field(default_factory=dict)

    def edit(self, replace: Collection[str] = ()) -> Edit:
        """The import as one edit. Of the conflicts, only those named are taken from the file."""
        chosen = set(replace)
        theirs = {conflict.name: conflict.theirs for conflict in self.conflicts if conflict.name in chosen}
        return Edit(self.new | theirs, self.skeleton, self.sources)


def plan_import(store: LabelStore, labels: LabelSet) -> ImportPlan:
    """Compare the file with the store. Nothing changes until the plan's edit is applied."""
    plan = ImportPlan(notes=list(labels.notes), sources=source_hashes(store, labels))
    skeleton = store.skeleton
    if not store.posed() and any(photo.poses for photo in labels.photos):
        plan.skeleton = skeleton = labels.skeleton
    lost = [name for name in labels.skeleton.joints if skeleton.find(name) is None]
    if len(lost) == len(labels.skeleton):
        raise PoseError(f"The file's joints ({', '.join(lost[:5])}) are not in this folder's skeleton.")
    if lost:
        plan.notes.append(f"This folder's skeleton has no {', '.join(lost)}; those joints are left out.")
    for name, photo in _by_name(store, labels, plan.notes).items():
        stored = store.get(name)
        ours = replace(stored, synthetic_from=stored.synthetic_from or photo.synthetic_from)
        poses = [match_pose(pose, labels.skeleton, skeleton) for pose in photo.poses]
        poses = inheriting(poses, ours.accepted, skeleton)
        theirs = replace(
            ours, poses=poses, nobody=photo.nobody and not poses, split=photo.split or ours.split
        )
        if not (theirs.accepted or theirs.nobody) and (ours.accepted or ours.nobody or not poses):
            theirs = replace(ours, split=theirs.split)  # An estimate never replaces a label.
        elif _same_labels(ours, theirs):
            theirs = replace(ours, split=theirs.split)
        elif ours.accepted or ours.nobody:
            plan.conflicts.append(Conflict(name, ours, theirs))
            continue
        if ours.split not in (None, theirs.split):
            plan.conflicts.append(Conflict(name, ours, theirs))
        elif theirs.poses is ours.poses and _tags(theirs) == _tags(stored):
            plan.unchanged += 1
        else:
            plan.new[name] = theirs
    return plan


def source_hashes(store: LabelStore, labels: LabelSet) -> dict[str, str]:
    """What the store remembers of an import. Formats with a file a photo give their folder, unhashed."""
    return {
        relative_path(source, store.folder): content_hash(source) if source.is_file() else "folder"
        for source in labels.sources
        if source.exists()
    }


def _tags(photo: LabelledPhoto) -> tuple[str | None, str | None]:
    return photo.split, photo.synthetic_from


def _same_labels(ours: LabelledPhoto, theirs: LabelledPhoto) -> bool:
    return (ours.nobody, len(ours.poses)) == (theirs.nobody, len(theirs.poses)) and all(
        a.suggested == b.suggested
        and (a.occluded == b.occluded).all()
        and np.allclose(a.points, b.points, rtol=0, atol=SAME_PLACE, equal_nan=True)
        for a, b in zip(ours.poses, theirs.poses, strict=True)
    )


def _by_name(store: LabelStore, labels: LabelSet, notes: list[str]) -> dict[str, LabelledPhoto]:
    """The file's photos under their names in the store. One that is nowhere becomes a missing photo."""
    listed, finder = set(store.names), _Finder(store)
    named, strangers = {}, []
    for photo in labels.photos:
        name = store.name_of(photo.path)
        if name is not None and (name in listed or is_file(photo.path)):
            named[name] = photo
        else:
            strangers.append((photo, name))
    guesses = [finder.find(photo) for photo, _ in strangers]
    own, claims, left_out = set(named), Counter(guesses), []
    for (photo, name), guess in zip(strangers, guesses, strict=True):
        exists = is_file(photo.path)
        if guess and guess not in own and (exists or claims[guess] == 1):
            # LSP repeats a photo for each of its people.
            named[guess] = replace(photo, poses=named[guess].poses + photo.poses) if guess in named else photo
        elif exists or (missing := name or photo.path.name) in named or missing in listed:
            left_out.append(photo.path.name)
        else:
            named[missing] = photo
    for name, photo in list(named.items()):
        if photo.in_fractions:
            try:
                named[name] = photo.in_pixels(photo_size(store.path(name)))
            except PoseError:
                left_out.append(named.pop(name).path.name)
    if left_out:
        notes.append(f"Left out {counted(len(left_out), 'photo')} not in this folder, such as {left_out[0]}.")
    return named


class _Finder:
    """Finds the folder's copy of a photo that a label file places elsewhere."""

    def __init__(self, store: LabelStore) -> None:
        self._store = store
        self._hashes: dict[int, dict[str, list[str]]] = {}

    def find(self, photo: LabelledPhoto) -> str | None:
        """By content if the photo is there to compare, or else by the end of its path."""
        names = self._same_content(photo.path) if is_file(photo.path) else None
        parts = path_key(photo.path.as_posix()).split("/")
        if photo.in_fractions:  # YOLO labels don't know their photo's suffix.
            parts[-1] = parts[-1].rpartition(".")[0]
        for start in range(len(parts)):
            alike = self._by_ending.get("/".join(parts[start:]), [])
            if len(alike := [name for name in alike if name in names] if names is not None else alike) == 1:
                return alike[0]
        return names[0] if names else None

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        endings = defaultdict(list)
        for name in self._store.names:
            parts = path_key(name).split("/")
            for ending in ("/".join(parts[start:]) for start in range(len(parts))):
                endings[ending].append(name)
                endings[ending.rpartition(".")[0]].append(name)
        return endings

    @cached_property
    def _by_length(self) -> dict[int, list[str]]:
        lengths = defaultdict(list)
        for name in self._store.names:
            if identity := glance(self._store.folder, name):
                lengths[identity.length].append(name)
        return lengths

    def _same_content(self, path: Path) -> list[str]:
        length = path.stat().st_size
        if length not in self._hashes:
            self._hashes[length] = defaultdict(list)
            for name in self._by_length.get(length, []):
                with suppress(PoseError):
                    self._hashes[length][content_hash(self._store.path(name))].append(name)
        return self._hashes[length].get(content_hash(path), []) if self._hashes[length] else []
