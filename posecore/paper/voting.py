"""From a view to the unary potentials of equations 9, 11 and 13."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from ..features.channels import PAPER_CHANNELS, write_channels
from ..features.stack import CELL, FINE, IMAGE_BANKS, PADDING, Bytes, Window, allocate, locate
from ..forest.trees import GROUP, Forest
from ..kernels.jit import kernel
from ..kernels.simd import LANES
from ..running.parallel import parallel_map
from .forests import CERTAIN, INPUTS, Forests, banks_for

Potentials = NDArray[np.float32]
"""(joints, rows, columns), a value for each cell."""
_SMOOTHING = 2.4
"""In cells. Votes are samples of a leaf's offsets, and this is their kernel."""
_IS_PAPERS = np.isin(np.arange(IMAGE_BANKS * LANES), PAPER_CHANNELS).reshape(-1, 1, LANES)


def _cells(stack: Bytes, window: Window) -> Bytes:
    return stack[window.top : window.top + window.rows, :, window.left : window.left + window.columns]


def write_paper_channels(stack: Bytes, window: Window, pixels: Bytes, skin: Bytes) -> None:
    """The paper's 17, and zeros in the other image channels."""
    write_channels(stack, window, pixels, skin)
    _cells(stack, window)[:, FINE:IMAGE_BANKS] *= _IS_PAPERS[FINE:]


def as_bytes(potentials: Potentials) -> Bytes:
    """By their roots, since the grower's thresholds are fixed and most potentials are small."""
    return (np.sqrt(np.clip(potentials, 0, 1)) * 255).astype(np.uint8)


def write_input(stack: Bytes, window: Window, index: int, maps: Bytes) -> None:
    """Make `maps`, (joints, rows, columns), the channels of a forest's input number `index`."""
    for block, first in enumerate(range(0, len(maps), LANES), banks_for(len(maps), index)):
        part = maps[first : first + LANES]
        _cells(stack, window)[:, block, :, : len(part)] = np.moveaxis(part, 0, 2)


@kernel
def _cast(
    found: NDArray[np.int32], cells: NDArray[np.int64], leaves: NDArray[np.int8], plane: NDArray[np.float32]
) -> None:
    """Add one group's votes to `plane`. A leaf without offsets votes for the patch's own cell."""
    votes = leaves.shape[1] // 2
    for patch in range(len(found)):
        for tree in range(GROUP):
            leaf = found[patch, tree]
            chance = np.float32(leaves[leaf, 0])
            if chance <= 0:
                continue
            if not votes:
                plane[cells[patch, 1], cells[patch, 0]] += chance
            for vote in range(votes):
                x, y = (
                    cells[patch, 0] + leaves[leaf, 1 + 2 * vote],
                    cells[patch, 1] + leaves[leaf, 2 + 2 * vote],
                )
                if 0 <= x < plane.shape[1] and 0 <= y < plane.shape[0]:
                    plane[y, x] += chance


class Ballot:
    """The patches of one view, and what each unary makes of them. Maps are computed once."""

    def __init__(self, forests: Forests, pixels: Bytes, skin: Bytes) -> None:
        self._forests = forests
        rows, columns = pixels.shape[0] // CELL, pixels.shape[1] // CELL
        joints, inputs = len(forests.by_unary[forests.unary]), len(INPUTS[forests.unaries[-1]])
        # Few widths of stack, since these large forests are laid out again for each.
        width = max(128, 1 << (columns + PADDING - 1).bit_length()) - PADDING
        self._stack, (wide,) = allocate([(rows, width)], banks_for(joints, max(inputs, 1)))
        self._window = window = replace(wide, columns=columns)
        write_paper_channels(self._stack, window, pixels, skin)
        ys, xs = np.mgrid[: rows : forests.stride, : columns : forests.stride].reshape(2, -1)
        self._cells = np.column_stack([xs, ys])
        self._patches = locate(self._stack, ys + window.top, xs + window.left)
        self._potentials: dict[str, Potentials] = {}

    def potentials(self, unary: str) -> Potentials:
        if unary not in self._potentials:
            for index, earlier in enumerate(INPUTS[unary]):
                write_input(self._stack, self._window, index, as_bytes(self.potentials(earlier)))
            self._potentials[unary] = np.array(parallel_map(self._plane, self._forests.by_unary[unary]))
        return self._potentials[unary]

    def _plane(self, forest: Forest) -> NDArray[np.float32]:
        plane, stride = np.zeros((self._window.rows, self._window.columns), np.float32), self._forests.stride
        for group, leaves in enumerate(forest.leaves):
            _cast(forest.leaves_reached(self._stack, self._patches, group), self._cells, leaves, plane)
        plane *= stride**2 / (CERTAIN * GROUP * len(forest.leaves) * max(forest.leaves.shape[2] // 2, 1))
        return np.asarray(cv2.GaussianBlur(plane, (0, 0), max(_SMOOTHING, 0.6 * stride)), np.float32)

    def votes(
        self, unary: str, joint: int
    ) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
        """For each patch: its cell, the mean of the cells that it votes for, and its trees' mean chance."""
        self.potentials(unary)
        forest = self._forests.by_unary[unary][joint]
        reached = partial(forest.leaves_reached, self._stack, self._patches)
        leaves = np.concatenate([own[reached(group)] for group, own in enumerate(forest.leaves)], axis=1)
        chances = np.maximum(leaves[..., 0], 0) / CERTAIN
        votes = leaves.shape[2] // 2
        offsets = leaves[..., 1:].reshape(*chances.shape, votes, 2).sum(axis=2) / max(votes, 1)
        moves = (offsets * chances[..., None]).sum(axis=1) / np.maximum(chances.sum(axis=1), 1e-9)[:, None]
        return self._cells.astype(np.float64), self._cells + moves, chances.mean(axis=1)


def input_maps(shared: tuple[Forests, Bytes, str], views: Sequence[Bytes]) -> list[list[Bytes]]:
    """A task. For each view's pixels, the maps that a unary reads. shared: forests, skin table, unary."""
    forests, skin, unary = shared
    ballots = (Ballot(forests, pixels, skin) for pixels in views)
    return [[as_bytes(ballot.potentials(earlier)) for earlier in INPUTS[unary]] for ballot in ballots]
