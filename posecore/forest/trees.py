"""A forest of pixel-difference trees, and the one traversal.

Trees come in groups of eight, which are walked together so that their memory reads overlap. A
group is one heap: nodes 8 to 15 are the roots, and node n has the children 2n and 2n + 1.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..features.stack import Bytes, Positions
from ..kernels.jit import inlined, kernel
from ..kernels.simd import LANES, largest, load, maximum, peek, prefetch, splat, store, to_float

GROUP = 8
LEAF_UNIT = 1 / 64
_LAYOUT_BYTES = 6 << 20
"""About how much of a forest is kept laid out for stacks of different widths."""
_CACHE_LINE, _FETCHERS, _NEIGHBOURS = 64, 128, 256
FIRST, SECOND, THRESHOLD, TEST_FIELDS = 0, 3, 6, 7
"""A test has two probes, each (row, column, channel), and passes if first - second > threshold."""

Tests = NDArray[np.int16]
Offsets = NDArray[np.int32]
"""(..., 3): tests as two distances within a stack, and the threshold."""
Scores = NDArray[np.float32]
"""(patches, lanes)"""


@dataclass(frozen=True, eq=False)
class Forest:
    tests: Tests
    """(groups, 8 * 2^depth, TEST_FIELDS)"""
    leaves: NDArray[np.int8]
    """(groups, 8 * 2^depth, lanes). A boosted forest's are in LEAF_UNIT."""

    @classmethod
    def joined(cls, forests: Sequence["Forest"]) -> "Forest":
        return cls(np.concatenate([f.tests for f in forests]), np.concatenate([f.leaves for f in forests]))

    def __reduce__(self) -> tuple[Any, ...]:
        """Laid-out tests can't be pickled, and stay behind."""
        return Forest, (self.tests, self.leaves)

    @cached_property
    def _offsets(self) -> Callable[[int, int], Offsets]:
        tests = self.tests
        return lru_cache(maxsize=max(2, _LAYOUT_BYTES // tests.nbytes))(
            lambda row, bank: lay_out(tests, row, bank)
        )

    def leaves_reached(self, stack: Bytes, patches: Positions, group: int) -> NDArray[np.int32]:
        """(patches, 8): indices into the group's leaves."""
        found = np.empty((1, len(patches), GROUP), np.int32)
        find_leaves(
            stack, patches, self._offsets(*stack.strides[:2])[group : group + 1], found, 0, len(patches)
        )
        return found[0]

    def add_scores(
        self, stack: Bytes, patches: Positions, scores: Scores, floors: NDArray[np.float32] | None = None
    ) -> None:
        """Add each patch's leaves to its scores.

        floors: for each group, the best-lane score below which a patch is dropped before that group.
        """
        if floors is None:
            floors = np.full(len(self.tests), -np.inf, np.float32)
        _add_scores(stack, patches, self._offsets(*stack.strides[:2]), self.leaves, floors, scores)


@inlined
def probe_offset(row: int, column: int, channel: int, row_stride: int, bank_stride: int) -> int:
    return row * row_stride + column * LANES + channel // LANES * bank_stride + channel % LANES


@kernel
def lay_out(tests: Tests, row_stride: int, bank_stride: int) -> Offsets:
    offsets = np.empty((tests.shape[0], tests.shape[1], 3), np.int32)
    for group in range(tests.shape[0]):
        for node in range(tests.shape[1]):
            for field, probe in enumerate((FIRST, SECOND)):
                row, column = tests[group, node, probe], tests[group, node, probe + 1]
                offsets[group, node, field] = probe_offset(
                    row, column, tests[group, node, probe + 2], row_stride, bank_stride
                )
            offsets[group, node, 2] = tests[group, node, THRESHOLD]
    return offsets


@inlined
def _child(stack: Bytes, patch: int, offsets: Offsets, node: int) -> int:
    first, second = (
        peek(stack, patch + peek(offsets, 3 * node)),
        peek(stack, patch + peek(offsets, 3 * node + 1)),
    )
    return 2 * node + (first - second > peek(offsets, 3 * node + 2))


@inlined
def _walk(stack: Bytes, patch: int, offsets: Offsets) -> tuple[int, ...]:
    """Return the leaf that a patch reaches in each tree of one group."""
    a, b, c, d, e, f, g, h = 8, 9, 10, 11, 12, 13, 14, 15
    nodes, level = len(offsets), GROUP
    while level < nodes:
        a, b = _child(stack, patch, offsets, a), _child(stack, patch, offsets, b)
        c, d = _child(stack, patch, offsets, c), _child(stack, patch, offsets, d)
        e, f = _child(stack, patch, offsets, e), _child(stack, patch, offsets, f)
        g, h = _child(stack, patch, offsets, g), _child(stack, patch, offsets, h)
        level *= 2
    return a - nodes, b - nodes, c - nodes, d - nodes, e - nodes, f - nodes, g - nodes, h - nodes


@kernel
def find_leaves(
    stack: Bytes, patches: Positions, offsets: Offsets, found: NDArray[np.int32], start: int, stop: int
) -> None:
    """Write the leaves of the patches from `start` to `stop` to `found`, (groups, patches, 8).

    Neighbouring patches go through every group in turn, while their part of the stack is in the cache.
    """
    for first in range(start, stop, _NEIGHBOURS):
        for group in range(len(offsets)):
            group_offsets = offsets[group]
            for index in range(first, min(first + _NEIGHBOURS, stop)):
                for tree, leaf in enumerate(_walk(stack, patches[index], group_offsets)):
                    found[group, index, tree] = leaf


@kernel
def _add_scores(
    stack: Bytes,
    patches: Positions,
    offsets: Offsets,
    leaves: NDArray[np.int8],
    floors: NDArray[np.float32],
    scores: Scores,
) -> None:
    lanes = scores.shape[1]
    alive = np.arange(len(patches))
    count = len(patches)
    for group in range(len(offsets)):
        kept = 0
        for slot in range(count):
            index, best = peek(alive, slot), splat(-np.inf)
            for lane in range(0, lanes, LANES):
                best = maximum(best, load(scores, index * lanes + lane))
            alive[kept] = index
            kept += largest(best) >= floors[group]
        count = kept
        group_offsets, values = offsets[group], leaves[group]
        # A forest is far larger than a core's cache, so the first patches each fetch part of the next group.
        fetchers = min(count, _FETCHERS) if group + 1 < len(offsets) else 0
        for slot in range(count):
            if slot < fetchers:
                _prefetch_next(group_offsets, slot)
                _prefetch_next(values, slot)
            index = peek(alive, slot)
            a, b, c, d, e, f, g, h = _walk(stack, peek(patches, index), group_offsets)
            for lane in range(0, lanes, LANES):
                gain = _pair(values, a, b, lane) + _pair(values, c, d, lane)
                gain = gain + (_pair(values, e, f, lane) + _pair(values, g, h, lane))
                store(scores, index * lanes + lane, load(scores, index * lanes + lane) + gain * LEAF_UNIT)


@inlined
def _prefetch_next(group: NDArray[Any], part: int) -> None:
    """One of _FETCHERS parts of the group that lies after this one."""
    length = group.size // _FETCHERS
    for place in range(part * length, (part + 1) * length, _CACHE_LINE // group.itemsize):
        prefetch(group, group.size + place)


@inlined
def _pair(values: NDArray[np.int8], one: int, other: int, lane: int) -> Any:
    lanes = values.shape[1]
    return to_float(load(values, one * lanes + lane)) + to_float(load(values, other * lanes + lane))
