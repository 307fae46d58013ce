"""Limb scores: whether two candidate joints are the ends of one real limb.

A grid laid along the limb is copied into a tiny stack, which trees read like any other. The copy is
in the limb's own frame: gradient bins turn with it, right limbs are mirrored to look like left ones,
and colour likenesses are ordered by role (this end, that end, its twin) rather than by joint. The
confidence maps are left out: the structure already counts them.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..data.skeleton import Skeleton
from ..features.channels import BINS, FIRST_BIN
from ..features.stack import IMAGE_BANKS, PADDING, Bytes, Positions, Window, lanes_for
from ..forest.trees import Forest
from ..kernels.jit import inlined, kernel
from ..kernels.simd import LANES, load, peek, poke, shuffler, store
from .map_channels import LIKENESS, map_channel

ALONG, ACROSS = 9, 5
PATCH_BANKS = IMAGE_BANKS + 1
ROLES = 5
LIMB_PRIOR = -2.0
_LENGTH, _RIGHTWARDS, _DOWNWARDS, _KIND = range(ROLES, ROLES + 4)
_SPACING = 2.0
"""Cells between the grid's columns."""


_BIN = np.arange(LANES) - FIRST_BIN
_IS_BIN = (_BIN >= 0) & (_BIN < BINS)
# To turn the bins is to read them `turn` lanes on, or, where that wraps, BINS fewer than that.
_TURN_MASKS = 255 * np.array(
    [(~_IS_BIN, _IS_BIN & (_BIN + turn < BINS), _IS_BIN & (_BIN + turn >= BINS)) for turn in range(BINS)],
    np.uint8,
)
_mirror_bins = shuffler(np.where(_IS_BIN, FIRST_BIN + -_BIN % BINS, np.arange(LANES)).tolist())


@inlined
def _in_limb_frame(stack: Bytes, place: int, turn: int, is_mirrored: int) -> Any:
    """A bank of one cell, with its gradient bins as seen from a limb that points along bin `turn`."""
    masks = 3 * turn * LANES
    bank = load(stack, place) & load(_TURN_MASKS, masks)
    bank = bank + (load(stack, place + turn) & load(_TURN_MASKS, masks + LANES))
    bank = bank + (load(stack, place + turn - BINS) & load(_TURN_MASKS, masks + 2 * LANES))
    return _mirror_bins(bank) if is_mirrored else bank


@dataclass(frozen=True, eq=False)
class LimbKinds:
    """For each edge of a skeleton, how its patches are made."""

    lanes: NDArray[np.int64]
    """The forest's lane. Twin limbs share one."""
    mirrored: NDArray[np.int64]
    roles: NDArray[np.int64]
    """(edges, ROLES): the channel that plays each role."""

    @classmethod
    def of(cls, skeleton: Skeleton) -> "LimbKinds":
        twin = skeleton.mirror
        is_right = [
            twin[child] != child and "right" in skeleton.joints[child].split("_")
            for _, child in skeleton.edges
        ]
        kinds = [
            twin[child] if right else child
            for (_, child), right in zip(skeleton.edges, is_right, strict=True)
        ]
        roles = []
        for parent, child in skeleton.edges:
            before = parent if parent == skeleton.root else skeleton.parents[parent]
            roles.append(
                [
                    map_channel(LIKENESS, joint)
                    for joint in (parent, child, twin[child], before, skeleton.root)
                ]
            )
        return cls(np.unique(kinds, return_inverse=True)[1], np.array(is_right, np.int64), np.array(roles))

    @property
    def width(self) -> int:
        return lanes_for(int(self.lanes.max()) + 1)

    def cut_patches(
        self,
        stack: Bytes,
        window: Window,
        edges: NDArray[np.int64],
        ends: NDArray[np.float32],
        patches: Bytes,
    ) -> None:
        """Fill `empty_patches` for limbs whose `ends`, (limbs, 2, 2), are cells of the window."""
        _cut(
            stack,
            window.top,
            window.left,
            window.rows,
            window.columns,
            edges,
            ends,
            self.lanes,
            self.mirrored,
            self.roles,
            patches,
        )


