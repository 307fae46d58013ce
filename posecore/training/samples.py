"""What each forest learns from: patches of fresh views, with their targets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..bases.guess import base_grid
from ..features.channels import write_channels
from ..features.stack import (
    GRID,
    IMAGE_BANKS,
    Bytes,
    Window,
    allocate,
    banks_with_maps,
    grid_positions,
    lanes_for,
    locate,
)
from ..forest.boosting import Samples
from ..forest.objectives import LOGISTIC, SQUARED, UNKNOWN, draw_important, importance
from ..forest.trees import Forest, Scores
from ..kernels.jit import kernel
from ..layers.limbs import ALONG, LIMB_PRIOR, LimbKinds, empty_patches
from ..layers.map_channels import write_maps
from ..layers.map_layer import MapLayer, cascade_floors
from ..layers.offsets import OFFSET_UNIT
from ..layers.sweep import apply_layers
from ..running.parallel import parallel_map
from ..structure.frame import exits
from ..structure.mixture import Mixture
from ..structure.problem import Problem
from .augment import Example
from .screening import Poses

_JOINT_SPREAD, _LIMB_SPREAD, _OFFSET_RANGE = 2.2, 3.2, 5.5
"""In cells."""
_ALWAYS_KEPT = 0.2
"""The importance from which a grid point is sure to become a sample."""
_PAIRS_AN_EDGE, _LIMBS_A_VIEW = 128, 160
_WRONG_LIMB_ODDS = 0.25
"""Against about 1.25 for a right one: most pairs are wrong."""


@kernel
def _map_targets(poses: Poses, rows: int, columns: int, lanes: int, spread: float) -> Scores:
    """A Gaussian bump on each joint. A joint that the view's own person lacks is unknown everywhere."""
    targets = np.zeros((rows * columns, lanes), np.float32)
    radius = int(3 * spread / GRID) + 1
    for person in range(len(poses) - 1, -1, -1):
        for joint in range(poses.shape[1]):
            x, y = poses[person, joint, 0], poses[person, joint, 1]
            if np.isnan(x):
                if person == 0:
                    for point in range(len(targets)):
                        targets[point, joint] = UNKNOWN
                continue
            top, left = round(y / GRID) - radius, round(x / GRID) - radius
            for row in range(max(top, 0), min(top + 2 * radius + 1, rows)):
                for column in range(max(left, 0), min(left + 2 * radius + 1, columns)):
                    bump = np.exp(-((column * GRID - x) ** 2 + (row * GRID - y) ** 2) / (2 * spread**2))
                    targets[row * columns + column, joint] = max(targets[row * columns + column, joint], bump)
    return targets


