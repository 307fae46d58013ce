"""From label sets to the people that training learns from: one skeleton, one scale, observer's sides."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from ..bases.guess import Guess
from ..data.labels import LabelSet, counted
from ..data.photos import content_hash, load_photo, photo_size
from ..data.pose import upright_turns
from ..data.skeleton import Skeleton
from ..features.views import QUARTER_TURNS, Pyramid
from ..parallel import map_with_progress, parallel_map
from ..progress import Progress
from ..structure.geometry import as_descriptors, body_size, edge_offsets
from .screening import (
    Note,
    Poses,
    inside_photo,
    labelled_photos,
    require_enough,
    require_every_limb,
    usual_proportions,
)

_SMALLEST_UPPER_BODY = 8.0
"""Pixels. A smaller person has no detail to learn from."""
_SURROUNDINGS = 1.6
"""Upper bodies of the photo that are kept around a person."""
_BACKGROUND_SIDE = 480


@dataclass(frozen=True, eq=False)
class Person:
    pixels: Pyramid
    poses: Poses
    """Their own joints, then those of anyone else in the photo."""
    size: float
    turns: int
    """The clockwise quarter turns that bring the person nearest to upright."""
    guesses: tuple[Guess, ...] = ()
    """What the base makes of them."""


@dataclass(frozen=True, eq=False)
class TrainingSet:
    skeleton: Skeleton
    people: list[Person]
    backgrounds: list[Pyramid]
    proportions: NDArray[np.float64]
    rarity: NDArray[np.float64]
    """How far each person's pose is from those most like it."""
    photo_hashes: frozenset[str]
    """A synthetic photo counts as the one that it was made from."""


def _cut_out(
    photo: NDArray[np.uint8], poses: Poses, size: float, wanted: float, skeleton: Skeleton
) -> Person:
    """Keep only the first pose's surroundings, at no more than the `wanted` size."""
    limits = photo.shape[1::-1]
    low = np.clip(np.nanmin(poses[0], axis=0) - _SURROUNDINGS * size, 0, np.subtract(limits, 1)).astype(int)
    high = np.clip(np.nanmax(poses[0], axis=0) + _SURROUNDINGS * size, low + 1, limits).astype(int)
    shape = np.maximum(np.round((high - low) * min(wanted / size, 1)), 1).astype(int)
    crop = cv2.resize(photo[low[1] : high[1], low[0] : high[0]], shape.tolist(), interpolation=cv2.INTER_AREA)
    turns = upright_turns(poses[0], skeleton)
    zoom = shape / (high - low)
    return Person(
        Pyramid(np.asarray(crop)), (poses - low + 0.5) * zoom - 0.5, size * float(zoom.mean()), turns
    )


def _rarity(people: Sequence[Person], skeleton: Skeleton) -> NDArray[np.float64]:
    from scipy.spatial import KDTree

    upright = np.array([person.poses[0] @ QUARTER_TURNS[person.turns].T / person.size for person in people])
    limbs = as_descriptors(edge_offsets(upright, skeleton))
    others = limbs[:: 1 + len(limbs) // 2000]
    return KDTree(others).query(limbs, [2 + len(others) // 50])[0][:, 0] + 0.1


def read_people(
    photos: Sequence[tuple[Path, Poses]],
    skeleton: Skeleton,
    proportions: NDArray[np.float64],
    view_size: float,
    progress: Progress,
) -> list[Person]:
    """Every usable person. `view_size` is the upper body, in pixels, that training will work at."""
    kept_size = 1.25 * view_size

    def read(entry: tuple[Path, Poses]) -> list[Person]:
        path, poses = entry[0], inside_photo(*entry)[0]
        width, height = photo_size(path)
        sizes = np.array([body_size(points, skeleton, proportions) for points in poses])
        usable = np.flatnonzero(sizes >= _SMALLEST_UPPER_BODY)
        if not len(usable):
            return []
        photo = load_photo(path, max_side=int(max(width, height) * 2 * kept_size / sizes[usable].min()) + 1)
        zoom = np.divide(photo.shape[1::-1], (width, height))
        poses = (poses + 0.5) * zoom - 0.5
        return [
            _cut_out(photo, np.roll(poses, -index, axis=0), sizes[index] * zoom.mean(), kept_size, skeleton)
            for index in usable
        ]

    return [
        person for found in map_with_progress(read, photos, "Reading photos", progress) for person in found
    ]


def gather(
    label_sets: Sequence[LabelSet],
    skeleton: Skeleton,
    backgrounds: Sequence[Path],
    view_size: float,
    progress: Progress,
    note: Note,
) -> TrainingSet:
    photos = labelled_photos(label_sets, skeleton)
    count = sum(len(poses) for _, poses in photos)
    require_enough(count)
    poses, sides = zip(*parallel_map(lambda entry: inside_photo(*entry), photos), strict=True)
    proportions = usual_proportions(np.concatenate(poses), np.repeat(sides, list(map(len, poses))), skeleton)
    people = read_people(photos, skeleton, proportions, view_size, progress)
    if unused := count - len(people):
        reason = (
            f"Left out {counted(unused, 'person', 'people')} with no whole limb in the photo, or an upper "
            f"body under {_SMALLEST_UPPER_BODY:g} px. Coordinates must be in pixels."
        )
        require_enough(len(people), reason)
        note(reason)
    require_every_limb(np.array([person.poses[0] for person in people]), skeleton)
    empty = parallel_map(lambda path: Pyramid(load_photo(path, max_side=_BACKGROUND_SIDE)), backgrounds)
    sources = {photo.path: photo.synthetic_from for labels in label_sets for photo in labels.photos}
    paths = [*(path for path, _ in photos), *backgrounds]
    hashes = parallel_map(lambda path: sources.get(path) or content_hash(path), paths)
    return TrainingSet(skeleton, people, empty, proportions, _rarity(people, skeleton), frozenset(hashes))
