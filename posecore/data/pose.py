"""One person's joints."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .skeleton import Skeleton

Points = NDArray[np.float64]
"""(joints, 2) as x, y in the photo as displayed, 0 at the centre of its first pixel. NaN is unlabelled."""


@dataclass(frozen=True, eq=False)
class Pose:
    points: Points
    """Sides are anatomical."""
    sides_assumed: bool = False
    """Nobody has stated the facing, so the person is stored as facing the camera."""
    score: float | None = None
    """An estimate's confidence in the whole pose, 0..1."""
    confidences: NDArray[np.float64] | None = None
    """An estimate's confidence in each joint, 0..1."""


def match_joints(points: Points, source: Skeleton, target: Skeleton) -> Points:
    """Reorder `points` by joint name. Joints that `source` lacks are unlabelled."""
    matched = np.full((len(target), 2), np.nan)
    for index, name in enumerate(target.joints):
        if name in source.joints:
            matched[index] = points[source.joints.index(name)]
    return matched


def torso_axis(points: Points, skeleton: Skeleton) -> NDArray[np.float64]:
    """The vector from the middle of the hips to the middle of the shoulders; NaN if any is missing."""
    if skeleton.torso is None:
        return np.full(2, np.nan)
    corners = points[list(skeleton.torso)]
    return corners[:2].mean(0) - corners[2:].mean(0)


def upper_body(points: Points, skeleton: Skeleton) -> float:
    """The length of the torso's axis, which is the unit of scale and of error."""
    return float(np.hypot(*torso_axis(points, skeleton)))
