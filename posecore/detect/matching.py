"""Matches filters to one level: a cheap root everywhere, then the whole model where that one peaks."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kernels.jit import inlined, kernel
from ..kernels.simd import LANES, load, splat, total
from .hog import MARGIN, MIRRORED_LANES, Floats, Level

Indices = NDArray[np.int64]

LARGEST_ROOT = 16
"""Root cells to a side."""
PART = 6
"""Part cells to a part's side."""
REACH = 3
"""Part cells that a part may move from its anchor."""
_BLOCK = 4
"""Neighbouring places that are scored at once, so that each weight is loaded once for them all."""
_SPAN = 2 * (REACH + 2) + 1
"""The places of a part, when its root too may move by a root cell."""


class Filters(NamedTuple):
    """Each array has an entry for each component. Pairs are x, y."""

    shapes: Indices
    """The root's size. The arrays below are as large as the largest root, and filled from their corner."""
    screens: Floats
    """(rows, columns, 16): a root that was trained to do without parts."""
    roots: Floats
    parts: Floats
    """(parts, PART, PART, 16)"""
    anchors: Indices
    """(parts, 2): part cells from the root's corner to the part's."""
    costs: Floats
    """(parts, 2): of a displacement's square."""
    biases: Floats
    """Of the screen, and of the whole."""

    def with_mirror_images(self) -> "Filters":
        """Component n becomes 2n, and its mirror image 2n + 1."""
        both = Filters._make(np.repeat(array, 2, axis=0) for array in self)
        for index, width in enumerate(self.shapes[:, 0]):
            for roots in (both.screens, both.roots):
                roots[2 * index + 1, :, :width] = mirrored(roots[2 * index, :, :width])
        both.parts[1::2] = mirrored(self.parts)
        both.anchors[1::2, :, 0] = 2 * self.shapes[:, :1] - PART - self.anchors[..., 0]
        return both


class Matches(NamedTuple):
    places: Indices
    """(matches, 3): the filter, and its root's corner in root cells."""
    moves: Indices
    """(matches, parts, 2): each part's displacement."""
    scores: Floats


def mirrored(cells: NDArray[Any]) -> NDArray[Any]:
    return cells[..., ::-1, MIRRORED_LANES]


def screen(level: Level, filters: Filters, floor: float, most: int) -> tuple[Indices, Floats]:
    """The places and scores of the screens' best peaks above `floor`, best first."""
    places, scores = _peaks(level.coarse, filters.shapes, filters.screens, filters.biases, float(floor))
    best = np.argsort(-scores, kind="stable")[:most]
    return places[best], scores[best]


def match(level: Level, filters: Filters, places: Indices) -> Matches:
    """The best root within a cell of each of `places`, where the root must fit, with its best parts."""
    shapes, _, *rest = filters
    return Matches(*_match(level.coarse, level.fine, places, shapes, *rest))


def last_places(level: Level, shapes: Indices) -> Indices:
    """The largest x and y at which roots of these shapes fit."""
    return np.array(level.grid.shape[::-1]) // 2 - shapes


@kernel
def correlate(
    cells: Floats, left: int, top: int, weights: Floats, width: int, height: int, scores: Floats
) -> None:
    """Fill `scores`, whose width is a multiple of _BLOCK, for the filter's corner at (left, top) onwards."""
    for row in range(scores.shape[0]):
        for column in range(0, scores.shape[1], _BLOCK):
            first = second = third = fourth = splat(0)
            for y in range(height):
                start = ((top + row + y) * cells.shape[1] + left + column) * LANES
                one, two, three = (
                    load(cells, start),
                    load(cells, start + LANES),
                    load(cells, start + 2 * LANES),
                )
                for x in range(width):
                    weight = load(weights, (y * weights.shape[1] + x) * LANES)
                    four = load(cells, start + (x + 3) * LANES)
                    first, second = first + weight * one, second + weight * two
                    third, fourth = third + weight * three, fourth + weight * four
                    one, two, three = two, three, four
            scores[row, column], scores[row, column + 1] = total(first), total(second)
            scores[row, column + 2], scores[row, column + 3] = total(third), total(fourth)


