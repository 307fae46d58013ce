"""The people of one photo: the most prominent at once, then everyone, and whoever a box is drawn around."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ..data.edits import ESTIMATE_GAP, joint_gap, overlap_much
from ..data.pose import Box, Pose, match_pose
from ..data.skeleton import Skeleton
from ..detect.boxes import box_of, corners_of, overlaps, person_boxes
from ..estimation.overlay import Pixels
from ..estimation.results import Estimate

if TYPE_CHECKING:
    from ..estimation.estimator import Estimator

SAME_BOX = 0.5
"""Of the union of two boxes."""
_SPECK_SIZE, _SPECK_INSIDE, _SURE = 1 / 3, 0.8, 0.9
"""A much smaller person inside another's box is mostly a fold or a print, unless the score is sure."""


def weighed(estimate: Estimate) -> Estimate:
    """The estimate with the confidences that labelling goes by. They cost more than an estimate's own."""
    from .doubt import weighed_confidences  # It imports numba, as do the other late imports here.

    best = [replace(pose, confidences=weighed_confidences(estimate, pose)) for pose in estimate.poses[:1]]
    return replace(estimate, poses=best + estimate.poses[1:])


def prominent(estimator: "Estimator", photo: Pixels) -> Estimate:
    """The one-person estimate, with a box. It takes about a fifth of the time of finding everyone."""
    estimate = weighed(estimator.estimate(photo))
    if not estimate.poses:
        return estimate
    corners = person_boxes(estimate.poses[0].points, estimate.skeleton, estimate.upper_body)
    box = box_of(corners.clip(0, photo.shape[1::-1]))
    return replace(estimate, poses=[replace(estimate.poses[0], box=box)])


def everyone_with(estimator: "Estimator", photo: Pixels, first: Estimate) -> list[Estimate]:
    """An estimate for each person. With nobody there, it is `first` alone, which has maps but no pose.

    first: the `prominent` one. Its pose stays and goes first, unless it is a mix of people who were found.
    """
    from ..estimation.everyone import find_everyone

    found = find_everyone(estimator, photo, prominent=first) if estimator.model.can_find_everyone else []
    poses = [pose for estimate in (first, *found) for pose in estimate.poses]
    others = [weighed(each) for each in found if each.poses and not is_speck(each.poses[0], poses)]
    if not (others and first.poses):
        return others or [first]
    (pose,) = first.poses
    if (same := estimate_for(pose, first.skeleton, others)) is None:
        return [first, *others]
    (own,) = same.poses
    if joint_gap(own, pose, first.skeleton) > ESTIMATE_GAP and shared_box(own.box, pose.box) < SAME_BOX:
        return others
    # With the score that compares with the others'.
    first = replace(first, poses=[replace(pose, score=own.score)], detection=same.detection)
    return [first, *(other for other in others if other is not same)]


def is_speck(pose: Pose, people: Sequence[Pose]) -> bool:
    if pose.box is None or (pose.score or 0) >= _SURE:
        return False
    larger = [corners_of(p.box) for p in people if p.box and _SPECK_SIZE * max(p.box[2:]) > max(pose.box[2:])]
    inside = overlaps(corners_of(pose.box)[None], np.reshape(larger, (-1, 2, 2)))[1]
    return bool((inside > _SPECK_INSIDE).any())


def in_box(estimator: "Estimator", photo: Pixels, box: Box) -> Estimate:
    from ..estimation.everyone import estimate_in_box

    return weighed(estimate_in_box(estimator, photo, box))


def shared_box(one: Box | None, other: Box | None) -> float:
    """The area that two boxes share, over their union."""
    return float(overlaps(corners_of(one)[None], corners_of(other)[None])[0][0, 0]) if one and other else 0


def estimate_for(
    pose: Pose, skeleton: Skeleton, people: Sequence[Estimate], neighbours: Sequence[Pose] = ()
) -> Estimate | None:
    """The estimate of the person whom `pose` shows, however wrong, unless it is one of `neighbours`."""
    gaps = {}
    for estimate in people:
        for own in (match_pose(each, estimate.skeleton, skeleton) for each in estimate.poses):
            if overlap_much(own, pose, skeleton):
                gap = joint_gap(own, pose, skeleton)
                if not any(joint_gap(own, other, skeleton) < min(gap, ESTIMATE_GAP) for other in neighbours):
                    gaps[estimate] = gap
    return min(gaps, key=gaps.__getitem__, default=None)
