"""Average precision of everyone found in the photos: of their boxes, and of each body part."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..data.labels import LabelledPhoto
from ..data.pose import Points, Pose, bounding_box, match_joints
from ..data.skeleton import Skeleton
from ..detect.boxes import Corners, corners_of, overlaps
from .metrics import LIMB_JOINTS, PARTS, part_excess
from .pairs import with_same_sides

BOX = "box"
FEWEST_JOINTS, SMALLEST_BOX = 10, 100
"""A person with fewer limb joints, or fewer pixels to their box's longer side, is ignored."""
_MATCH = 0.5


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


def counts(pose: Pose, skeleton: Skeleton, size: tuple[int, int] | None) -> bool:
    """A skeleton of other joints than a person's must have the same share of its own labelled."""
    is_limb = np.isin(skeleton.joints, LIMB_JOINTS)
    labelled = pose.labelled[is_limb] if is_limb.any() else pose.labelled
    is_whole = labelled.sum() * len(LIMB_JOINTS) >= FEWEST_JOINTS * len(labelled)
    return is_whole and max(bounding_box(pose, skeleton, size)[2:]) >= SMALLEST_BOX


def _boxes(poses: Sequence[Pose], skeleton: Skeleton, size: tuple[int, int] | None) -> Corners:
    return np.reshape([corners_of(bounding_box(pose, skeleton, size)) for pose in poses], (-1, 2, 2))


def _correct_parts(label: Points, guess: Points, skeleton: Skeleton) -> NDArray[np.float64]:
    """Strict PCP of each stick, in the order of PARTS. NaN where it is unlabelled."""
    label, guess = with_same_sides(label, guess, skeleton)
    excess = np.concatenate([part_excess(skeleton, label[None], guess[None], part) for part in PARTS])
    return np.where(np.isnan(excess), np.nan, excess <= 0)


def precision_curves(
    photos: Sequence[LabelledPhoto],
    skeleton: Skeleton,
    predicted: Sequence[LabelledPhoto | None],
    predicted_skeleton: Skeleton,
) -> tuple[int, dict[str, list[Curve]]]:
    """How many people count, and the curves of BOX and of each labelled part: two for a limb.

    From the surest on, each guess takes the person whom its box overlaps most, by half their union at least.
    """
    unknown = np.full((1, len(skeleton), 2), np.nan)
    names = [BOX, *(part for part in PARTS for _ in part_excess(skeleton, unknown, unknown, part))]
    totals, rows = np.zeros(len(names), int), []
    for photo, found in zip(photos, predicted, strict=True):
        labels = photo.accepted
        is_wanted = np.array([counts(pose, skeleton, photo.size) for pose in labels], bool)
        for pose in (labels[index] for index in np.flatnonzero(is_wanted)):
            totals += np.r_[True, ~np.isnan(_correct_parts(pose.points, pose.points, skeleton))]
        guesses = sorted(found.poses if found else [], key=lambda pose: -(pose.score or 0))
        boxes = _boxes(guesses, predicted_skeleton, photo.size), _boxes(labels, skeleton, photo.size)
        is_free = is_wanted.copy()
        for guess, shared, covered in zip(guesses, *overlaps(*boxes), strict=True):
            if (shared * is_free).max(initial=0) >= _MATCH:
                is_free[taken := (shared * is_free).argmax()] = False
                points = match_joints(guess.points, predicted_skeleton, skeleton)
                rows.append([guess.score or 0, 1, *_correct_parts(labels[taken].points, points, skeleton)])
            elif not (covered[~is_wanted] >= _MATCH).any():
                rows.append([guess.score or 0, *[0] * len(names)])
    table = np.reshape(sorted(rows, key=lambda row: -row[0]), (-1, 1 + len(names)))
    curves: dict[str, list[Curve]] = {}
    for name, hits, total in zip(names, table.T[1:], totals, strict=True):
        if total:
            curves.setdefault(name, []).append(Curve.of(hits, total))
    return int(totals[0]), curves


def average_precisions(curves: dict[str, list[Curve]]) -> dict[str, float | None]:
    """`part_ap` is the mean over the sticks, so a limb counts twice."""

    def mean(names: Sequence[str]) -> float | None:
        averages = [curve.average for name in names for curve in curves.get(name, [])]
        return round(float(np.mean(averages)), 1) if averages else None

    return {"box_ap": mean([BOX]), "part_ap": mean(PARTS)} | {f"ap_{part}": mean([part]) for part in PARTS}