def empty_patches(count: int) -> tuple[Bytes, Positions]:
    """A stack for `count` limbs, ALONG rows each, and their centres in it."""
    patches = np.empty((count * ALONG, PATCH_BANKS, ACROSS, LANES), np.uint8)
    rows = np.arange(count) * ALONG + ALONG // 2
    return patches, (rows * PATCH_BANKS * ACROSS + ACROSS // 2) * LANES


@kernel
def _cut(
    stack: Bytes,
    top: int,
    left: int,
    rows: int,
    columns: int,
    edges: NDArray[np.int64],
    ends: NDArray[np.float32],
    lanes: NDArray[np.int64],
    mirrored: NDArray[np.int64],
    roles: NDArray[np.int64],
    patches: Bytes,
) -> None:
    bank = stack.strides[1]
    role_offsets, shape = np.empty(ROLES, np.int64), np.zeros(LANES, np.uint8)
    for limb in range(len(edges)):
        edge = edges[limb]
        for role in range(ROLES):
            role_offsets[role] = roles[edge, role] // LANES * bank + roles[edge, role] % LANES
        x, y = ends[limb, 0, 0], ends[limb, 0, 1]
        dx, dy = ends[limb, 1, 0] - x, ends[limb, 1, 1] - y + 1e-3  # Never of length 0.
        length, side = np.hypot(dx, dy), 1 - 2 * mirrored[edge]
        turn, is_mirrored = round(np.arctan2(dy, dx) / np.pi * BINS) % BINS, mirrored[edge]
        across_x, across_y = -dy / length * side * _SPACING, dx / length * side * _SPACING
        shape[_LENGTH], shape[_KIND] = min(length * 8, 255), lanes[edge] % 12 * 20 + 4
        shape[_RIGHTWARDS], shape[_DOWNWARDS] = 128 + 127 * side * dx / length, 128 + 127 * dy / length
        geometry = load(shape, 0)
        # The outer rows lie beyond the ends, where a hand or a foot shows that the limb stops.
        beyond = min(3.0 / length, 3.0)
        for along in range(ALONG):
            share = -beyond if along == 0 else 1 + beyond if along == ALONG - 1 else (along - 1) / (ALONG - 3)
            for across in range(ACROSS):
                column = int(np.floor(x + dx * share + across_x * (across - ACROSS // 2) + 0.5))
                row = int(np.floor(y + dy * share + across_y * (across - ACROSS // 2) + 0.5))
                row, column = min(max(row, -PADDING), rows), min(max(column, -PADDING), columns)
                source = (top + row) * stack.strides[0] + (left + column) * LANES
                target = ((limb * ALONG + along) * PATCH_BANKS * ACROSS + across) * LANES
                for image_bank in range(IMAGE_BANKS):
                    store(
                        patches,
                        target + image_bank * ACROSS * LANES,
                        _in_limb_frame(stack, source + image_bank * bank, turn, is_mirrored),
                    )
                target += IMAGE_BANKS * ACROSS * LANES
                store(patches, target, geometry)
                for role in range(ROLES):
                    poke(patches, target + role, peek(stack, source + peek(role_offsets, role)))


@dataclass(frozen=True, eq=False)
class LimbScorer:
    skeleton: Skeleton
    forest: Forest

    @cached_property
    def kinds(self) -> LimbKinds:
        return LimbKinds.of(self.skeleton)

    def score(
        self, stack: Bytes, window: Window, edges: NDArray[np.int64], ends: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        """The log odds that each pair of ends is that edge's limb."""
        patches, centres = empty_patches(len(edges))
        self.kinds.cut_patches(stack, window, edges, ends, patches)
        scores = np.full((len(edges), self.forest.leaves.shape[2]), LIMB_PRIOR, np.float32)
        self.forest.add_scores(patches, centres, scores)
        return scores[np.arange(len(edges)), self.kinds.lanes[edges]]
