"""The detector's features: one level of the pyramid, as HOG at the roots' and the parts' resolution.

A cell has 16 lanes, so it is one vector: nine gradient bins, edge strength, the change of colour across and
down, skin, lightness against the surroundings, redness, and a mark for cells outside the photo.
Every value is a whole number up to 255, so that training can keep it in a byte.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..features.channels import BINS, FIRST_BIN, bordered_lab, measure_cells
from ..features.stack import CELL, Bytes
from ..features.views import Coordinates, Pyramid, View
from ..kernels.jit import inlined, kernel
from ..kernels.simd import LANES, load, maximum, minimum, splat, store, to_byte, to_float, total

Floats = NDArray[np.float32]

UPPER_BODY = 6
"""In part cells, which are 4 pixels of a view. A root cell is two part cells wide."""
OVERHANG = np.array([(3, 3), (3, 7)])
"""Root cells of padding, as (left, top) and (right, bottom): how far a person may reach out of the photo."""
MARGIN = 8
"""Part cells beyond that, so that neither a displaced part nor a kernel's last block needs a bounds check."""

_STRENGTH, _ACROSS, _DOWN, _SKIN, _LIGHTER, _REDDER, _OUTSIDE = 0, *range(FIRST_BIN + BINS, LANES)
_L, _A, _B = _LIGHTER, _REDDER, _OUTSIDE
"""Where a cell's colour is kept until it is normalised."""
_IS_BIN = np.isin(np.arange(LANES), range(FIRST_BIN, FIRST_BIN + BINS))
_BIN_MASK = _IS_BIN.astype(np.float32)
MIRRORED_LANES = np.where(_IS_BIN, FIRST_BIN + (FIRST_BIN - np.arange(LANES)) % BINS, np.arange(LANES))
_COLOUR_MASK = np.zeros(LANES, np.float32)
_COLOUR_MASK[[_L, _A, _B]] = 1, 4, 4
_LIGHTNESS_MASK = (np.arange(LANES) == _L).astype(np.float32)
_BEYOND = np.zeros(LANES, np.float32)
_BEYOND[[_LIGHTER, _REDDER, _OUTSIDE]] = 128, 128, 100
_FLAT = 150.0
"""The energy of a block below which it counts as flat, so that its noise isn't amplified."""
_CLIP = 0.25


@dataclass(frozen=True, eq=False)
class Level:
    grid: View
    """From the photo to part cells, counted from the corner of the overhang."""
    coarse: Floats
    """(rows, columns, 16) of root cells: the overhang, and MARGIN more at the right."""
    fine: Floats
    """Of part cells: the overhang, and MARGIN more on every side."""
    frame: Coordinates
    """The corners of what the photo covers, in part cells."""


def level_of(
    pixels: Pyramid, matrix: NDArray[np.float64], low: Coordinates, high: Coordinates, skin: Bytes
) -> Level:
    """matrix: from the photo's pixels to part cells. low, high: the corners of the view, after `matrix`."""
    columns, rows = size = np.maximum(np.round((high - low) / 2), 1).astype(int)
    shift = size - (low + high) / 2
    rgb = pixels.render(View(CELL * matrix, CELL * shift - 0.5, (4 * int(rows), 4 * int(columns))))
    fine_sums = _halve(_with_colours(*measure_cells(rgb, bordered_lab(rgb), skin)))
    (left, top), (width, height) = OVERHANG[0], size + OVERHANG.sum(axis=0)
    coarse, fine = _aligned(height, width + MARGIN), _aligned(2 * (height + MARGIN), 2 * (width + MARGIN))
    _normalise(_halve(fine_sums), coarse, top, left)
    _normalise(fine_sums, fine, 2 * top + MARGIN, 2 * left + MARGIN)
    grid = View(matrix, shift + 2 * OVERHANG[0], (2 * int(height), 2 * int(width)))
    return Level(grid, coarse, fine, 2.0 * np.array([OVERHANG[0], OVERHANG[0] + size]))


def _aligned(rows: int, columns: int) -> Floats:
    """A cell that straddles two cache lines takes twice as long to load."""
    room = np.empty((rows * columns + 1) * LANES, np.float32)
    start = -room.ctypes.data % (4 * LANES) // 4
    return room[start : start + rows * columns * LANES].reshape(rows, columns, LANES)


