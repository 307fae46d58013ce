"""Offset regressors: from a cell near a joint to the joint itself."""

from dataclasses import dataclass

import numpy as np

from ..features.stack import Bytes, Window, locate
from ..features.views import Coordinates
from ..forest.trees import Forest

OFFSET_UNIT = 2.0
"""Cells to a unit of the forest's output. Joint j has the lanes 2j and 2j + 1."""
_VOTERS = np.array([(column, row) for row in (-1, 0, 1) for column in (-1, 0, 1)])


@dataclass(frozen=True, eq=False)
class OffsetRegressor:
    forest: Forest

    def refine(self, stack: Bytes, window: Window, joints: Coordinates) -> Coordinates:
        """Move each joint, in cells of the window, to the mean vote of the cells around it."""
        last = (window.columns - 1, window.rows - 1)
        voters = np.minimum(np.maximum(np.rint(joints).astype(np.int64)[:, None] + _VOTERS, 0), last)
        patches = locate(stack, voters[..., 1] + window.top, voters[..., 0] + window.left).ravel()
        scores = np.zeros((len(patches), self.forest.leaves.shape[2]), np.float32)
        self.forest.add_scores(stack, patches, scores)
        own = np.arange(len(joints))
        votes = scores.reshape(len(joints), len(_VOTERS), -1, 2)[own, :, own]
        return (voters + votes * OFFSET_UNIT).mean(axis=1)
