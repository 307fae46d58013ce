"""From label sets to the people that training learns from: one skeleton, one scale, observer's sides."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from ..data.labels import LabelSet
from ..data.photos import content_hash, load_photo, photo_size
from ..data.pose import match_joints, torso_axis, upper_body
from ..data.sides import facing_camera
from ..data.skeleton import Skeleton
from ..errors import PoseError
from ..features.views import QUARTER_TURNS, Pyramid
from ..parallel import parallel_map
from ..progress import Progress
from ..structure.geometry import as_descriptors, body_size, edge_lengths, edge_offsets

FEWEST_PEOPLE = 5
_SMALLEST_UPPER_BODY = 8.0
"""Pixels. A smaller person has no detail to learn from."""
_SURROUNDINGS = 1.6
"""Upper bodies of the photo that are kept around a person."""
_BACKGROUND_SIDE = 480
_BATCH = 32

Poses = NDArray[np.float64]
"""(people, joints, 2)"""


@dataclass(frozen=True, eq=False)
class Person:
    pixels: Pyramid
    poses: Poses
    """Their own joints, then those of anyone else in the photo."""
    size: float
    turns: int
    """The clockwise quarter turns that bring the person nearest to upright."""


@dataclass(frozen=True, eq=False)
class TrainingSet:
    skeleton: Skeleton
    people: list[Person]
    backgrounds: list[Pyramid]
    proportions: NDArray[np.float64]
    rarity: NDArray[np.float64]
    """How far each person's pose is from those most like it."""
    photo_hashes: frozenset[str]


def labelled_photos(label_sets: Sequence[LabelSet], skeleton: Skeleton) -> list[tuple[Path, Poses]]:
    held_out = {
        photo.path.resolve()
        for labels in label_sets
        for photo in labels.photos
        if photo.split in ("validation", "test")
    }
    photos = []
    for labels in label_sets:
        for photo in labels.photos:
            poses = [
                match_joints(facing_camera(pose.points, labels.skeleton), labels.skeleton, skeleton)
                for pose in photo.accepted
                if pose.labelled.any()
            ]
            if poses and photo.path.resolve() not in held_out:
                photos.append((photo.path, np.array(poses)))
    return photos


def _proportions(poses: Poses, skeleton: Skeleton) -> NDArray[np.float64]:
    lengths = edge_lengths(poses, skeleton)
    units = np.array([upper_body(points, skeleton) for points in poses])
    if not (units > 0).any():
        # Without a torso, take the unit from the pose's extent: a person is about four upper bodies tall.
        units = np.hypot(*(np.fmax.reduce(poses, axis=1) - np.fmin.reduce(poses, axis=1)).T) / 3.5
    ratios = lengths[units > 0] / units[units > 0, None]
    for (parent, child), column in zip(skeleton.edges, ratios.T, strict=True):
        if np.isnan(column).all():
            names = f"{skeleton.joints[parent]} and {skeleton.joints[child]}"
            raise PoseError(
                f"No person has both {names} labelled, so the {skeleton.name} skeleton can't be learnt. "
                "Add such labels, or choose another skeleton."
            )
    return np.nanmean(ratios, axis=0)


def _cut_out(
    photo: NDArray[np.uint8], poses: Poses, size: float, wanted: float, skeleton: Skeleton
) -> Person:
    """Keep only the first pose's surroundings, at no more than the `wanted` size."""
    limits = photo.shape[1::-1]
    low = np.clip(np.nanmin(poses[0], axis=0) - _SURROUNDINGS * size, 0, np.subtract(limits, 1)).astype(int)
    high = np.clip(np.nanmax(poses[0], axis=0) + _SURROUNDINGS * size, low + 1, limits).astype(int)
    shape = np.maximum(np.round((high - low) * min(wanted / size, 1)), 1).astype(int)
    crop = cv2.resize(photo[low[1] : high[1], low[0] : high[0]], shape.tolist(), interpolation=cv2.INTER_AREA)
    turns = int(np.argmin(np.nan_to_num(QUARTER_TURNS @ torso_axis(poses[0], skeleton))[:, 1]))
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


def require_enough(count: int) -> None:
    if count < FEWEST_PEOPLE:
        raise PoseError(
            f"Training needs at least {FEWEST_PEOPLE} labelled people outside the validation and test sets; "
            f"these labels have {count}."
        )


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
        path, poses = entry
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

    people: list[Person] = []
    for start in range(0, len(photos), _BATCH):
        people.extend(
            person for found in parallel_map(read, photos[start : start + _BATCH]) for person in found
        )
        progress("Reading photos", min(start + _BATCH, len(photos)), len(photos))
    return people


def gather(
    label_sets: Sequence[LabelSet],
    skeleton: Skeleton,
    backgrounds: Sequence[Path],
    view_size: float,
    progress: Progress,
) -> TrainingSet:
    photos = labelled_photos(label_sets, skeleton)
    require_enough(sum(len(poses) for _, poses in photos))
    proportions = _proportions(np.concatenate([poses for _, poses in photos]), skeleton)
    people = read_people(photos, skeleton, proportions, view_size, progress)
    require_enough(len(people))
    empty = parallel_map(lambda path: Pyramid(load_photo(path, max_side=_BACKGROUND_SIDE)), backgrounds)
    hashes = parallel_map(content_hash, [*(path for path, _ in photos), *backgrounds])
    return TrainingSet(skeleton, people, empty, proportions, _rarity(people, skeleton), frozenset(hashes))
