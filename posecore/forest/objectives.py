"""What boosting minimises: the slopes of each loss, and which samples matter most to it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernels.jit import inlined, kernel
from ..kernels.simd import LANES, at_least, load, maximum, splat, total
from .activation import sigmoid
from .trees import Scores

LOGISTIC, SQUARED = range(2)
UNKNOWN = -1e6
"""The target of a lane that a sample says nothing about."""


@inlined
def slopes(loss: int, scores: Any, targets: Any) -> tuple[Any, Any]:
    """Return a sample's downhill gradient and its curvature, as vectors."""
    known = at_least(targets, UNKNOWN / 2)
    if loss == SQUARED:
        return (targets - scores) * known, known
    chance = sigmoid(scores)
    gradient = (targets - chance) * known
    # A confident mistake has almost no curvature, and would make Newton's step overshoot.
    return gradient, chance * (1 - chance) * known + maximum(gradient, 0 - gradient) * 0.1


@kernel
def importance(loss: int, scores: Scores, targets: Scores) -> NDArray[np.float32]:
    """How much each sample can still teach."""
    sizes = np.empty(len(scores), np.float32)
    lanes = scores.shape[1]
    for sample in range(len(scores)):
        size = splat(0)
        for place in range(sample * lanes, (sample + 1) * lanes, LANES):
            gradient, curvature = slopes(loss, load(scores, place), load(targets, place))
            size = size + maximum(gradient, 0 - gradient) + curvature * 0.5
        sizes[sample] = total(size)
    return sizes


@kernel
def draw_important(
    sizes: NDArray[np.float32], unit: float, phase: float
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """Keep each sample with probability size / unit, and return their indices and weights.

    The weights undo the bias. One evenly spaced draw from `phase` varies less than one for each sample.
    """
    kept, weights = np.empty(len(sizes), np.int64), np.empty(len(sizes), np.float32)
    count = 0
    for sample in range(len(sizes)):
        chance = min(sizes[sample] / unit, 1.0)
        phase += chance
        if phase >= 1:
            phase -= 1
            kept[count], weights[count] = sample, 1 / chance
            count += 1
    return kept[:count], weights[:count]


def mean_loss(loss: int, scores: Scores, targets: Scores, weights: NDArray[np.float32]) -> float:
    known = (targets > UNKNOWN / 2) * weights[:, None]
    if loss == SQUARED:
        return float((np.square(scores - targets) * known).sum() / max(known.sum(), 1e-9))
    return float(
        ((np.logaddexp(0, scores) - targets * scores) * known).sum() / max((targets * known).sum(), 1e-9)
    )
