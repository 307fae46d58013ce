"""An open folder of photos: its labels, their history, and what is still to be saved."""

from collections import Counter, deque
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from threading import Lock

from posecore.data.labels import LabelledPhoto, LabelSet, Status
from posecore.data.skeleton import Skeleton
from posecore.data.store import Edit, LabelStore, Summary, existing_store

UNDO_STEPS = 5000
DECODED_PHOTOS = 500
MANY_PHOTOS = 200
"""A change to more photos than this takes long enough to be noticed."""


@dataclass(frozen=True)
class Step:
    title: str
    edit: Edit
    """What takes the step back."""
    structural: bool = False
    """It changes the skeleton or the list of photos, which only the store can do."""
    merge: Hashable = None

    @property
    def is_slow(self) -> bool:
        return self.structural or len(self.edit.photos) > MANY_PHOTOS


class Document:
    """Edits show at once and reach the store through `save`, which any thread may call.

    An edit that could not be saved stays here until it can. Suggestions alone never start a store,
    so looking at a folder leaves no file in it.
    """

    def __init__(self, store: LabelStore) -> None:
        self.store = store
        self.revision = 0
        """Counts the changes."""
        self.undone: list[Step] = []
        self.done: deque[Step] = deque(maxlen=UNDO_STEPS)
        self._edited: dict[str, LabelledPhoto] = {}
        self._unsaved: dict[str, LabelledPhoto] = {}
        self._offered: dict[str, LabelledPhoto] = {}
        # The store decodes anew each time, while views tell poses apart by identity.
        self._stored = lru_cache(DECODED_PHOTOS)(store.get)
        self.counts: Counter[Status] = store.counts()
        self._is_kept = existing_store(store.folder) is not None
        self._saving, self._changing = Lock(), Lock()

    @property
    def skeleton(self) -> Skeleton:
        return self.store.skeleton

    @property
    def is_kept(self) -> bool:
        """The folder has been labelled, not only looked at."""
        return self._is_kept

    @property
    def needs_saving(self) -> bool:
        return self._is_kept and bool(self._unsaved)

    def get(self, name: str) -> LabelledPhoto:
        return self._edited.get(name) or self._stored(name)

    def summary(self, name: str) -> Summary:
        photo = self._edited.get(name)
        return Summary(photo.status, photo.split, photo.sides_assumed) if photo else self.store.summary(name)

    def labels(self, suggestions: bool) -> LabelSet:
        """What an export holds. It includes unsaved edits, since exporting is the way off a full disk."""
        labels = self.store.labels(suggestions=suggestions)
        photos = {photo.path: photo for photo in labels.photos}
        for photo in self._unsaved.copy().values():
            photos[photo.path] = replace(photo, poses=photo.poses if suggestions else photo.accepted)
            if photo.skipped or not (photos[photo.path].poses or photo.nobody):
                del photos[photo.path]
        return replace(labels, photos=list(photos.values()))

    def change(self, title: str | None, photos: Mapping[str, LabelledPhoto], merge: Hashable = None) -> None:
        """Edit photos. Steps in a row with the same `merge` undo as one; one with no title is not undone."""
        inverse = self._put(photos)
        if title is None:
            return
        if merge is None or self.undone or not self.done or self.done[-1].merge != merge:
            self.done.append(Step(title, inverse, merge=merge))
        self.undone.clear()

    def offer(self, photos: Mapping[str, LabelledPhoto]) -> None:
        """Take in a batch of suggestions. They are in no step, and once saved only the store holds them."""
        self._put(photos)
        self._is_kept = True
        with self._changing:
            self._offered.update(photos)

    def restructure(self, title: str, edit: Edit) -> None:
        """Apply an import, a relinking or a new skeleton. If it cannot be saved, nothing changes."""
        self.done.append(Step(title, self._apply(edit), structural=True))
        self.undone.clear()

    def undo(self) -> Step:
        self.undone.append(self._reverse(self.done[-1]))
        return self.done.pop()

    def redo(self) -> Step:
        self.done.append(self._reverse(self.undone[-1]))
        return self.undone.pop()

    def save(self) -> None:
        """Commit the unsaved edits in one transaction."""
        with self._saving:
            if not self.needs_saving:
                return
            photos = self._unsaved.copy()
            self.store.apply(Edit(dict(photos)))
            with self._changing:
                self._unsaved = {
                    name: new for name, new in self._unsaved.items() if new is not photos.get(name)
                }
                self._release(self._offered.keys() - self._unsaved.keys())

    def settle(self) -> None:
        """Hand everything to the store, and read it afresh: around any direct use of it."""
        self.save()
        self._edited, self._unsaved, self._offered = {}, {}, {}
        self._stored.cache_clear()
        self.counts = self.store.counts()

    def _release(self, saved: set[str]) -> None:
        if saved:
            self._stored.cache_clear()
        for name in saved:
            if self._offered.pop(name) is self._edited.get(name):
                del self._edited[name]

    def _reverse(self, step: Step) -> Step:
        if step.structural:
            return Step(step.title, self._apply(step.edit), structural=True)
        return Step(step.title, self._put(step.edit.photos))

    def _apply(self, edit: Edit) -> Edit:
        self.settle()
        if edit.skeleton and edit.skeleton != self.skeleton:
            # Suggestions that came by themselves are in no step, and have the other skeleton's joints.
            others = {name: self.get(name) for name in self.store.posed() - edit.photos.keys()}
            bare = {name: replace(photo, poses=[]) for name, photo in others.items() if not photo.accepted}
            edit = replace(edit, photos=edit.photos | bare)
        inverse = self.store.apply(edit)
        self.settle()
        self._is_kept = True
        self.revision += 1
        return inverse

    def _put(self, photos: Mapping[str, LabelledPhoto]) -> Edit:
        before = {name: self.get(name) for name in photos}
        self._is_kept = self._is_kept or any(_statements(before[n]) != _statements(photos[n]) for n in photos)
        with self._changing:
            self._edited.update(photos)
            self._unsaved.update(photos)
        self.counts.subtract(photo.status for photo in before.values())
        self.counts.update(photo.status for photo in photos.values())
        self.revision += 1
        return Edit(dict(before))


def _statements(photo: LabelledPhoto) -> tuple[object, ...]:
    """All that a person has said about a photo."""
    return photo.accepted, photo.split, photo.nobody, photo.skipped
