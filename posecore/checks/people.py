"""From one labelled person and a model's view of them to findings."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from ..data.pose import Points, Pose, as_places, as_points, matching_order, torso_axis
from ..data.sides import flips, leg_joints
from ..data.skeleton import Skeleton
from ..training.screening import Poses
from .evidence import AlignedPose, Calibration
from .findings import Finding, Kind
from .shapes import Shapes
from .sighting import Sighting
from .suspects import Move, likeliest_move, likeliest_swap

LISTED = -5.0
"""The log odds from which a finding is worth a look."""
_MOST_FINDINGS = 3
_IMPOSSIBLE_STRETCH = 5.0
_STRANGER_AGREEMENT, _STRANGER_CONFIDENCE, _STRANGER_LOG_ODDS = 0.45, 0.6, -1.0
_SQUARE_ON, _TWIST_SLOPE = 0.8, 10.0
"""Of the usual width: shoulders and hips this wide cannot face opposite ways."""


@dataclass(frozen=True, eq=False)
class Person:
    """A person to check."""

    path: Path
    pose: Pose
    fold: int
    limits: tuple[int, int]
    """The photo's size."""
    sighting: Sighting | None = None


class Examiner:
    """`shapes` may have fewer joints than `skeleton`, in which labels and findings are."""

    def __init__(self, skeleton: Skeleton, shapes: Shapes, poses: Poses) -> None:
        self.skeleton, self.shapes = skeleton, shapes
        self.stored = matching_order(skeleton, shapes.skeleton)
        """For each joint of `shapes`, its index in `skeleton`."""
        widths = np.array([self._widths(points) for points in poses[:: 1 + len(poses) // 1000]])
        widths = widths[np.isfinite(widths).all(axis=1)]
        self._usual_widths = np.median(np.abs(widths), axis=0) if len(widths) else np.full(2, np.nan)
        self._usually_from_behind = 2 * sum(flips(points, skeleton).arms for points in poses) > len(poses)

    def aligned(self, person: Person) -> AlignedPose:
        return AlignedPose(person.pose.take(self.stored), person.fold, self.shapes, person.sighting)

    def findings(self, person: Person, calibration: Calibration, witness: str) -> Iterator[Finding]:
        """After a likely mistake, the search goes on as if that were mended."""
        label, touched = person.pose, set[int]()
        for _ in range(_MOST_FINDINGS):
            found = self._likeliest(person, calibration, witness)
            if found.log_odds < LISTED or touched.intersection(found.joints):
                break
            yield replace(found, label=label)
            touched.update(found.joints)
            if found.log_odds < 0:
                break
            person = replace(person, pose=found.mended(person.pose))
        if (twist := self._twist(person.pose.points)) > LISTED:
            arms = flips(person.pose.points, self.skeleton).arms != self._usually_from_behind
            if not touched.intersection(limb := self._limbs(arms)):
                yield Finding(Kind.SWAPPED, person.path, twist, self.skeleton, label, tuple(sorted(limb)))

    def _likeliest(self, person: Person, calibration: Calibration, witness: str) -> Finding:
        aligned = self.aligned(person)
        finding = partial(Finding, path=person.path, skeleton=self.skeleton, label=person.pose)
        if _is_stranger(aligned, calibration):
            known = np.isfinite(aligned.places)
            shifts = aligned.corrected(calibration) - aligned.places
            places = (aligned.places + np.where(np.isnan(shifts), np.nanmean(shifts), shifts)) * aligned.unit
            return finding(
                Kind.ELSEWHERE,
                log_odds=_STRANGER_LOG_ODDS,
                joints=tuple(self.stored[aligned.order[known]].tolist()),
                places=_inside(as_points(places[known]), person),
                witness=witness,
            )
        move, swap = likeliest_move(aligned, calibration), likeliest_swap(aligned, calibration)
        if swap and swap.log_odds > move.log_odds:
            swapped = self.stored[self.stored[swap.order] != self.stored]
            joints = self._untwisted(set(swapped.tolist()), person)
            asked = witness if person.sighting else ""
            return finding(Kind.SWAPPED, log_odds=swap.log_odds, joints=tuple(sorted(joints)), witness=asked)
        joint, place = int(self.stored[move.joint]), _inside(np.array([move.point]), person)
        moved = finding(
            Kind.MISPLACED,
            log_odds=move.log_odds,
            joints=(joint,),
            places=place,
            amount=float(np.hypot(*(place[0] - person.pose.points[joint])) / abs(aligned.unit)),
            witness=witness if np.isfinite(aligned.seen[aligned.order[move.joint]]) else "",
        )
        return self._as_limb(moved, move, aligned)

    def _as_limb(self, moved: Finding, move: Move, aligned: AlignedPose) -> Finding:
        """An impossible length is the plainer reason, where there is one."""
        shapes, joint = self.shapes, aligned.order[move.joint]
        lengths = np.abs(shapes.limbs(aligned.places))
        is_own = (shapes.parents == joint) | (shapes.children == joint)
        oddness = np.nan_to_num(np.abs(shapes.stretch(lengths))) * is_own
        if oddness[limb := int(oddness.argmax())] < _IMPOSSIBLE_STRETCH or not shapes.lengths[limb]:
            return moved
        other = aligned.order[shapes.parents[limb] + shapes.children[limb] - joint]
        ratio = float(lengths[limb] / shapes.lengths[limb])
        return replace(moved, kind=Kind.LENGTH, amount=ratio, neighbour=int(self.stored[other]))

    def _limbs(self, arms: bool) -> set[int]:
        """The twins of both arms, or else of both legs."""
        legs = set(leg_joints(self.skeleton))
        return {j for j, twin in enumerate(self.skeleton.mirror) if j != twin and (j in legs) != arms}

    def _untwisted(self, joints: set[int], person: Person) -> set[int]:
        """Swapped shoulders look like swapped elbows and wrists. The hips tell which it is."""
        limb, points = self._limbs(arms=joints <= self._limbs(arms=True)), person.pose.points.copy()
        points[list(joints)] = points[np.take(self.skeleton.mirror, list(joints))]
        is_twisted = not person.pose.sides_assumed and self._twist(points) > LISTED
        return limb - joints if is_twisted and joints < limb else joints

    def _widths(self, points: Points) -> Points:
        """Of shoulders and hips across the torso, in upper bodies; the sign tells front from back."""
        if self.skeleton.torso is None or not (axis := as_places(torso_axis(points, self.skeleton))):
            return np.full(2, np.nan)
        corners = as_places(points[list(self.skeleton.torso)])
        with np.errstate(invalid="ignore"):
            return ((corners[::2] - corners[1::2]) / axis).imag

    def _twist(self, points: Points) -> float:
        """The log odds that arms or legs are swapped whole, since they face opposite ways."""
        widths = self._widths(points) / (self._usual_widths + 1e-9)
        return _TWIST_SLOPE * float(min(*np.abs(widths), 1.2) - _SQUARE_ON) if widths.prod() < 0 else -np.inf


def _is_stranger(aligned: AlignedPose, calibration: Calibration) -> bool:
    """The model is sure of a pose that has little to do with the label."""
    is_compared = np.isfinite(aligned.seen + aligned.places)
    return bool(
        is_compared.sum() > _MOST_FINDINGS
        and aligned.agreement(calibration).max() < _STRANGER_AGREEMENT
        and aligned.confidences[is_compared].mean() > _STRANGER_CONFIDENCE
    )


def _inside(points: Points, person: Person) -> Points:
    return np.clip(points, 0, np.subtract(person.limits, 1))
