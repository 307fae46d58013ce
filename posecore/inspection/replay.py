"""A layer run again in NumPy, keeping what the fast traversal throws away: the way through each tree."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..features.stack import Bytes, Window, grid_positions
from ..forest.trees import GROUP, LEAF_UNIT, Scores, lay_out
from ..layers.map_layer import MapLayer

Indices = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Route:
    """One grid point's way through a layer, for one joint. The three parts add up to its score."""

    start: float
    usual: float
    """What the same trees give, on average, to the points of this view that reach them."""
    tests: NDArray[np.int16]
    """(steps, TEST_FIELDS): every test on the way."""
    gains: NDArray[np.float64]
    """(steps,): how far each test's outcome moved the average over the points that went the same way."""
    trees: int
    """How many the point reached before the cascade gave it up."""
    all_trees: int


class Replay:
    def __init__(self, layer: MapLayer, stack: Bytes, window: Window, start: Scores) -> None:
        self._forest, self._start = layer.forest, start
        self._groups = list(_run_cascade(layer, stack, grid_positions(stack, window), start.copy()))
        nodes = layer.forest.tests.shape[1]
        self._counts = np.array([np.bincount(leaves.ravel(), minlength=nodes) for _, leaves in self._groups])
        """(groups, leaves): how many of the view's points end in each."""

    def route(self, point: int, joint: int) -> Route:
        forest = self._forest
        ends = [leaves[np.searchsorted(alive, point)] for alive, leaves in self._groups if point in alive]
        node = np.array(ends, np.int64).reshape(-1, GROUP)
        group, counts = np.arange(len(node))[:, None], self._counts[: len(node)]
        sums = counts * (forest.leaves[: len(node), :, joint] * LEAF_UNIT)
        below = sums[group, node] / counts[group, node]
        tests, gains = [], []
        # From the leaves up, a level of the heap at a time. A level's first node is also its length.
        while counts.shape[1] > GROUP:
            counts, sums, node = counts[:, ::2] + counts[:, 1::2], sums[:, ::2] + sums[:, 1::2], node // 2
            above = sums[group, node] / counts[group, node]
            tests.append(forest.tests[group, counts.shape[1] + node])
            gains.append(below - above)
            below = above
        return Route(
            float(self._start[point, joint]),
            float(below.sum()),
            np.reshape(tests, (-1, forest.tests.shape[-1])),
            np.ravel(gains),
            node.size,
            GROUP * len(self._groups),
        )


def _run_cascade(
    layer: MapLayer, stack: Bytes, patches: Indices, scores: Scores
) -> Iterator[tuple[Indices, NDArray[np.int32]]]:
    """For each group of trees, the points that reach it and their leaves, (points, GROUP)."""
    forest = layer.forest
    offsets, values = lay_out(forest.tests, *stack.strides[:2]), stack.ravel()
    alive, nodes = np.arange(len(patches)), forest.tests.shape[1]
    for group, floor in enumerate(layer.floors):
        alive = alive[scores[alive].max(axis=1) >= floor]
        node = np.tile(np.arange(GROUP, 2 * GROUP, dtype=np.int32), (len(alive), 1))
        for _ in range((nodes // GROUP).bit_length() - 1):
            test, centres = offsets[group, node], patches[alive, None]
            difference = values[centres + test[..., 0]].astype(np.int16) - values[centres + test[..., 1]]
            node = 2 * node + (difference > test[..., 2])
        leaves = node - nodes
        scores[alive] += forest.leaves[group, leaves].sum(axis=1, dtype=np.float32) * np.float32(LEAF_UNIT)
        yield alive, leaves