@inlined
def _whole_blocks(count: int) -> int:
    return -(-count // _BLOCK) * _BLOCK


@inlined
def _is_peak(scores: Floats, x: int, y: int, columns: int) -> bool:
    """Of equals, the first is the peak."""
    for row in range(max(y - 1, 0), min(y + 2, scores.shape[0])):
        for column in range(max(x - 1, 0), min(x + 2, columns)):
            is_earlier = row * columns + column < y * columns + x
            if scores[row, column] > scores[y, x] or (is_earlier and scores[row, column] == scores[y, x]):
                return False
    return True


@kernel
def _peaks(
    coarse: Floats, shapes: Indices, screens: Floats, biases: Floats, floor: float
) -> tuple[Indices, Floats]:
    room = len(shapes) * (coarse.shape[0] // 2 + 1) * (coarse.shape[1] // 2 + 1)
    places, values, count = np.empty((room, 3), np.int64), np.empty(room, np.float32), 0
    corner = np.int64(0)  # A literal 0 would compile `correlate` again.
    for index in range(len(shapes)):
        width, height = shapes[index, 0], shapes[index, 1]
        rows, columns = coarse.shape[0] - height + 1, coarse.shape[1] - MARGIN - width + 1
        if rows < 1 or columns < 1:
            continue
        scores = np.empty((rows, _whole_blocks(columns)), np.float32)
        correlate(coarse, corner, corner, screens[index], width, height, scores)
        for y in range(rows):
            for x in range(columns):
                if scores[y, x] + biases[index, 0] > floor and _is_peak(scores, x, y, columns):
                    places[count, 0], places[count, 1], places[count, 2] = index, x, y
                    values[count] = scores[y, x] + biases[index, 0]
                    count += 1
    return places[:count], values[:count]


@kernel
def distance_transform(scores: Floats, cost_x: float, cost_y: float, best: Floats, moves: Indices) -> None:
    """For anchors at every second place from (REACH, REACH): the best score nearby, less the cost of moving.

    It fills `best`, (rows, columns), and `moves`, (rows, columns, 2). The cost is separable: a pass along the
    rows, then one down the columns.
    """
    along = np.empty((scores.shape[0], 2), np.float32)
    for column in range(best.shape[1]):
        for y in range(scores.shape[0]):
            value, chosen = -np.inf, 0
            for move in range(-REACH, REACH + 1):
                moved = scores[y, 2 * column + REACH + move] - cost_x * move * move
                value, chosen = max(value, moved), move if moved > value else chosen
            along[y, 0], along[y, 1] = value, chosen
        for row in range(best.shape[0]):
            value, chosen = -np.inf, 0
            for move in range(-REACH, REACH + 1):
                moved = along[2 * row + REACH + move, 0] - cost_y * move * move
                value, chosen = max(value, moved), move if moved > value else chosen
            best[row, column], moves[row, column, 1] = value, chosen
            moves[row, column, 0] = along[2 * row + REACH + chosen, 1]


@kernel
def _match(
    coarse: Floats,
    fine: Floats,
    places: Indices,
    shapes: Indices,
    roots: Floats,
    parts: Floats,
    anchors: Indices,
    costs: Floats,
    biases: Floats,
) -> tuple[Indices, Indices, Floats]:
    count, side = parts.shape[1], np.int64(PART)
    found, scores = np.empty_like(places), np.empty(len(places), np.float32)
    moves, tried = np.empty((len(places), count, 2), np.int64), np.empty((count, 3, 3, 2), np.int64)
    responses, best = np.empty((_SPAN, _whole_blocks(_SPAN)), np.float32), np.empty((3, 3), np.float32)
    block = np.empty((3, _BLOCK), np.float32)
    for place in range(len(places)):
        index, x, y = places[place, 0], places[place, 1], places[place, 2]
        width, height = shapes[index, 0], shapes[index, 1]
        left, top = max(x - 1, 0), max(y - 1, 0)
        columns = min(x + 1, coarse.shape[1] - MARGIN - width) + 1 - left
        rows = min(y + 1, coarse.shape[0] - height) + 1 - top
        sums = block[:rows]
        correlate(coarse, left, top, roots[index], width, height, sums)
        for part in range(count):
            first_x = 2 * left + anchors[index, part, 0] + MARGIN - REACH
            first_y = 2 * top + anchors[index, part, 1] + MARGIN - REACH
            correlate(fine, first_x, first_y, parts[index, part], side, side, responses)
            distance_transform(responses, costs[index, part, 0], costs[index, part, 1], best, tried[part])
            for row in range(rows):
                for column in range(columns):
                    sums[row, column] += best[row, column]
        x = y = 0
        for row in range(rows):
            for column in range(columns):
                if sums[row, column] > sums[y, x]:
                    x, y = column, row
        found[place, 0], found[place, 1], found[place, 2] = index, left + x, top + y
        scores[place] = sums[y, x] + biases[index, 1]
        for part in range(count):
            moves[place, part, 0], moves[place, part, 1] = tried[part, y, x, 0], tried[part, y, x, 1]
    return found, moves, scores