@kernel
def _with_colours(bins: Floats, edges: Floats, colours: Bytes) -> Floats:
    for row in range(bins.shape[0]):
        for column in range(bins.shape[1]):
            bins[row, column, _STRENGTH] = edges[row, column]
            bins[row, column, _L], bins[row, column, _A] = colours[row, column, 0], colours[row, column, 1]
            bins[row, column, _B], bins[row, column, _SKIN] = colours[row, column, 2], colours[row, column, 3]
    return bins


@inlined
def _cell(cells: Floats, row: int, column: int) -> Any:
    """The edge repeats."""
    rows, columns = cells.shape[:2]
    return load(cells, (min(max(row, 0), rows - 1) * columns + min(max(column, 0), columns - 1)) * LANES)


@kernel
def _halve(cells: Floats) -> Floats:
    """Cells twice as wide, each of which shares its edges with its neighbours."""
    rows, columns = cells.shape[0] // 2, cells.shape[1] // 2
    halved, line = np.empty((rows, columns, LANES), np.float32), np.empty((1, 2 * columns, LANES), np.float32)
    for row in range(rows):
        for x in range(2 * columns):
            inner = _cell(cells, 2 * row, x) + _cell(cells, 2 * row + 1, x)
            store(line, x * LANES, inner * 3 + _cell(cells, 2 * row - 1, x) + _cell(cells, 2 * row + 2, x))
        for column in range(columns):
            inner = _cell(line, 0, 2 * column) + _cell(line, 0, 2 * column + 1)
            outer = _cell(line, 0, 2 * column - 1) + _cell(line, 0, 2 * column + 2)
            store(halved, (row * columns + column) * LANES, (inner * 3 + outer) * (1 / 64))
    return halved


@kernel
def _block_gains(sums: Floats) -> Floats:
    """For each corner between cells, one over the length of the four histograms around it."""
    rows, columns = sums.shape[:2]
    energies = np.empty((rows + 2, columns + 2), np.float32)
    for row in range(rows + 2):
        for column in range(columns + 2):
            bins = _cell(sums, row - 1, column - 1) * load(_BIN_MASK, 0)
            energies[row, column] = total(bins * bins)
    gains = np.empty((rows + 1, columns + 1), np.float32)
    for row in range(rows + 1):
        for column in range(columns + 1):
            above = energies[row, column] + energies[row, column + 1]
            below = energies[row + 1, column] + energies[row + 1, column + 1]
            gains[row, column] = np.float32(1) / np.sqrt(above + below + np.float32(_FLAT))
    return gains


@inlined
def _contrast(one: Any, other: Any) -> float:
    change = np.sqrt(total((one - other) * (one - other) * load(_COLOUR_MASK, 0)))
    return np.float32(200) * change / (change + np.float32(40))


@kernel
def _normalise(sums: Floats, features: Floats, top: int, left: int) -> None:
    for cell in range(features.shape[0] * features.shape[1]):
        store(features, cell * LANES, load(_BEYOND, 0))
    gains, others = _block_gains(sums), np.zeros((sums.shape[1], LANES), np.float32)
    for row in range(sums.shape[0]):
        for column in range(sums.shape[1]):
            before, after = _cell(sums, row, column - 1), _cell(sums, row, column + 1)
            above, below = _cell(sums, row - 1, column), _cell(sums, row + 1, column)
            strength = sums[row, column, _STRENGTH]
            around = total((before + after + above + below) * load(_LIGHTNESS_MASK, 0))
            others[column, _STRENGTH] = np.float32(200) * strength / (strength + np.float32(100))
            others[column, _ACROSS], others[column, _DOWN] = _contrast(before, after), _contrast(above, below)
            others[column, _SKIN] = np.float32(0.8) * sums[row, column, _SKIN]
            others[column, _LIGHTER] = 128 + 2 * sums[row, column, _L] - around / 2
            others[column, _REDDER] = 128 + 3 * (sums[row, column, _A] - 128)
        for column in range(sums.shape[1]):
            bins, clipped = _cell(sums, row, column) * load(_BIN_MASK, 0), splat(0)
            for corner in range(4):
                clipped = clipped + minimum(bins * gains[row + corner // 2, column + corner % 2], _CLIP)
            values = minimum(maximum(clipped * (63 / _CLIP) + load(others, column * LANES), 0), 255)
            place = ((top + row) * features.shape[1] + left + column) * LANES
            store(features, place, to_float(to_byte(values + 0.25)))
