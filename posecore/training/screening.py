"""Which labels training can use, and a person's proportions despite the odd wrong label."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..data.labels import HELD_OUT, LabelSet
from ..data.photos import photo_size
from ..data.pose import match_joints, upper_body
from ..data.sides import facing_camera
from ..data.skeleton import Skeleton
from ..errors import PoseError
from ..running.parallel import Item, Result, map_with_progress
from ..running.progress import Progress
from ..structure.geometry import edge_lengths
from .stage_names import CHECKING

FEWEST_PEOPLE = 5
SMALLEST_UPPER_BODY = 8.0
"""Pixels. A smaller person has no detail to learn from."""
_OVERHANG = 0.25
"""Of the photo's size. Labels may guess at a joint just outside it; one further away is a mistake."""
_ODD_LENGTH = 2.5
"""Times the median: such a limb is a wrong label, or belongs to a torso seen end-on."""
_JOINTS_A_UNIT = 4
"""A whole person's 14 joints span 3.5 upper bodies."""

Poses = NDArray[np.float64]
"""(people, joints, 2)"""
Note = Callable[[str], object]


class Measured(NamedTuple):
    path: Path
    poses: Poses
    """Without the joints that lie far outside the photo."""
    size: tuple[int, int]


def labelled_photos(label_sets: Sequence[LabelSet], skeleton: Skeleton) -> list[tuple[Path, Poses]]:
    """The accepted poses outside the validation and test sets, in `skeleton`, with the observer's sides."""
    everything = [(labels.skeleton, photo) for labels in label_sets for photo in labels.photos]
    held_out = {photo.path.resolve() for _, photo in everything if photo.split in HELD_OUT}
    photos = []
    for own, photo in everything:
        poses = [
            match_joints(facing_camera(pose.points, own), own, skeleton)
            for pose in photo.accepted
            if pose.labelled.any()
        ]
        if poses and photo.path.resolve() not in held_out:
            photos.append((photo.path, np.array(poses)))
    return photos


def require_enough(count: int, reason: str = "") -> None:
    if count < FEWEST_PEOPLE:
        needed = f"at least {FEWEST_PEOPLE} labelled people outside the validation and test sets"
        raise PoseError(f"Training needs {needed}; these labels have {count}. {reason}".strip())


def each_readable(
    read: Callable[[Item], Result], photos: Sequence[Item], stage: str, progress: Progress, note: Note
) -> list[Result]:
    """`read` of each photo. Those that are missing or broken are left out, with a note for each."""

    def attempt(photo: Item) -> Result | PoseError:
        try:
            return read(photo)
        except PoseError as error:
            return PoseError(str(error))  # Without the traceback, which holds the photo.

    results = map_with_progress(attempt, photos, stage, progress)
    broken = [result for result in results if isinstance(result, PoseError)]
    if broken and len(photos) - len(broken) < FEWEST_PEOPLE:
        raise PoseError(f"{len(broken)} of {len(photos)} labelled photos can't be read. {broken[0]}")
    for error in broken:
        note(f"Left out {error}")
    return [result for result in results if not isinstance(result, PoseError)]


def measured(photos: Sequence[tuple[Path, Poses]], progress: Progress, note: Note) -> list[Measured]:
    """This reads only the photos' headers."""

    def measure(photo: tuple[Path, Poses]) -> Measured:
        path, poses = photo
        size = photo_size(path)
        is_near = (np.abs(poses / size - 0.5) <= 0.5 + _OVERHANG).all(axis=-1, keepdims=True)
        return Measured(path, np.where(is_near, poses, np.nan), size)

    return each_readable(measure, photos, CHECKING, progress, note)


def require_every_limb(poses: Poses, skeleton: Skeleton) -> None:
    for (parent, child), lengths in zip(skeleton.edges, edge_lengths(poses, skeleton).T, strict=True):
        if np.isnan(lengths).all():
            names = f"{skeleton.joints[parent]} and {skeleton.joints[child]}"
            raise PoseError(
                f"No usable person has both {names} labelled inside the photo, so the {skeleton.name} "
                "skeleton can't be learnt. Add such labels, or choose another skeleton."
            )


def extents_of(poses: Poses) -> NDArray[np.float64]:
    """The diagonal of the box around each pose's labelled joints."""
    return np.hypot(*(np.fmax.reduce(poses, axis=1) - np.fmin.reduce(poses, axis=1)).T)


def usual_proportions(
    poses: Poses,
    photo_sides: NDArray[np.float64],
    skeleton: Skeleton,
    sizes: NDArray[np.float64] | None = None,
) -> NDArray[np.float64]:
    """Each edge's mean length in upper bodies.

    photo_sides: the root of each pose's photo's area. sizes: the upper bodies, if not those of the torsos.
    """
    require_every_limb(poses, skeleton)
    lengths = edge_lengths(poses, skeleton)
    units = np.array([upper_body(points, skeleton) for points in poses]) if sizes is None else sizes
    if np.isnan(lengths[units > 0]).all(axis=0).any():
        # Without torsos, make up a unit: about a whole person's, and large enough for the search.
        extents = extents_of(poses)
        if not (extents > 0).any():
            raise PoseError("Every person's joints lie on one spot, so there is no size to learn.")
        # A few joints span only a part of a person, and the trees must see what surrounds it.
        least = np.clip(extents * _JOINTS_A_UNIT / len(skeleton), photo_sides / 6, photo_sides / 4)
        units = extents * max(1 / 3.5, np.median(least[extents > 0] / extents[extents > 0]))
    ratios = lengths[units > 0] / units[units > 0, None]
    return np.nanmean(np.where(ratios <= _ODD_LENGTH * np.nanmedian(ratios, axis=0), ratios, np.nan), axis=0)
