"""How good estimates are: PCK, PCP, accuracy curves and the worst photos."""

from .report import Evaluation
from .run import evaluate

__all__ = ["Evaluation", "evaluate"]
