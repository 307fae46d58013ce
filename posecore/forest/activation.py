"""From boosted scores to probabilities, inside kernels."""

from typing import Any

from ..kernels.jit import inlined
from ..kernels.simd import maximum, minimum


@inlined
def sigmoid(scores: Any) -> Any:
    """The logistic function of a vector, to within 0.001, by exp(x) = (1 + x / n)^n."""
    power = 1 - minimum(maximum(scores, -16), 16) / 1024
    for _ in range(10):
        power = power * power
    return 1 / (1 + power)
