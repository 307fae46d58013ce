"""A linear SVM on vectors of bytes, by dual coordinate descent (Hsieh et al. 2008)."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..features.stack import Bytes
from ..kernels.jit import inlined, kernel
from ..kernels.simd import LANES, load, minimum, splat, store, to_float, total
from .hog import Floats

_BIAS_FEATURE = 3.0
_EPOCHS = 24
_SETTLED = 0.25
"""An example this far beyond its margin is looked at only every fourth epoch."""


class Prior(NamedTuple):
    """For each weight. Their number is a multiple of 16."""

    means: Floats
    """What the regulariser pulls it to."""
    scales: Floats
    """How freely it moves from there."""
    ceilings: Floats


class Fit(NamedTuple):
    weights: Floats
    bias: float
    scores: Floats
    """Of the examples."""


def fit_svm(vectors: Bytes, signs: Floats, costs: Floats, prior: Prior, rng: np.random.Generator) -> Fit:
    """It reads as much of each vector as the prior has weights for. costs: of each example's hinge loss."""
    # Descent is slow on vectors that all point the same way.
    centre = vectors[:: 1 + len(vectors) // 500, : len(prior.means)].mean(axis=0).astype(np.float32)
    orders = rng.permuted(np.tile(np.arange(len(vectors)), (_EPOCHS, 1)), axis=1)
    free, scores = prior.means.copy(), np.empty(len(vectors), np.float32)
    bias = _descend(vectors, centre, signs, costs, free, prior.scales**2, prior.ceilings, orders, scores)
    weights = np.minimum(free, prior.ceilings)
    return Fit(weights, bias - float((weights * centre).sum(dtype=float)), scores)


@inlined
def _centred(vectors: Bytes, example: int, centre: Floats, start: int) -> Any:
    return to_float(load(vectors, example * vectors.shape[1] + start)) - load(centre, start)


@inlined
def _score(vectors: Bytes, example: int, centre: Floats, free: Floats, ceilings: Floats) -> float:
    sums = splat(0)
    for start in range(0, len(free), LANES):
        weights = minimum(load(free, start), load(ceilings, start))
        sums = sums + weights * _centred(vectors, example, centre, start)
    return total(sums)


@kernel
def _descend(
    vectors: Bytes,
    centre: Floats,
    signs: Floats,
    costs: Floats,
    free: Floats,
    variances: Floats,
    ceilings: Floats,
    orders: NDArray[np.int64],
    scores: Floats,
) -> float:
    """Moves `free`, the weights before their ceilings, fills `scores` and returns the bias."""
    duals, curvatures, bias = np.zeros(len(vectors)), np.empty(len(vectors)), 0.0
    for example in range(len(vectors)):
        sums = splat(0)
        for start in range(0, len(free), LANES):
            values = _centred(vectors, example, centre, start)
            sums = sums + values * values * load(variances, start)
        curvatures[example] = total(sums) + _BIAS_FEATURE**2
    for epoch in range(len(orders)):
        for example in orders[epoch]:
            if epoch % 4 and duals[example] == 0 and signs[example] * scores[example] > 1 + _SETTLED:
                continue
            scores[example] = _score(vectors, example, centre, free, ceilings) + bias
            wanted = duals[example] + (1 - signs[example] * scores[example]) / curvatures[example]
            dual = min(max(wanted, 0.0), costs[example])
            step, duals[example] = (dual - duals[example]) * signs[example], dual
            if step != 0:
                bias += step * _BIAS_FEATURE**2
                for start in range(0, len(free), LANES):
                    change = _centred(vectors, example, centre, start) * load(variances, start) * step
                    store(free, start, load(free, start) + change)
    for example in range(len(vectors)):
        scores[example] = _score(vectors, example, centre, free, ceilings) + bias
    return bias
