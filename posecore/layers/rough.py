"""Layer 1 for the search: two groups of trees see every point, and later ones ever fewer of the best."""

from itertools import pairwise

import cv2
import numpy as np

from ..features.stack import Bytes, Positions
from ..forest.trees import Forest, Scores

_STAGE_ENDS = (0, 2, 4, 8, 24)
"""In groups of trees."""
_SHARES = (1.0, 0.2, 0.07, 0.025)
"""Of the points, for each stage. A fixed score won't do, since clutter's differs from model to model."""
_A_PERSON = 1500
"""Points. A view with few more than a person's keeps a larger share."""
_DROPPED = 0.8
"""What a point loses with its place on the list, as the later trees would mostly have lowered it."""


class RoughLayer:
    """Enough to tell where a person is."""

    def __init__(self, forest: Forest) -> None:
        parts = [slice(*ends) for ends in pairwise(_STAGE_ENDS) if ends[0] < len(forest.tests)]
        self._stages = [Forest(forest.tests[part], forest.leaves[part]) for part in parts]

    def add_scores(self, stack: Bytes, patches: Positions, scores: Scores) -> None:
        _add_scores(self._stages, [_listed(len(patches), share) for share in _SHARES], stack, patches, scores)


def _listed(points: int, share: float) -> int:
    return int(max(share * points, _A_PERSON * share**0.5))


def _add_scores(
    stages: list[Forest], counts: list[int], stack: Bytes, patches: Positions, scores: Scores
) -> None:
    """The first stage on all patches, and the others on the best of them."""
    stages[0].add_scores(stack, patches, scores)
    if len(stages) > 1:
        count = min(counts[1], len(patches))
        kept = np.sort(np.argpartition(cv2.reduce(scores, 1, cv2.REDUCE_MAX).ravel(), -count)[-count:])
        best = scores.take(kept, axis=0)
        _add_scores(stages[1:], counts[1:], stack, patches[kept], best)
        scores -= _DROPPED
        scores[kept] = best
