"""Average precision of everyone found in the photos: of their boxes, and of each body part."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..data.labels import LabelledPhoto
from ..data.pose import Box, Points, Pose, bounding_box, match_joints
from ..data.skeleton import Skeleton, unlinked_skeleton
from ..detect.boxes import Corners, corners_of, overlaps
from .metrics import LIMB_JOINTS, LIMBS, PARTS, part_excess
from .pairs import with_same_sides

BOX = "box"
FEWEST_JOINTS, SMALLEST_BOX = 10, 100
"""A person with fewer limb joints, or fewer pixels to their box's longer side, is ignored."""
_MATCH = 0.5
_STICKS = {part: 2 if part in LIMBS else 1 for part in PARTS}


@dataclass(frozen=True, eq=False)
class Curve:
    """In percent, after each guess from the surest on."""

    recall: NDArray[np.float64]
    precision: NDArray[np.float64]

    @classmethod
    def of(cls, hits: NDArray[np.float64], wanted: int) -> "Curve":
        """hits: 1, 0, or NaN for a guess that can't be judged."""
        found = 100 * np.cumsum(hits[~np.isnan(hits)])
        return cls(found / wanted, found / np.arange(1, len(found) + 1))

    @property
    def average(self) -> float:
        """The area under the best precision at each recall or beyond."""
        best = np.maximum.accumulate(self.precision[::-1])[::-1]
        return float((best * np.diff(self.recall, prepend=0)).sum() / 100)


def is_counted(pose: Pose, skeleton: Skeleton, size: tuple[int, int] | None) -> bool:
    """A skeleton of other joints than a person's must have the same share of its own labelled."""
    is_limb = np.isin(skeleton.joints, LIMB_JOINTS)
    labelled = pose.labelled[is_limb] if is_limb.any() else pose.labelled
    is_whole = labelled.sum() * len(LIMB_JOINTS) >= FEWEST_JOINTS * len(labelled)
    return is_whole and max(bounding_box(pose, skeleton, size)[2:]) >= SMALLEST_BOX


def _shared_part(one: Skeleton, other: Skeleton) -> Skeleton | None:
    """The joints that both have, unless those span a whole person."""
    shared = [name for name in one.joints if other.find(name) is not None]
    return unlinked_skeleton(shared) if len(shared) > 1 and not set(LIMB_JOINTS) <= set(shared) else None


def _boxes(
    poses: Sequence[Pose], skeleton: Skeleton, size: tuple[int, int] | None, part: Skeleton | None = None
) -> Corners:
    """With `part`, around those joints alone: a box of the legs never matches one of the whole person."""

    def box(pose: Pose) -> Box:
        if part and (cut := Pose(match_joints(pose.points, skeleton, part))).labelled.any():
            return bounding_box(cut, part, size)
        return bounding_box(pose, skeleton, size)

    return np.reshape([corners_of(box(pose)) for pose in poses], (-1, 2, 2))


def _correct_parts(pairs: list[tuple[Points, Points]], skeleton: Skeleton) -> NDArray[np.float64]:
    """(sticks, pairs of a label and a guess): strict PCP in the order of PARTS. NaN where unlabelled."""
    sided = np.reshape([with_same_sides(*pair, skeleton) for pair in pairs], (-1, 2, len(skeleton), 2))
    excess = np.concatenate([part_excess(skeleton, sided[:, 0], sided[:, 1], part) for part in PARTS])
    return np.where(np.isnan(excess), np.nan, excess <= 0).reshape(sum(_STICKS.values()), len(pairs))


def _match_guesses(
    photo: LabelledPhoto, skeleton: Skeleton, guesses: list[Pose], guessed_skeleton: Skeleton
) -> Iterator[tuple[Pose, Pose | None]]:
    """Each guess with its person, or with None if it is false. One on an ignored person is left out.

    From the surest on, each guess takes the person whom its box overlaps most, by half their union at least.
    """
    labels, guesses = photo.accepted, sorted(guesses, key=lambda pose: -(pose.score or 0))
    is_wanted = np.array([is_counted(pose, skeleton, photo.size) for pose in labels], bool)
    part = _shared_part(skeleton, guessed_skeleton)
    boxes = _boxes(labels, skeleton, photo.size, part)
    boxes[~is_wanted] = _boxes(labels, skeleton, photo.size)[~is_wanted]
    overlapping = overlaps(_boxes(guesses, guessed_skeleton, photo.size, part), boxes)
    is_free = is_wanted.copy()
    for guess, shared, covered in zip(guesses, *overlapping, strict=True):
        if (shared * is_free).max(initial=0) >= _MATCH:
            is_free[taken := (shared * is_free).argmax()] = False
            yield guess, labels[taken]
        elif not (covered[~is_wanted] >= _MATCH).any():
            yield guess, None


def precision_curves(
    photos: Sequence[LabelledPhoto],
    skeleton: Skeleton,
    predicted: Sequence[LabelledPhoto | None],
    predicted_skeleton: Skeleton,
) -> tuple[int, dict[str, list[Curve]]]:
    """How many people count, and the curves of BOX and of each labelled part: two for a limb."""
    people = [pose for photo in photos for pose in photo.accepted if is_counted(pose, skeleton, photo.size)]
    labelled = ~np.isnan(_correct_parts([(pose.points, pose.points) for pose in people], skeleton))
    matches = [
        match
        for photo, found in zip(photos, predicted, strict=True)
        for match in _match_guesses(photo, skeleton, found.poses if found else [], predicted_skeleton)
    ]
    matches.sort(key=lambda match: -(match[0].score or 0))
    is_person = np.array([label is not None for _, label in matches], bool)
    pairs = [
        (label.points, match_joints(guess.points, predicted_skeleton, skeleton))
        for guess, label in matches
        if label
    ]
    hits = np.zeros((len(labelled), len(matches)))
    hits[:, is_person] = _correct_parts(pairs, skeleton)
    curves = {BOX: [Curve.of(is_person.astype(float), len(people))]} if people else {}
    names = (part for part, sticks in _STICKS.items() for _ in range(sticks))
    for name, own, total in zip(names, hits, labelled.sum(axis=1), strict=True):
        if total:
            curves.setdefault(name, []).append(Curve.of(own, total))
    return len(people), curves


def average_precisions(curves: dict[str, list[Curve]]) -> dict[str, float | None]:
    """`part_ap` is the mean over the sticks, so a limb counts twice."""

    def mean(names: Sequence[str]) -> float | None:
        averages = [curve.average for name in names for curve in curves.get(name, [])]
        return round(float(np.mean(averages)), 1) if averages else None

    return {"box_ap": mean([BOX]), "part_ap": mean(PARTS)} | {f"ap_{part}": mean([part]) for part in PARTS}
