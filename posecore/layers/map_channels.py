"""A layer's maps as channels for whatever comes next.

Three kinds: the maps themselves; their maxima nearby, which say "there is a knee around there";
and how much each cell's colour is like that under each joint, which tells this person's clothes
from this background.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ..data.skeleton import Skeleton
from ..features.channels import BLUE_YELLOW, CHANNEL_NAMES, GREEN_RED, LIGHTNESS
from ..features.stack import FINE, IMAGE_BANKS, MAP_KINDS, Bytes, Window
from ..forest.activation import sigmoid
from ..forest.trees import Scores
from ..kernels.jit import inlined, kernel
from ..kernels.simd import LANES, load, maximum, minimum, peek, splat, store, to_byte

SHARP, POOLED, LIKENESS = range(MAP_KINDS)
_COLOURS = 8 * 17 * 17
_POOL = np.ones((5, 5), np.uint8)


def map_channel(kind: int, joint: int) -> int:
    return (IMAGE_BANKS + joint // LANES * MAP_KINDS + kind) * LANES + joint % LANES


def channel_names(skeleton: Skeleton) -> dict[int, str]:
    """The name of every channel that is in use in a stack with maps."""
    kinds = {SHARP: "{}", POOLED: "{} nearby", LIKENESS: "colour of {}"}
    maps = {
        map_channel(kind, joint): pattern.format(name)
        for kind, pattern in kinds.items()
        for joint, name in enumerate(skeleton.joints)
    }
    return dict(enumerate(CHANNEL_NAMES)) | maps


@inlined
def _at_cell(grid: NDArray[np.float32], row: int, column: int) -> Any:
    """Interpolate a (rows, columns, 16) grid at a cell."""
    across = grid.shape[1]
    above, below, left, right = row // 2 * across, (row + 1) // 2 * across, column // 2, (column + 1) // 2
    upper = load(grid, (above + left) * LANES) + load(grid, (above + right) * LANES)
    return (upper + load(grid, (below + left) * LANES) + load(grid, (below + right) * LANES)) * 0.25


@inlined
def _as_byte(scores: Any) -> Any:
    return to_byte(minimum(maximum((scores + 5.5) * 32, 0), 255))


@inlined
def _colour_bin(stack: Bytes, cell: int) -> int:
    lightness, a, b = (
        peek(stack, cell + LIGHTNESS),
        peek(stack, cell + GREEN_RED),
        peek(stack, cell + BLUE_YELLOW),
    )
    return ((lightness >> 5) * 17 + (a + 8 >> 4)) * 17 + (b + 8 >> 4)  # Grey lies mid-bin, not on an edge.


@kernel
def _write(
    stack: Bytes,
    top: int,
    left: int,
    first_bank: int,
    sharp: NDArray[np.float32],
    pooled: NDArray[np.float32],
) -> None:
    rows, columns, bank = 2 * sharp.shape[0] - 1, 2 * sharp.shape[1] - 1, stack.strides[1]
    under_joints, everywhere = np.zeros((_COLOURS, LANES), np.float32), np.zeros(_COLOURS, np.float32)
    weights = np.empty_like(sharp)
    for place in range(0, sharp.size, LANES):
        chance = sigmoid(load(sharp, place))
        store(weights, place, chance * chance)
    mass = splat(1e-6)
    for row in range(rows):
        for column in range(columns):
            cell = (top + row) * stack.strides[0] + (left + column) * LANES
            store(stack, cell + (first_bank + SHARP) * bank, _as_byte(_at_cell(sharp, row, column)))
            store(stack, cell + (first_bank + POOLED) * bank, _as_byte(_at_cell(pooled, row, column)))
            colour, weight = _colour_bin(stack, cell + FINE * bank), _at_cell(weights, row, column)
            store(under_joints, colour * LANES, load(under_joints, colour * LANES) + weight)
            everywhere[colour] += 1
            mass = mass + weight
    likeness = np.empty((_COLOURS, LANES), np.uint8)
    for colour in range(_COLOURS):
        if everywhere[colour]:
            own = load(under_joints, colour * LANES) / mass
            store(
                likeness,
                colour * LANES,
                to_byte(255 * own / (own + 3 * (everywhere[colour] + 2) / (rows * columns))),
            )
    for row in range(rows):
        for column in range(columns):
            cell = (top + row) * stack.strides[0] + (left + column) * LANES
            store(
                stack,
                cell + (first_bank + LIKENESS) * bank,
                load(likeness, _colour_bin(stack, cell + FINE * bank) * LANES),
            )


def write_maps(stack: Bytes, window: Window, scores: Scores) -> None:
    """Fill the window's map banks from the scores of its grid points."""
    grid = scores.reshape(*window.grid_shape, -1)
    for lane in range(0, grid.shape[2], LANES):
        sharp = np.ascontiguousarray(grid[..., lane : lane + LANES])
        first_bank = map_channel(SHARP, lane) // LANES
        _write(stack, window.top, window.left, first_bank, sharp, cv2.dilate(sharp, _POOL))
