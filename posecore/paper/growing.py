"""The task that grows eight bagged trees for one joint. It needs no file, so any machine can run it."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..features.stack import CELL, FILTERED, FINE, PADDING, Bytes, Positions, allocate, locate
from ..forest.grower import (
    ENTROPY,
    IS_POSITIVE,
    IS_SAMPLE,
    OFFSET_X,
    OFFSET_Y,
    SLOPE,
    Probes,
    Search,
    grow_tree,
)
from ..forest.trees import GROUP, TEST_FIELDS, Forest
from ..kernels.simd import LANES
from ..settings import UNARIES, PaperSettings
from .forests import CERTAIN, INPUTS, TEMPLATES, VOTES, banks_for, leaf_lanes
from .voting import write_input, write_paper_channels

_NEAREST_NEGATIVE = 0.2
"""Upper bodies from the joint."""
_HARD_SPREAD = 0.5
"""Upper bodies. The standard deviation of layer 1's hard negatives around their joint."""
_SINGLES = 0.4
"""Of a later layer's tries, those that threshold one value: a potential means something by itself."""
_LEAF_SAMPLES = 2
"""Leaves are filled from a new draw of patches, this many times as large as a tree's."""
_stacking = threading.Lock()


@dataclass(frozen=True, eq=False)
class Lesson:
    """The views that a group of trees learns from, for every joint."""

    settings: PaperSettings
    skin: Bytes
    pixels: Sequence[Bytes]
    poses: Sequence[NDArray[np.float64]]
    """For each view, (people, joints, 2) in cells, its own person first."""
    maps: Sequence[Sequence[Bytes]]
    """For each view, the earlier layers' maps."""

    @cached_property
    def stacked(self) -> tuple[Bytes, Positions, NDArray[np.int64]]:
        """The channels, each view's first cell in them, and its columns and rows."""
        shapes = [(view.shape[0] // CELL, view.shape[1] // CELL) for view in self.pixels]
        stack, windows = allocate(shapes, banks_for(self.poses[0].shape[1], max(len(self.maps[0]), 1)))
        for window, pixels, inputs in zip(windows, self.pixels, self.maps, strict=True):
            write_paper_channels(stack, window, pixels, self.skin)
            for index, maps in enumerate(inputs):
                write_input(stack, window, index, maps)
        tops, lefts = np.array([(window.top, window.left) for window in windows]).T
        return stack, locate(stack, tops, lefts), np.array(shapes)[:, ::-1]


class Batch(NamedTuple):
    unary: str
    joint: int
    group: int
    seed: int


class Grown(NamedTuple):
    trees: Forest
    loss: float
    """The mean squared error of the leaves' chances."""


class _Patches(NamedTuple):
    places: Positions
    """Positives first."""
    offsets: NDArray[np.float64]
    """(positives, 2): the cells from each to its joint."""


def hard_cells(lesson: Lesson, joint: int, count: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """(views, count, 2): cells by the square of the last layer's potential, or without one near the joint."""

    def draw(poses: NDArray[np.float64], inputs: Sequence[Bytes]) -> NDArray[np.int64]:
        if not inputs:
            spread = _HARD_SPREAD * lesson.settings.upper_body / CELL
            return np.rint(rng.normal(np.nan_to_num(poses[0, joint]), spread, (count, 2))).astype(np.int64)
        roots = inputs[-1][joint]
        running = np.cumsum(np.square(np.square(roots, dtype=np.float64)))
        rows, columns = np.divmod(np.searchsorted(running, rng.random(count) * running[-1]), roots.shape[1])
        return np.column_stack([columns, rows])

    return np.array(list(map(draw, lesson.poses, lesson.maps)))


def _draw_patches(
    lesson: Lesson, batch: Batch, hard: NDArray[np.int64], times: int, rng: np.random.Generator
) -> _Patches:
    """Positives from a Gaussian around the joint, where it is labelled. Negatives from anywhere else,
    and from among the `hard` cells."""
    settings, (stack, corners, sizes) = lesson.settings, lesson.stacked
    unit = settings.upper_body / CELL
    joints = np.array([poses[0, batch.joint] for poses in lesson.poses])
    views = np.flatnonzero(~np.isnan(joints[:, 0]))
    joints, corners, sizes = joints[views, None], corners[views, None], sizes[views, None]
    spread = unit * (settings.template_spread if batch.unary == TEMPLATES else settings.regressor_spread)

    near = np.rint(joints + rng.normal(0, spread, (len(views), times * settings.positives, 2))).astype(
        np.int64
    )
    anywhere = (rng.random((len(views), times * settings.negatives, 2)) * sizes).astype(np.int64)
    picks = rng.permutation(hard.shape[1])[: times * settings.hard_negatives]
    far = np.concatenate([anywhere, hard[views[:, None], picks]], axis=1)
    is_inside, is_far = (((cells >= 0) & (cells < sizes)).all(axis=2) for cells in (near, far))
    is_far &= np.square(far - joints).sum(axis=2) >= (_NEAREST_NEGATIVE * unit) ** 2
    for row, view in enumerate(views.tolist()):
        for other in lesson.poses[view][1:, batch.joint]:
            is_far[row] &= ~(np.square(far[row] - other).sum(axis=1) < (_NEAREST_NEGATIVE * unit) ** 2)
    places = [
        (corners + locate(stack, cells[..., 1], cells[..., 0]))[kept]
        for cells, kept in ((near, is_inside), (far, is_far))
    ]
    return _Patches(np.concatenate(places), (joints - near)[is_inside])


def _probes(lesson: Lesson, unary: str) -> Probes:
    """Differences within the patch (equation 7), with every channel as likely as any other."""
    settings, joints, inputs = lesson.settings, lesson.poses[0].shape[1], len(INPUTS[unary])
    channels = np.zeros(banks_for(joints, inputs))
    channels[FILTERED], channels[FINE] = LANES, 1
    channels[FINE + 1 :] = [min(LANES, joints - first) for first in range(0, joints, LANES)] * inputs
    reach = np.full((len(channels), 2), round(settings.patch_size * settings.upper_body / CELL / 2), np.int64)
    reach[FINE + 1 :] *= 2  # So that a joint's patch holds its neighbours' peaks.
    return Probes(channels / channels.sum(), np.minimum(reach, PADDING), 0.3, _SINGLES if inputs else 0.0)


def _slopes(patches: _Patches) -> NDArray[np.float32]:
    slopes, positives = np.zeros((len(patches.places), SLOPE), np.float32), len(patches.offsets)
    slopes[:, IS_SAMPLE] = slopes[:positives, IS_POSITIVE] = 1
    slopes[:positives, [OFFSET_X, OFFSET_Y]] = patches.offsets / np.abs(patches.offsets).max(initial=1)
    return slopes


def _fill_leaves(forest: Forest, stack: Bytes, patches: _Patches, rng: np.random.Generator) -> float:
    """Write each leaf's chance and a sample of its offsets, and return the loss."""
    leaves, found = forest.leaves[0], forest.leaves_reached(stack, patches.places, 0)
    hits = found[: len(patches.offsets)]
    positives, samples = (np.bincount(part.ravel(), minlength=len(leaves)) for part in (hits, found))
    chances = positives / np.maximum(samples, 1)
    leaves[:, 0] = np.rint(chances * CERTAIN)
    if leaves.shape[1] > 1:
        by_leaf, filled = np.argsort(hits.ravel(), kind="stable") // GROUP, np.flatnonzero(positives)
        ranks = (np.arange(VOTES) + rng.random((len(filled), 1))) / VOTES * positives[filled, None]
        drawn = by_leaf[(np.cumsum(positives) - positives)[filled, None] + ranks.astype(np.int64)]
        leaves[filled, 1:] = np.rint(patches.offsets[drawn]).reshape(len(filled), 2 * VOTES)
    return float((samples * chances * (1 - chances)).sum() / max(found.size, 1))


def grow_batch(lesson: Lesson, batch: Batch) -> Grown:
    with _stacking:
        stack = lesson.stacked[0]
    settings, probes = lesson.settings, _probes(lesson, batch.unary)
    rng = np.random.default_rng([batch.seed, UNARIES.index(batch.unary), batch.joint, batch.group])
    share = 0.0 if batch.unary == TEMPLATES else float(settings.variance_share)
    search = Search(settings.tries, settings.node_samples, 0.0, ENTROPY, share, settings.smallest_leaf)
    tests = np.zeros((1, GROUP << settings.depth, TEST_FIELDS), np.int16)
    hard = hard_cells(lesson, batch.joint, GROUP * settings.hard_negatives, rng)
    for tree in range(GROUP):
        patches = _draw_patches(lesson, batch, hard, 1, rng)
        grow_tree(stack, patches.places, _slopes(patches), probes, search, rng, tests[0], tree)
    forest = Forest(tests, np.zeros((*tests.shape[:2], leaf_lanes(batch.unary)), np.int8))
    loss = _fill_leaves(forest, stack, _draw_patches(lesson, batch, hard, _LEAF_SAMPLES, rng), rng)
    return Grown(Forest(tests, forest.leaves), loss)  # Without the tests as laid out for this stack.
