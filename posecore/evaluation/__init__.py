"""How good estimates are: PCK, PCP, average precision, accuracy curves and the worst photos."""

from .people import PeopleEvaluation
from .report import Evaluation
from .run import evaluate, evaluate_people

__all__ = ["Evaluation", "PeopleEvaluation", "evaluate", "evaluate_people"]
