"""Boxes as corners: (..., 2, 2), the low x, y and then the high."""

import numpy as np
from numpy.typing import NDArray

from ..data.pose import BOX_MARGIN, Box, as_box, torso_axis
from ..data.skeleton import Skeleton

Corners = NDArray[np.float64]
_FOREHEAD = 0.18
"""Upper bodies above the nose that stand in for the top of the head, before the margin."""


def corners_of(box: Box) -> Corners:
    return np.reshape(box, (2, 2)).cumsum(axis=0, dtype=float)


def box_of(corners: Corners) -> Box:
    return as_box([*corners[0], *(corners[1] - corners[0])])


def areas(boxes: Corners) -> NDArray[np.float64]:
    sides = np.maximum(boxes[..., 1, :] - boxes[..., 0, :], 0)
    return sides[..., 0] * sides[..., 1]


def overlaps(ones: Corners, others: Corners) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """(ones, others), twice: the area that two boxes share over their union, and over the first's."""
    low, high = np.maximum(ones[:, None, 0], others[:, 0]), np.minimum(ones[:, None, 1], others[:, 1])
    shared, own = areas(np.stack([low, high], axis=2)), areas(ones)[:, None]
    return shared / np.maximum(own + areas(others) - shared, 1e-9), shared / np.maximum(own, 1e-9)


def suppress(
    boxes: Corners, scores: NDArray[np.floating], overlap: float, most: int
) -> list[NDArray[np.intp]]:
    """Non-maximum suppression. Each group is a box's index, then those of the weaker boxes that it hides."""
    groups: list[NDArray[np.intp]] = []
    left = np.argsort(-scores, kind="stable")
    while len(left) and len(groups) < most:
        is_hidden = overlaps(boxes[left[:1]], boxes[left])[0][0] > overlap
        is_hidden[0] = True
        groups.append(left[is_hidden])
        left = left[~is_hidden]
    return groups


def person_boxes(points: NDArray[np.float64], skeleton: Skeleton, size: float) -> Corners:
    """Around poses, (..., joints, 2), whose upper body is `size`. Each needs a labelled joint."""
    if skeleton.torso and "nose" in skeleton.joints and "head_top" not in skeleton.joints:
        crown = points[..., skeleton.joints.index("nose"), :] + _FOREHEAD * torso_axis(points, skeleton)
        points = np.concatenate([points, crown[..., None, :]], axis=-2)
    margin = BOX_MARGIN * size
    return np.stack([np.fmin.reduce(points, axis=-2) - margin, np.fmax.reduce(points, axis=-2) + margin], -2)
