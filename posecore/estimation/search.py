"""Finds where a person is, and how large, with layer 1 and the structure over a pyramid of scales."""

from collections.abc import Sequence
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from ..bases.guess import base_grid
from ..errors import PoseError
from ..features.channels import write_channels
from ..features.stack import GRID, IMAGE_BANKS, allocate, banks_with_maps
from ..features.views import Coordinates, Pyramid, View
from ..layers.map_layer import NEVER
from ..layers.sweep import apply_layer
from ..models.model import Model
from ..running.parallel import parallel_map
from ..structure.frame import frame_of
from ..structure.problem import Problem

SMALLEST_UPPER_BODY = 10.0
"""Pixels."""
SIZE_STEP = 1.3
_LARGEST_SEARCH = 6000
"""Upper bodies squared."""
_ROOM = 10
"""Upper bodies squared that each further person needs."""
_TAKEN = 5
"""Grid points around a sighting's joint that the next may not use for its own."""


class Sighting(NamedTuple):
    score: float
    upper_body: float
    points: Coordinates
    turns: int


def sizes_to_search(width: int, height: int) -> list[float]:
    """Upper bodies, in pixels, from a person who fills the photo to one a quarter of its height."""
    smallest = max(np.sqrt(width * height) / 14, max(width, height) / 60, SMALLEST_UPPER_BODY)
    largest = max(min(max(width, height) / 1.6, min(width, height) * 1.2), smallest)
    return np.geomspace(smallest, largest, 1 + round(np.log(largest / smallest) / np.log(SIZE_STEP))).tolist()


def least_size(width: float, height: float) -> float:
    """The upper body below which a view of this many pixels would take too long to read."""
    return float(max(np.sqrt(width * height / _LARGEST_SEARCH), max(width, height) / 500))


def checked_size(upper_body: float, width: int, height: int) -> float:
    least = least_size(width, height)
    if not least <= upper_body <= 100_000:
        limits = f"for this photo it must be from {np.ceil(least):g} to 100,000 px"
        raise PoseError(f"An upper body of {upper_body:g} px is out of range: {limits}.")
    return upper_body


def prominence(upper_body: float) -> float:
    """A bonus to the score of large people: small sizes offer many more places to be wrong in."""
    return 0.5 * float(np.log(upper_body))


def sight(
    model: Model, pyramid: Pyramid, sizes: Sequence[float], turnings: Sequence[int] = (0,), most: int = 1
) -> list[Sighting]:
    """The likeliest pose at each size and quarter turn, or up to `most` where there is room, best first."""

    def look(way: tuple[float, int]) -> list[Sighting]:
        size, turns = way
        view = View.of_box(pyramid.low, pyramid.high, model.upper_body / size, turns)
        joints = len(model.skeleton)
        stack, (window,) = allocate([view.shape], banks_with_maps(joints) if model.base else IMAGE_BANKS)
        write_channels(stack, window, pyramid.render(view), model.skin)
        unguessed = base_grid(None, view, joints) if model.base else None
        scores = apply_layer(model.layers[0].rough, stack, window, joints, unguessed)
        grid = scores.reshape(*window.grid_shape, -1)
        frame, seen = frame_of(pyramid, view, grid), []
        for _ in range(min(most, 1 + int(np.prod(pyramid.size) / size**2 / _ROOM))):
            problem = Problem(model.mixture, grid, frame=frame)
            chosen, score = problem.solve()
            cells = problem.places_of(chosen)
            seen.append(Sighting(score / len(chosen) + prominence(size), size, view.to_photo(cells), turns))
            for joint, (x, y) in enumerate(np.rint(cells / GRID).clip(0).astype(int).tolist()):
                grid[max(y - _TAKEN, 0) : y + _TAKEN + 1, max(x - _TAKEN, 0) : x + _TAKEN + 1, joint] = NEVER
        return seen

    pyramid.level_for(model.upper_body / min(sizes))  # Once, rather than on every core.
    return sorted(chain(*parallel_map(look, product(sizes, turnings))), key=lambda seen: -seen.score)
