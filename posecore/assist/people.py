"""The people of one photo: the most prominent at once, then everyone, and whoever a box is drawn around."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ..data.edits import joint_gap, overlap_much
from ..data.pose import Box, Pose, match_pose
from ..data.skeleton import Skeleton
from ..detect.boxes import box_of, corners_of, overlaps, person_boxes
from ..overlay import Pixels
from ..results import Estimate

if TYPE_CHECKING:
    from ..estimator import Estimator
    from ..model import Model

SAME_BOX = 0.5
"""Of the union of two boxes."""


def weighed(estimate: Estimate) -> Estimate:
    """The estimate with the confidences that labelling goes by. They cost more than an estimate's own."""
    from .doubt import weighed_confidences  # It imports numba, as do the other late imports here.

    best = [replace(pose, confidences=weighed_confidences(estimate, pose)) for pose in estimate.poses[:1]]
    return replace(estimate, poses=best + estimate.poses[1:])


def can_find_everyone(model: "Model") -> bool:
    return can_find_everyone(model.base.model) if model.base else not model.paper


def prominent(estimator: "Estimator", photo: Pixels) -> Estimate:
    """The one-person estimate, with a box. It takes about a quarter of the time of finding everyone."""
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
    from ..everyone import find_everyone

    found = find_everyone(estimator, photo) if can_find_everyone(estimator.model) else []
    others = [weighed(estimate) for estimate in found if estimate.poses]
    if not (others and first.poses):
        return others or [first]
    (pose,) = first.poses
    shares = [shared_box(pose.box, other.poses[0].box) for other in others]
    if max(shares) > SAME_BOX:
        same = others.pop(int(np.argmax(shares)))
        # With the score that compares with the others'.
        first = replace(first, poses=[replace(pose, score=same.poses[0].score)], detection=same.detection)
    elif any(overlap_much(pose, other.poses[0], first.skeleton) for other in others):
        return others
    return [first, *others]


def in_box(estimator: "Estimator", photo: Pixels, box: Box) -> Estimate:
    from ..everyone import estimate_in_box

    return weighed(estimate_in_box(estimator, photo, box))


def shared_box(one: Box | None, other: Box | None) -> float:
    """The area that two boxes share, over their union."""
    return float(overlaps(corners_of(one)[None], corners_of(other)[None])[0][0, 0]) if one and other else 0


def estimate_for(pose: Pose, skeleton: Skeleton, people: Sequence[Estimate]) -> Estimate | None:
    """The estimate of the person whom a label or a suggestion shows, however wrong its joints are."""
    gaps = {
        estimate: joint_gap(own, pose, skeleton)
        for estimate in people
        for own in (match_pose(each, estimate.skeleton, skeleton) for each in estimate.poses)
        if overlap_much(own, pose, skeleton)
    }
    return min(gaps, key=gaps.__getitem__, default=None)
