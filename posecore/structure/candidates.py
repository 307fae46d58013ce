"""The places that the structure may choose for each joint."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..features.stack import GRID
from ..kernels.jit import kernel

CANDIDATES = 24
IMPOSSIBLE = -1e4


class Candidates(NamedTuple):
    places: NDArray[np.float32]
    """(joints, candidates, 2), as x, y in cells."""
    scores: NDArray[np.float32]
    """(joints, candidates), best first."""


def find_candidates(grid: NDArray[np.float32], joints: int, count: int = CANDIDATES) -> Candidates:
    """grid: a layer's scores, (rows, columns, lanes)."""
    return Candidates(*_find(grid, joints, count))


@kernel
def _find(
    grid: NDArray[np.float32], joints: int, count: int
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Take the best grid points in turn, passing over the neighbours of those already taken.

    Peaks alone would be too few: a limb's end may lie anywhere along a ridge.
    """
    rows, columns = grid.shape[:2]
    places, scores = (
        np.zeros((joints, count, 2), np.float32),
        np.full((joints, count), IMPOSSIBLE, np.float32),
    )
    left, row_best = np.empty((rows + 2, columns + 2), np.float32), np.empty(rows + 2, np.float32)
    for joint in range(joints):
        left.fill(IMPOSSIBLE)
        row_best.fill(IMPOSSIBLE)
        for row in range(rows):
            for column in range(columns):
                left[row + 1, column + 1] = grid[row, column, joint]
                row_best[row + 1] = max(row_best[row + 1], grid[row, column, joint])
        for rank in range(count):
            row = _first_best(row_best)
            if row_best[row] <= IMPOSSIBLE:
                break
            column = _first_best(left[row])
            scores[joint, rank] = left[row, column]
            places[joint, rank, 0], places[joint, rank, 1] = (column - 1) * GRID, (row - 1) * GRID
            for near in range(row - 1, row + 2):
                for beside in range(column - 1, column + 2):
                    if abs(near - row) + abs(beside - column) <= 1:
                        left[near, beside] = IMPOSSIBLE
                row_best[near] = left[near, _first_best(left[near])]
    return places, scores


@kernel
def _first_best(values: NDArray[np.float32]) -> int:
    best, value = 0, values[0]
    for index in range(1, len(values)):
        if values[index] > value:
            best, value = index, values[index]
    return best
