"""What a model makes of a labelled person, when told only roughly where they are."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..data.photos import load_photo, photo_size
from ..data.pose import Order, Points, Pose, match_joints, matching_order, rescaled, upright_turns
from ..data.skeleton import Skeleton
from ..estimation.results import Maps
from ..training.screening import SMALLEST_UPPER_BODY, Poses
from .shapes import Floats, steady_size

if TYPE_CHECKING:
    from ..models.model import Model

_DETAIL = 100
"""Pixels to the upper body that are worth decoding."""
_FURTHEST = 3.0
"""Upper bodies from a person's middle. A joint beyond that does not widen the view."""


@dataclass(frozen=True, eq=False)
class Sighting:
    """In the photo's pixels and the labels' skeleton, with the observer's sides."""

    pose: Pose
    maps: Maps
    lanes: Order
    """Each joint's place in `maps`."""


def sight_people(
    model: "Model", path: Path, poses: Poses, sizes: Floats, skeleton: Skeleton
) -> list[Sighting | None]:
    """None for a person who is tiny, or not in the photo. sizes: each one's upper body."""
    from ..estimation.estimator import Estimator  # Late: it brings in numba.
    from ..features.views import Pyramid

    limits, estimator = np.array(photo_size(path)), Estimator(model)
    smallest = max(sizes.min(), SMALLEST_UPPER_BODY)
    pyramid = Pyramid(load_photo(path, max_side=int(limits.max() * _DETAIL / smallest) + 1))
    zoom, lanes = max(pyramid.size) / limits.max(), matching_order(model.skeleton, skeleton)

    def sight(points: Points, size: float) -> Sighting | None:
        middle, turns = np.nanmedian(points, axis=0), upright_turns(points, skeleton)
        if size < SMALLEST_UPPER_BODY or ((middle < 0) | (middle > limits)).any():
            return None
        span = np.clip(points[~np.isnan(points[:, 0])], middle - _FURTHEST * size, middle + _FURTHEST * size)
        reading = estimator.read_near(pyramid, span * zoom, size * zoom, turns)
        score, confidences = reading.confidences(model.even_score)
        maps = estimator.report(pyramid, reading).layers[-1]
        left, top = rescaled(np.array(maps.origin), 1 / zoom)
        pose = Pose(rescaled(reading.in_view, 1 / zoom), score=score, confidences=confidences)
        return Sighting(pose.take(lanes), Maps(maps.values, (left, top), maps.step / zoom), lanes)

    return [sight(points, size) for points, size in zip(poses, sizes, strict=True)]


def size_for(model: "Model", points: Points, skeleton: Skeleton) -> float:
    """A person's upper body as `model` measures it; 0 if it knows none of their limbs."""
    return steady_size(match_joints(points, skeleton, model.skeleton), model.skeleton, model.proportions)
