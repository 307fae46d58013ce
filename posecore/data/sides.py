"""Left and right: anatomical sides, and the sides as an observer sees them."""

import numpy as np

from .pose import Points, torso_axis
from .skeleton import Skeleton


def leg_joints(skeleton: Skeleton) -> list[int]:
    """The hips and everything below them."""
    legs = list(skeleton.torso[2:]) if skeleton.torso else []
    for parent, child in skeleton.edges:
        if parent in legs and child not in legs:
            legs.append(child)
    return legs


def facing_camera(points: Points, skeleton: Skeleton) -> Points:
    """Swap the arms, and separately the legs, so that the person seems to face the camera.

    This is the observer-centric labelling that models learn: `left_*` lies on the viewer's right of
    an upright person. Eyes and ears follow the arms. A pose without a whole torso is left as it is.
    """
    if skeleton.torso is None:
        return points
    x, y = torso_axis(points, skeleton)
    legs = leg_joints(skeleton)
    arms = [joint for joint in range(len(skeleton)) if joint not in legs]
    order = np.arange(len(skeleton))
    for limbs, (left, right) in ((arms, skeleton.torso[:2]), (legs, skeleton.torso[2:])):
        if (points[left] - points[right]) @ (-y, x) < 0:
            order[limbs] = np.take(skeleton.mirror, limbs)
    return points[order]
