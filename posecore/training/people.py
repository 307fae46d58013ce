"""From label sets to the people that training learns from: one skeleton, one scale, observer's sides."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ..bases.guess import Guess
from ..data.files import read_bytes
from ..data.labels import LabelSet, counted
from ..data.photos import content_hash, load_photo
from ..data.pose import match_joints, rescaled, upright_turns
from ..data.skeleton import Skeleton
from ..features.views import QUARTER_TURNS, Pyramid
from ..models.model import Model
from ..running.parallel import parallel_map
from ..running.progress import Progress
from ..structure.geometry import as_descriptors, body_size, edge_offsets
from .screening import (
    SMALLEST_UPPER_BODY,
    Measured,
    Note,
    Poses,
    each_readable,
    labelled_photos,
    measured,
    require_enough,
    require_every_limb,
    usual_proportions,
)
from .stage_names import READING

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


class ReadPhoto(NamedTuple):
    path: Path
    digest: str
    people: list[Person]
    unusable: int
    """How many more are labelled in it."""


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
    return Person(Pyramid(np.asarray(crop)), rescaled(poses - low, zoom), size * float(zoom.mean()), turns)


def _rarity(people: Sequence[Person], skeleton: Skeleton) -> NDArray[np.float64]:
    from scipy.spatial import KDTree

    upright = np.array([person.poses[0] @ QUARTER_TURNS[person.turns].T / person.size for person in people])
    limbs = as_descriptors(edge_offsets(upright, skeleton))
    others = limbs[:: 1 + len(limbs) // 2000]
    return KDTree(others).query(limbs, [2 + len(others) // 50])[0][:, 0] + 0.1


def _proportions(
    photos: Sequence[Measured], skeleton: Skeleton, earlier: Model | None
) -> NDArray[np.float64]:
    """Without a torso, people are measured as `earlier` does, since it must read them at that size."""
    poses = np.concatenate([photo.poses for photo in photos])
    sides, sizes = np.sqrt([np.prod(photo.size) for photo in photos for _ in photo.poses]), None
    if earlier and skeleton.torso is None:
        if earlier.skeleton == skeleton:
            return earlier.proportions
        known = (match_joints(points, skeleton, earlier.skeleton) for points in poses)
        sizes = np.array([body_size(points, earlier.skeleton, earlier.proportions) for points in known])
    return usual_proportions(poses, sides, skeleton, sizes)


def read_people(
    photos: Sequence[Measured],
    skeleton: Skeleton,
    proportions: NDArray[np.float64],
    view_size: float,
    progress: Progress,
    note: Note,
) -> list[ReadPhoto]:
    """Each file is read once. `view_size` is the upper body, in pixels, that training will work at."""
    kept_size = 1.25 * view_size

    def read(photo: Measured) -> ReadPhoto:
        content, people = read_bytes(photo.path), []
        sizes = np.array([body_size(points, skeleton, proportions) for points in photo.poses])
        if len(usable := np.flatnonzero(sizes >= SMALLEST_UPPER_BODY)):
            max_side = int(max(photo.size) * 2 * kept_size / sizes[usable].min()) + 1
            pixels = load_photo(photo.path, max_side, content)
            zoom = np.divide(pixels.shape[1::-1], photo.size)
            poses, sizes = rescaled(photo.poses, zoom), sizes * zoom.mean()
            people = [
                _cut_out(pixels, np.roll(poses, -index, axis=0), sizes[index], kept_size, skeleton)
                for index in usable
            ]
        return ReadPhoto(photo.path, content_hash(photo.path, content), people, len(sizes) - len(people))

    return each_readable(read, photos, READING, progress, note)


def gather(
    label_sets: Sequence[LabelSet],
    skeleton: Skeleton,
    backgrounds: Sequence[Path],
    view_size: float,
    progress: Progress,
    note: Note,
    earlier: Model | None = None,
    barred: Collection[str] = (),
) -> TrainingSet:
    """earlier: the base, or the model whose layers are kept. barred: the hashes of held-out photos."""
    photos = labelled_photos(label_sets, skeleton)
    require_enough(sum(len(poses) for _, poses in photos))
    present = measured(photos, progress, note)
    proportions = _proportions(present, skeleton, earlier)
    read = read_people(present, skeleton, proportions, view_size, progress, note)
    if copies := [photo.path for photo in read if photo.digest in barred]:
        reason = f"Left out {counted(len(copies), 'copy', 'copies')} of held-out photos, such as {copies[0]}."
        read = [photo for photo in read if photo.digest not in barred]
        require_enough(sum(len(photo.people) for photo in read), reason)
        note(reason)
    people = [person for photo in read for person in photo.people]
    if unused := sum(photo.unusable for photo in read):
        reason = (
            f"Left out {counted(unused, 'person', 'people')} with no whole limb in the photo, or an upper "
            f"body under {SMALLEST_UPPER_BODY:g} px. Coordinates must be in pixels."
        )
        require_enough(len(people), reason)
        note(reason)
    require_every_limb(np.array([person.poses[0] for person in people]), skeleton)
    empty = parallel_map(lambda path: Pyramid(load_photo(path, max_side=_BACKGROUND_SIDE)), backgrounds)
    sources = {photo.path: photo.synthetic_from for labels in label_sets for photo in labels.photos}
    hashes = [sources.get(photo.path) or photo.digest for photo in read]
    hashes += parallel_map(content_hash, backgrounds)
    return TrainingSet(skeleton, people, empty, proportions, _rarity(people, skeleton), frozenset(hashes))
