"""From photos to suggestions in a folder's skeleton."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..data.photos import load_photo, photo_size
from ..data.pose import Pose, as_box, match_pose, rescaled
from ..data.skeleton import Skeleton
from ..errors import PoseError
from ..estimation.results import Estimate
from .people import everyone_with, prominent

if TYPE_CHECKING:
    from ..estimation.estimator import Estimator

LONGEST_SIDE = 2048
"""Larger photos are decoded smaller. The smallest person whom the search finds still has detail to spare."""
NO_SHARED_JOINTS = "The model has none of this folder's joints. Choose another model or skeleton."


def poses_in(skeleton: Skeleton, *estimates: Estimate) -> list[Pose]:
    poses = (match_pose(pose, each.skeleton, skeleton) for each in estimates for pose in each.poses)
    return [pose for pose in poses if pose.labelled.any()]


def suggest(estimator: "Estimator", path: Path, skeleton: Skeleton, everyone: bool = True) -> list[Pose]:
    """A suggestion for each person in a photo, or only the most prominent. Nothing else is kept."""
    size = photo_size(path)
    pixels = load_photo(path, LONGEST_SIDE if max(size) > LONGEST_SIDE else None)
    try:
        first = prominent(estimator, pixels)
        people = everyone_with(estimator, pixels, first) if everyone else [first]
    except PoseError as error:
        raise PoseError(f"{path}: {error}") from error
    scale = np.divide(size, pixels.shape[1::-1])
    # Rounded, since a store holds every suggestion in memory as text.
    return [
        replace(
            pose,
            points=rescaled(pose.points, scale).round(2),
            confidences=None if pose.confidences is None else pose.confidences.round(3),
            box=pose.box and as_box(np.multiply(pose.box, np.tile(scale, 2)).round(2)),
            suggested=True,
        )
        for pose in poses_in(skeleton, *people)
    ]
