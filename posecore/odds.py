"""Chances and their log odds. SciPy has these too, but importing it would slow every start."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def sigmoid(log_odds: ArrayLike) -> NDArray[np.float32]:
    return 1 / (1 + np.exp(-np.clip(np.asarray(log_odds, np.float32), -60, 60)))


def logit(chances: ArrayLike, least: float) -> NDArray[np.floating]:
    """No chance counts as nearer to 0 or 1 than `least`."""
    clipped = np.clip(chances, least, 1 - least)
    return np.log(clipped / (1 - clipped))


def log_sum(values: NDArray[np.float64], axis: int = -1) -> NDArray[np.float64]:
    top = values.max(axis=axis, keepdims=True)
    return np.log(np.exp(values - top).sum(axis=axis)) + top.squeeze(axis)
