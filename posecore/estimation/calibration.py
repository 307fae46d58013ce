"""From the structure's raw scores to the confidences that users see.

The constants are logistic fits on photos that the models had not learnt from (see docs/method.md).
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..layers.map_layer import PRIOR
from ..odds import sigmoid

_SCORE_SLOPE = 2.0
_PRESENCE_WEIGHTS = (0.25, 2.0, -0.3)
"""Of the pose's score, of its joints' mean log odds, and the constant."""
_JOINT_WEIGHTS = (0.55, 0.18, 2.0)
"""Of the joint's log odds, of the pose's score, and the constant."""


def presence(score: float, log_odds: NDArray[np.float32]) -> float:
    """From the structure's score, and the log odds of the joints in view, which clutter can hardly fake."""
    own, joints, constant = _PRESENCE_WEIGHTS
    return own * score + joints * float(log_odds.mean() if len(log_odds) else PRIOR) + constant


def pose_score(score: float, even_score: float) -> float:
    """The chance that the pose is a person's, if photos with and without one are equally likely."""
    return float(sigmoid(_SCORE_SLOPE * (score - even_score)))


def even_score_above(backgrounds: Sequence[float]) -> float:
    """The raw score that few photos of nobody reach. The margin is because the model has seen these."""
    return float(np.quantile(backgrounds, 0.95)) + 0.3


def joint_confidences(log_odds: NDArray[np.float32], score: float) -> NDArray[np.float64]:
    """The chance that each joint lies within 0.2 of an upper body of its true place."""
    own, whole, constant = _JOINT_WEIGHTS
    return sigmoid(own * log_odds + whole * score + constant).astype(np.float64)
