"""The channel stack: the one array that every tree reads.

Channels are bytes, in banks of 16 so that one load fetches a bank. A cell is 2x2 pixels of a view.
Several views share a stack, with zeros between them, so a patch is just a position in it and no
probe needs a bounds check.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..kernels.simd import LANES

CELL = 2
"""Pixels of a view to a cell."""
GRID = 2
"""Cells from one point of a confidence map to the next."""
PADDING = 26
"""Cells of zeros around each view: the longest reach of a probe."""

FILTERED, FINE, WIDE = range(3)
IMAGE_BANKS = 3
ZERO_CHANNEL = FINE * LANES + 15
"""Always 0. A test that subtracts it is a threshold on a single value."""
MAP_KINDS = 3
"""An earlier layer adds, for each 16 joints, banks of: its maps, their pooled maxima, colour likeness."""

Bytes = NDArray[np.uint8]
Positions = NDArray[np.int64]
"""Flat indices into a stack, of the first channel of a cell."""


def lanes_for(outputs: int) -> int:
    return -(-outputs // LANES) * LANES


def banks_with_maps(joints: int) -> int:
    return IMAGE_BANKS + MAP_KINDS * lanes_for(joints) // LANES


@dataclass(frozen=True)
class Window:
    """Where one view lies in a stack, in cells. Both sizes are odd, so its grid mirrors onto itself."""

    top: int
    left: int
    rows: int
    columns: int

    @property
    def grid_shape(self) -> tuple[int, int]:
        return self.rows // GRID + 1, self.columns // GRID + 1


def locate(stack: Bytes, rows: NDArray[np.int64], columns: NDArray[np.int64]) -> Positions:
    return rows * stack.strides[0] + columns * LANES


def grid_positions(stack: Bytes, window: Window) -> Positions:
    """The window's grid points, row by row."""
    rows = np.arange(window.top, window.top + window.rows, GRID)
    return locate(stack, rows[:, None], np.arange(window.left, window.left + window.columns, GRID)).ravel()


def allocate(shapes: Sequence[tuple[int, int]], banks: int) -> tuple[Bytes, list[Window]]:
    """Make a stack (rows, banks, pitch, 16) with a window for each (rows, columns)."""
    widest = max(columns for _, columns in shapes)
    side_by_side = 1 + min(len(shapes) // 32, 7)
    # Few distinct pitches, since forests are laid out for each; odd, so that rows spread over the cache.
    pitch = -(-side_by_side * (widest + PADDING) // 32) * 32 + 1
    windows = {}
    top, left, shelf = PADDING + 1, 0, 0
    for index in sorted(range(len(shapes)), key=lambda index: -shapes[index][0]):
        rows, columns = shapes[index]
        if left + columns + PADDING > pitch:
            top, left, shelf = top + shelf + PADDING, 0, 0
        windows[index] = Window(top, left, rows, columns)
        left, shelf = left + columns + PADDING, max(shelf, rows)
    stack = np.zeros((top + shelf + PADDING + 1, banks, pitch, LANES), np.uint8)
    return stack, [windows[index] for index in range(len(shapes))]