@dataclass(frozen=True, eq=False)
class Sampler:
    """Makes a round's samples from its examples, given the `layers` trained so far."""

    edges: NDArray[np.int64]
    skin: Bytes
    layers: Sequence[MapLayer]
    has_base: bool

    @property
    def joints(self) -> int:
        return len(self.edges) + 1

    def _allocate(self, examples: Sequence[Example]) -> tuple[Bytes, list[Window]]:
        banks = banks_with_maps(self.joints) if self.layers or self.has_base else IMAGE_BANKS
        return allocate([example.view.shape for example in examples], banks)

    def _apply(
        self, layers: Sequence[MapLayer | None], example: Example, stack: Bytes, window: Window
    ) -> Scores:
        write_channels(stack, window, example.render(), self.skin)
        base = base_grid(example.guess, example.view, self.joints) if self.has_base else None
        return apply_layers(layers, stack, window, self.joints, base)

    def _sweep(self, example: Example, stack: Bytes, window: Window) -> Scores:
        scores = self._apply(self.layers, example, stack, window)
        write_maps(stack, window, scores)
        return scores

    def for_layer(
        self, examples: Sequence[Example], grown: Forest | None, rng: np.random.Generator
    ) -> Samples:
        """The grid points that the trees so far still get wrong, and a weighted few of the rest."""
        stack, windows = self._allocate(examples)
        layers = [*self.layers, MapLayer(grown, is_learning=True) if grown else None]
        floor = cascade_floors(len(grown.tests) + 1 if grown else 1, is_learning=True)[-1]
        phases = rng.random(len(examples))

        def sample(index: int) -> tuple[NDArray[np.int64], Scores, Scores, NDArray[np.float32]]:
            example, window = examples[index], windows[index]
            scores = self._apply(layers, example, stack, window)
            poses = np.concatenate(
                [example.poses, *(exits(own, self.edges, example.view.shape) for own in example.poses[:1])]
            )
            targets = _map_targets(
                np.ascontiguousarray(poses), *window.grid_shape, scores.shape[1], _JOINT_SPREAD
            )
            sizes = importance(LOGISTIC, scores, targets) * _alive(scores, floor)
            kept, weights = draw_important(sizes, _ALWAYS_KEPT, phases[index])
            return grid_positions(stack, window)[kept], scores[kept], targets[kept], weights

        patches, scores, targets, weights = map(
            np.concatenate, zip(*parallel_map(sample, range(len(examples))), strict=True)
        )
        return Samples(stack, patches, scores, targets, weights, LOGISTIC)

    def for_limbs(
        self, examples: Sequence[Example], grown: Forest | None, rng: np.random.Generator, mixture: Mixture
    ) -> Samples:
        """Pairs of candidates that an estimate would weigh, with how near they are to the labelled limb."""
        kinds, each = LimbKinds.of(mixture.skeleton), _LIMBS_A_VIEW
        patches, centres = empty_patches(len(examples) * each)
        scores = np.full((len(centres), kinds.width), LIMB_PRIOR, np.float32)
        targets, weights = np.full_like(scores, UNKNOWN), np.ones(len(centres), np.float32)
        rngs = rng.spawn(len(examples))

        def sample(index: int) -> None:
            example, own = examples[index], np.arange(index * each, (index + 1) * each)
            stack, (window,) = self._allocate([example])
            problem = Problem(mixture, self._sweep(example, stack, window).reshape(*window.grid_shape, -1))
            pairs = problem.likely_pairs(_PAIRS_AN_EDGE)
            edges, ends = pairs[0], problem.ends(pairs)
            truth = example.poses[0][mixture.edges[edges]]
            nearness = np.exp(-np.square(ends - truth).sum(axis=(1, 2)) / (2 * _LIMB_SPREAD**2))
            odds = np.nan_to_num(nearness + _WRONG_LIMB_ODDS, nan=1e-6)
            chosen = np.argpartition(rngs[index].exponential(size=len(odds)) / odds, min(each, len(odds)) - 1)
            chosen = np.resize(chosen, each)
            kinds.cut_patches(
                stack, window, edges[chosen], ends[chosen], patches[own[0] * ALONG : (own[-1] + 1) * ALONG]
            )
            targets[own, kinds.lanes[edges[chosen]]] = np.nan_to_num(nearness[chosen], nan=UNKNOWN)
            if grown:
                grown.add_scores(patches, centres[own], scores[own[0] : own[-1] + 1])

        parallel_map(sample, range(len(examples)))
        return Samples(patches, centres, scores, targets, weights, LOGISTIC)

    def for_offsets(
        self, examples: Sequence[Example], grown: Forest | None, rng: np.random.Generator
    ) -> Samples:
        """Cells around each joint, with the way from them to every joint close by."""
        stack, windows = self._allocate(examples)
        jitter = rng.normal(0, _JOINT_SPREAD, (len(examples), 8, self.joints, 2))

        def sample(index: int) -> tuple[NDArray[np.int64], Scores, Scores]:
            example, window = examples[index], windows[index]
            self._sweep(example, stack, window)
            cells = np.rint(example.poses[0] + jitter[index]).reshape(-1, 2)
            cells = cells[((cells >= 0) & (cells < (window.columns, window.rows))).all(axis=1)].astype(
                np.int64
            )
            ways = example.poses[0] - cells[:, None]
            targets = np.full((len(cells), lanes_for(2 * self.joints)), UNKNOWN, np.float32)
            is_near = np.linalg.norm(ways, axis=2, keepdims=True) < _OFFSET_RANGE
            targets[:, : 2 * self.joints] = np.where(is_near, ways / OFFSET_UNIT, UNKNOWN).reshape(
                -1, 2 * self.joints
            )
            patches, scores = (
                locate(stack, cells[:, 1] + window.top, cells[:, 0] + window.left),
                np.zeros_like(targets),
            )
            if grown:
                grown.add_scores(stack, patches, scores)
            return patches, scores, targets

        patches, scores, targets = map(
            np.concatenate, zip(*parallel_map(sample, range(len(examples))), strict=True)
        )
        return Samples(stack, patches, scores, targets, np.ones(len(patches), np.float32), SQUARED)


@kernel
def _alive(scores: Scores, floor: float) -> NDArray[np.bool_]:
    alive = np.zeros(len(scores), np.bool_)
    for point in range(len(scores)):
        for score in scores[point]:
            alive[point] |= score >= floor
    return alive
