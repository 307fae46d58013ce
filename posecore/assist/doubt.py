"""How likely each joint is to be right, by all the poses that the structure weighed."""

import numpy as np
from numpy.typing import NDArray

from ..data.pose import Pose
from ..data.sides import swap_order
from ..odds import logit, sigmoid
from ..paper.reading import PaperReading
from ..results import Estimate
from ..structure.frame import OUTSIDE
from ..structure.solver import joint_marginals

_TEMPERATURE = 8.0
"""The structure's scores are far sharper than log chances."""
_RIGHT = 0.2
"""In upper bodies."""
_LEAST_CHANCE = 1e-3
_OWN, _MARGINAL, _HIP, _CONSTANT = 0.19, 0.78, -1.08, 0.6
"""A logistic fit on photos that the models had not learnt from (see docs/assistance.md)."""
_ON_NETWORK, _ON_FOREST = (1.12, 0.13, -9.3), (-1.0, 0.53, -4.1)
"""A constant, and the weights of the base's confidence and of the gap to its place. Layers repeat a forest's
mistakes, so agreeing with one says little."""
_LARGEST_GAP = 0.4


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
    apart = (
        np.linalg.norm(reading.view.to_photo(problem.places.astype(float)) - reading.points[:, None], axis=2)
        / size
    )
    if problem.frame is not None:
        apart[:, OUTSIDE] = np.inf
    near = (marginals * np.exp(-np.square(apart / _RIGHT) / 2)).sum(axis=1)
    log_odds = _OWN * reading.log_odds + _MARGINAL * logit(near, _LEAST_CHANCE)
    # No two people put a hip in the same place, however sharp its map.
    log_odds += _CONSTANT + _HIP * np.array([name.endswith("hip") for name in skeleton.joints])
    if guess:
        gaps = np.minimum(np.linalg.norm(guess.points - reading.points, axis=1) / size, _LARGEST_GAP)
        constant, confidence, gap = _ON_FOREST if guess.maps else _ON_NETWORK
        log_odds += constant + confidence * logit(guess.confidences, _LEAST_CHANCE) + gap * gaps
    is_turned = reading.from_behind
    return sigmoid(log_odds).astype(np.float64)[swap_order(skeleton, is_turned, is_turned)] * pose.labelled
