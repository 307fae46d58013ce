"""How likely each joint is to be right, by all the poses that the structure weighed."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..data.pose import Pose
from ..data.sides import swap_order
from ..estimation.results import Estimate
from ..odds import logit, sigmoid
from ..paper.reading import PaperReading
from ..structure.frame import OUTSIDE
from ..structure.solver import joint_marginals

_TEMPERATURE = 8.0
"""The structure's scores are far sharper than log chances."""
_RIGHT = 0.2
"""In upper bodies."""
_LEAST_CHANCE = 1e-3
_LARGEST_GAP = 0.4
_OWN, _MARGINAL = 0.19, 0.78
"""The weights of a joint's own log odds, and of the marginals near it."""


class _Weights(NamedTuple):
    """From logistic fits on photos that the models had not learnt from (see docs/assistance.md)."""

    constant: float
    hip: float
    """No two people put a hip in the same place, however sharp its map."""
    base_confidence: float = 0.0
    gap_to_base: float = 0.0


_NO_BASE = _Weights(0.6, -1.08)
_ON_NETWORK = _Weights(1.72, -1.08, 0.13, -9.3)
_ON_FOREST = _Weights(0.22, -0.63, 0.49, -4.9)
"""Layers repeat a forest's mistakes, so agreeing with one says less. Fit again for a new bundled model."""


def weighed_confidences(estimate: Estimate, pose: Pose) -> NDArray[np.float64] | None:
    """The chance that each joint of the estimate's `pose` lies within 0.2 upper bodies of its true place.

    The paper's preset and a network alone keep their own: they have no log odds to weigh.
    """
    reading, skeleton, size = estimate.reading, estimate.skeleton, estimate.upper_body
    if reading is None or isinstance(reading, PaperReading) or reading.is_only_guessed:
        return pose.confidences
    problem, guess = reading.problem, reading.guess
    marginals = joint_marginals(
        problem.mixture.edges, problem.unaries, problem.priors, problem.limbs, _TEMPERATURE
    )
    candidates = reading.view.to_photo(problem.places.astype(float))
    apart = np.linalg.norm(candidates - reading.points[:, None], axis=2) / size
    if problem.frame is not None:
        apart[:, OUTSIDE] = np.inf
    near = (marginals * np.exp(-np.square(apart / _RIGHT) / 2)).sum(axis=1)
    weights = _NO_BASE if guess is None else _ON_FOREST if guess.maps else _ON_NETWORK
    log_odds = _OWN * reading.log_odds + _MARGINAL * logit(near, _LEAST_CHANCE) + weights.constant
    log_odds += weights.hip * np.array([name.endswith("hip") for name in skeleton.joints])
    if guess:
        gaps = np.minimum(np.linalg.norm(guess.points - reading.points, axis=1) / size, _LARGEST_GAP)
        log_odds += weights.base_confidence * logit(guess.confidences, _LEAST_CHANCE)
        log_odds += weights.gap_to_base * gaps
    is_turned = reading.from_behind
    return sigmoid(log_odds).astype(np.float64)[swap_order(skeleton, is_turned, is_turned)] * pose.labelled
