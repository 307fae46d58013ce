"""A mixture of pictorial structures: where each joint may lie, seen from its parent."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..data.skeleton import Skeleton
from ..kernels.jit import kernel
from ..kernels.simd import load_half, maximum, store

COMPONENTS = 8
"""The mixture is solved as one vector, a lane to a component."""
TABLE_RADIUS = 32
MEAN_X, MEAN_Y, PRECISION_XX, PRECISION_XY, PRECISION_YY, LOG_WEIGHT, CLUSTER_FIELDS = range(7)
UNUSED = -1e3
"""The log weight of a cluster that isn't there."""


@dataclass(frozen=True, eq=False)
class Mixture:
    skeleton: Skeleton
    clusters: NDArray[np.float32]
    """(edges, clusters, CLUSTER_FIELDS, COMPONENTS): Gaussians over child - parent, in cells."""

    @cached_property
    def edges(self) -> NDArray[np.int64]:
        return np.array(self.skeleton.edges, np.int64).reshape(-1, 2)

    @cached_property
    def steps(self) -> NDArray[np.float32]:
        """Cells to an entry of each edge's table, which reaches well past its farthest cluster."""
        farthest = np.abs(self.clusters[:, :, (MEAN_X, MEAN_Y)]).max(axis=(1, 2, 3))
        return np.maximum(1, (farthest + 8) / TABLE_RADIUS).astype(np.float32)

    @cached_property
    def tables(self) -> NDArray[np.float32]:
        """(edges, rows, columns, COMPONENTS): the log of equation 15 for the best cluster at each offset."""
        return _tabulate(self.clusters, self.steps)

    @cached_property
    def beyond(self) -> NDArray[np.float32]:
        """(edges, 4, entries, COMPONENTS): the best of `tables` at least so far left, up, right and down."""
        lines = self.tables.max(axis=1), self.tables.max(axis=2)
        before = [np.maximum.accumulate(line, axis=1) for line in lines]
        after = [np.maximum.accumulate(line[:, ::-1], axis=1)[:, ::-1] for line in lines]
        return np.ascontiguousarray(np.stack([*before, *after], axis=1))

    @cached_property
    def usual_offsets(self) -> NDArray[np.float32]:
        """(edges, 2): the mean of each edge's commonest cluster, in the structure for all poses."""
        general = self.clusters[..., 0]
        return general[np.arange(len(general)), general[:, :, LOG_WEIGHT].argmax(axis=1)][:, (MEAN_X, MEAN_Y)]


@kernel
def _tabulate(clusters: NDArray[np.float32], steps: NDArray[np.float32]) -> NDArray[np.float32]:
    side = 2 * TABLE_RADIUS + 1
    tables = np.full((len(clusters), side, side, COMPONENTS), UNUSED, np.float32)
    for edge in range(len(clusters)):
        for index in range(clusters.shape[1]):
            cluster = clusters[edge, index]
            mean_x, mean_y = load_half(cluster, MEAN_X * COMPONENTS), load_half(cluster, MEAN_Y * COMPONENTS)
            xx, xy = (
                load_half(cluster, PRECISION_XX * COMPONENTS),
                load_half(cluster, PRECISION_XY * COMPONENTS),
            )
            yy, weight = (
                load_half(cluster, PRECISION_YY * COMPONENTS),
                load_half(cluster, LOG_WEIGHT * COMPONENTS),
            )
            for row in range(side):
                for column in range(side):
                    dx, dy = (
                        (column - TABLE_RADIUS) * steps[edge] - mean_x,
                        (row - TABLE_RADIUS) * steps[edge] - mean_y,
                    )
                    value = weight - (dx * dx * xx + dy * dy * yy) * 0.5 - dx * dy * xy
                    place = ((edge * side + row) * side + column) * COMPONENTS
                    store(tables, place, maximum(load_half(tables, place), value))
    return tables
