"""Finds where a person is, and how large, with layer 1 and the structure over a pyramid of scales."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .bases.guess import base_grid
from .errors import PoseError
from .features.channels import write_channels
from .features.stack import IMAGE_BANKS, allocate, banks_with_maps
from .features.views import Coordinates, Pyramid, View
from .layers.sweep import apply_layer
from .model import Model
from .parallel import parallel_map
from .structure.frame import frame_of
from .structure.problem import Problem

SMALLEST_UPPER_BODY = 10.0
"""Pixels."""
SIZE_STEP = 1.3
_LARGEST_SEARCH = 6000
"""Upper bodies squared."""


class Sighting(NamedTuple):
    score: float
    upper_body: float
    points: Coordinates


def sizes_to_search(width: int, height: int) -> list[float]:
    """Upper bodies, in pixels, from a person who fills the photo to one a quarter of its height."""
    smallest = max(np.sqrt(width * height) / 14, max(width, height) / 60, SMALLEST_UPPER_BODY)
    largest = max(min(max(width, height) / 2, min(width, height) * 1.2), smallest)
    return np.geomspace(smallest, largest, 1 + round(np.log(largest / smallest) / np.log(SIZE_STEP))).tolist()


def checked_size(upper_body: float, width: int, height: int) -> float:
    least = max(np.sqrt(width * height / _LARGEST_SEARCH), max(width, height) / 500)
    if not least <= upper_body <= 100_000:
        limits = f"for this photo it must be from {np.ceil(least):g} to 100,000 px"
        raise PoseError(f"An upper body of {upper_body:g} px is out of range: {limits}.")
    return upper_body


def prominence(upper_body: float) -> float:
    """A bonus to the score of large people: small sizes offer many more places to be wrong in."""
    return 0.5 * float(np.log(upper_body))


def sight(model: Model, pyramid: Pyramid, sizes: Sequence[float], turns: int) -> list[Sighting]:
    """The likeliest pose at each size, best first."""

    def at_size(size: float) -> Sighting:
        view = View.of_box(pyramid.low, pyramid.high, model.upper_body / size, turns)
        joints = len(model.skeleton)
        stack, (window,) = allocate([view.shape], banks_with_maps(joints) if model.base else IMAGE_BANKS)
        write_channels(stack, window, pyramid.render(view), model.skin)
        unguessed = base_grid(None, view, joints) if model.base else None
        scores = apply_layer(model.layers[0].rough, stack, window, joints, unguessed)
        grid = scores.reshape(*window.grid_shape, -1)
        problem = Problem(model.mixture, grid, frame=frame_of(pyramid, view, grid))
        chosen, score = problem.solve()
        return Sighting(
            score / len(chosen) + prominence(size), size, view.to_photo(problem.places_of(chosen))
        )

    pyramid.level_for(model.upper_body / min(sizes))  # Once, rather than on every core.
    return sorted(parallel_map(at_size, sizes), key=lambda sighting: -sighting.score)
