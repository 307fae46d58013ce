"""Gradient boosting with a vector in each leaf.

Eight trees choose their tests at once, a core each, from the samples that matter most. Their
leaves are then fitted one tree after another, on all samples. Fitting old leaves again on new
samples averages out their noise, which gains more than new trees of the same cost.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..features.stack import Bytes, Positions
from ..kernels.jit import kernel
from ..kernels.simd import LANES, load, peek, store
from ..running.parallel import parallel_map, slices
from ..settings import Boosting
from .grower import SLOPE, Probes, Search, grow_tree
from .objectives import draw_important, importance, mean_loss, slopes
from .trees import GROUP, LEAF_UNIT, TEST_FIELDS, Forest, Offsets, Scores, Tests, find_leaves, lay_out

_NO_TREE = -1
_DAMPING = 1.0
"""Added to a leaf's curvature, so that a few odd samples don't decide it."""
_WALKED_TOGETHER = 8
"""Groups. More would read the stack from memory less often, but each holds 32 bytes for every sample."""
_PARTS = 8
"""Samples are summed in this many runs whatever the number of cores, so the sums round alike."""


@dataclass(frozen=True, eq=False)
class Samples:
    stack: Bytes
    patches: Positions
    scores: Scores
    """What the forest says so far. Boosting updates them."""
    targets: Scores
    weights: NDArray[np.float32]
    loss: int

    def mean_loss(self) -> float:
        """For each unit of target (logistic) or each known target (squared), on part of the samples."""
        part = slice(None, None, 1 + len(self.scores) // 10_000)
        return mean_loss(self.loss, self.scores[part], self.targets[part], self.weights[part])


@kernel
def _gather_slopes(
    loss: int,
    scores: Scores,
    targets: Scores,
    chosen: NDArray[np.int64],
    weights: NDArray[np.float32],
    lane: int,
) -> NDArray[np.float32]:
    gathered = np.empty((len(chosen), SLOPE), np.float32)
    for slot in range(len(chosen)):
        place = chosen[slot] * scores.shape[1] + lane
        gradient, curvature = slopes(loss, load(scores, place), load(targets, place))
        store(gathered, slot * SLOPE, gradient * weights[slot])
        store(gathered, slot * SLOPE + LANES, curvature * weights[slot])
    return gathered


@kernel
def _advance(
    loss: int,
    scores: Scores,
    targets: Scores,
    weights: NDArray[np.float32],
    found: NDArray[np.int32],
    fitted: int,
    unfitted: int,
    values: Scores,
    sums: NDArray[np.float32],
) -> None:
    """In one pass, add the `fitted` tree to the scores, and sum the slopes in the `unfitted` tree's leaves.

    sums: (2, leaves, lanes), gradients and curvatures.
    """
    lanes = scores.shape[1]
    for sample in range(len(scores)):
        for lane in range(0, lanes, LANES):
            place = sample * lanes + lane
            score = load(scores, place)
            if fitted != _NO_TREE:
                score = score + load(values, peek(found, sample * GROUP + fitted) * lanes + lane)
                store(scores, place, score)
            if unfitted != _NO_TREE:
                gradient, curvature = slopes(loss, score, load(targets, place))
                leaf = peek(found, sample * GROUP + unfitted) * lanes + lane
                store(sums, leaf, load(sums, leaf) + gradient * weights[sample])
                store(sums, leaf + values.size, load(sums, leaf + values.size) + curvature * weights[sample])


def _choose_tests(samples: Samples, probes: Probes, settings: Boosting, rng: np.random.Generator) -> Tests:
    parts = slices(len(samples.patches), _PARTS)
    sizes = parallel_map(
        lambda part: importance(samples.loss, samples.scores[part], samples.targets[part]), parts
    )
    weighted = np.concatenate(sizes) * samples.weights
    unit = max(float(weighted.sum(dtype=np.float64)), 1e-9) / min(
        settings.tree_samples, max(len(weighted), 1)
    )
    search = Search(settings.tries, settings.node_samples, _DAMPING)
    tests = np.zeros((1, GROUP << settings.depth, TEST_FIELDS), np.int16)
    rngs, first_block = rng.spawn(GROUP), int(rng.integers(1 << 16))

    def grow(tree: int) -> None:
        chosen, weights = draw_important(weighted, unit, rngs[tree].random())
        weights *= samples.weights[chosen] / np.float32(unit)
        lane = (first_block + tree) * LANES % samples.scores.shape[1]  # Past 16 outputs, trees take turns.
        gathered = _gather_slopes(samples.loss, samples.scores, samples.targets, chosen, weights, lane)
        grow_tree(
            samples.stack, samples.patches[chosen], gathered, probes, search, rngs[tree], tests[0], tree
        )

    parallel_map(grow, range(GROUP))
    return tests


def refit(samples: Samples, groups: Sequence[Forest], rate: float) -> list[Forest]:
    """Move the groups' leaves by `rate` of Newton's step, a tree at a time, and update the scores."""
    stack, patches, refitted = samples.stack, samples.patches, list[Forest]()
    found = np.empty((min(len(groups), _WALKED_TOGETHER), len(patches), GROUP), np.int32)

    def walk(offsets: Offsets, part: slice) -> None:
        find_leaves(stack, patches, offsets, found, part.start, part.stop)

    for first in range(0, len(groups), _WALKED_TOGETHER):
        batch = groups[first : first + _WALKED_TOGETHER]
        offsets = lay_out(Forest.joined(batch).tests, *stack.strides[:2])
        parallel_map(partial(walk, offsets), slices(len(patches), _PARTS))
        refitted += [_refit_group(samples, group, found[index], rate) for index, group in enumerate(batch)]
    return refitted


def _refit_group(samples: Samples, group: Forest, found: NDArray[np.int32], rate: float) -> Forest:
    parts = slices(len(samples.patches), _PARTS)
    leaves = group.leaves[0].copy()
    moves = np.zeros(leaves.shape, np.float32)
    sums = np.zeros((_PARTS, 2, *leaves.shape), np.float32)

    def advance(fitted: int, unfitted: int, index: int) -> None:
        scores, targets, weights = (
            array[parts[index]] for array in (samples.scores, samples.targets, samples.weights)
        )
        _advance(
            samples.loss, scores, targets, weights, found[parts[index]], fitted, unfitted, moves, sums[index]
        )

    for fitted, unfitted in pairwise([_NO_TREE, *range(GROUP), _NO_TREE]):
        parallel_map(partial(advance, fitted, unfitted), range(_PARTS))
        if unfitted != _NO_TREE:
            own = slices(len(leaves), GROUP)[unfitted]
            gradient, curvature = sums[:, :, own].sum(axis=0)
            moved = np.clip(
                leaves[own] + np.round(rate * gradient / (curvature + _DAMPING) / LEAF_UNIT), -127, 127
            )
            moves[own], leaves[own] = (moved - leaves[own]) * LEAF_UNIT, moved
    return Forest(group.tests, leaves[None])


def boost_group(samples: Samples, probes: Probes, settings: Boosting, rng: np.random.Generator) -> Forest:
    """Grow eight more trees, and add them to `samples.scores`."""
    tests = _choose_tests(samples, probes, settings, rng)
    blank = np.zeros((*tests.shape[:2], samples.scores.shape[1]), np.int8)
    return refit(samples, [Forest(tests, blank)], settings.rate)[0]
