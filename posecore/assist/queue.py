"""Which suggestion is most worth a person's time: a doubtful one, unlike the poses labelled so far."""

from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..data.pose import Pose
from ..data.sides import facing_camera
from ..data.skeleton import Skeleton
from .drafts import is_confident

REMEMBERED_LABELS = 500
_SHORTLIST = 200
"""Variety decides among this many of the most doubtful."""
_VARIETY = 1.0
"""The power of a pose's distance from the nearest label, beside 1 for its doubt."""
Shape = NDArray[np.float32]


def shape_of(pose: Pose, skeleton: Skeleton) -> Shape:
    """A pose without its place and size, with the observer's sides. Missing joints are at its centre."""
    points = facing_camera(pose.points, skeleton)
    centred = np.nan_to_num(points - np.nanmean(points, axis=0))
    return (centred / max(np.linalg.norm(centred), 1e-9)).astype(np.float32).ravel()


class Entry(NamedTuple):
    """What the queue keeps of a photo."""

    doubt: float
    """How many of its suggested joints are expected to be wrong."""
    shape: Shape
    """Of its most doubtful person."""
    is_confident: bool

    @classmethod
    def of(cls, poses: list[Pose], skeleton: Skeleton) -> "Entry | None":
        """None unless a model suggested one of the poses."""
        doubts = {
            pose: float((1 - pose.confidences[pose.labelled]).sum())
            for pose in poses
            if pose.suggested and pose.confidences is not None and pose.labelled.any()
        }
        if not doubts:
            return None
        shape = shape_of(max(doubts, key=doubts.__getitem__), skeleton)
        return cls(sum(doubts.values()), shape, is_confident(poses))


class Queue:
    def __init__(self, skeleton: Skeleton) -> None:
        self.skeleton = skeleton
        self._entries: dict[str, Entry] = {}
        self._labels: dict[str, list[Shape]] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._entries or name in self._labels

    def update(self, name: str, poses: list[Pose]) -> None:
        """Say what a photo holds now. Its labels make suggestions like them less urgent."""
        self._entries.pop(name, None)
        self._labels.pop(name, None)
        if entry := Entry.of(poses, self.skeleton):
            self._entries[name] = entry
        if labels := [pose for pose in poses if not pose.suggested and pose.labelled.any()]:
            self._labels[name] = [shape_of(pose, self.skeleton) for pose in labels]
            if len(self._labels) > REMEMBERED_LABELS:
                del self._labels[next(iter(self._labels))]

    def best(self, allowed: Callable[[str], bool] = lambda name: True) -> str | None:
        """The photo most worth labelling."""
        names = list(islice(filter(allowed, reversed(self._by_doubt())), _SHORTLIST))
        if not names:
            return None
        worth = np.array([self._entries[name].doubt for name in names])
        if self._labels:
            shapes = np.array([self._entries[name].shape for name in names])
            labels = np.array([shape for shapes in self._labels.values() for shape in shapes])
            # Shapes have length 1, so their products give their distances.
            worth *= np.maximum(2 - 2 * (shapes @ labels.T).max(axis=1), 1e-6) ** (_VARIETY / 2)
        return names[int(worth.argmax())]

    def surest(self) -> list[str]:
        """Every waiting photo, from the least doubt to the most. Those without a doubtful joint go first."""
        return sorted(self._by_doubt(), key=lambda name: not self._entries[name].is_confident)

    def _by_doubt(self) -> list[str]:
        names = list(self._entries)
        order = np.argsort([entry.doubt for entry in self._entries.values()], kind="stable")
        return [names[index] for index in order.tolist()]
