"""A layer: one boosted forest that gives every grid point a score for each joint."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..features.stack import Bytes, Positions
from ..forest.trees import Forest, Scores
from .rough import RoughLayer

PRIOR = -4.5
"""The log odds of a joint at a grid point, before any tree."""
NEVER = -16.0
"""The score of lanes that hold no joint."""
CARRY = np.float32(0.7)
"""How much of the earlier layer's opinion a layer starts from."""


def starting_scores(points: int, joints: int, lanes: int, earlier: Scores | None) -> Scores:
    scores = np.full((points, lanes), PRIOR, np.float32)
    if earlier is not None:
        scores += CARRY * (earlier.reshape(points, lanes) - PRIOR)
    scores[:, joints:] = NEVER
    return scores


def cascade_floors(groups: int, is_learning: bool = False) -> NDArray[np.float32]:
    """For each group of trees, the score below which a point is given up. Most of a photo goes early.

    A layer that is learning keeps more, or it would never see the joints that it misses.
    """
    floors = np.interp(np.arange(groups), (0, 2, 8, 24), (-4.8, -4.6, -4.0, -4.0 if is_learning else -2.6))
    return floors.astype(np.float32)


@dataclass(frozen=True, eq=False)
class MapLayer:
    forest: Forest
    is_learning: bool = False

    @cached_property
    def floors(self) -> NDArray[np.float32]:
        return cascade_floors(len(self.forest.tests), self.is_learning)

    @cached_property
    def rough(self) -> RoughLayer:
        return RoughLayer(self.forest)

    def add_scores(self, stack: Bytes, patches: Positions, scores: Scores) -> None:
        self.forest.add_scores(stack, patches, scores, self.floors)
