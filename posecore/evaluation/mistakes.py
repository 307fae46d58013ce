"""The photos that went wrong, and in what way."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import numpy as np

from ..data.pose import Points
from .pairs import Pairs, distances

# In upper bodies.
CORRECT = 0.2
NEAR = 0.5
LOST = 1.0
"""A joint's error counts up to this, so that one stray joint does not outrank a wholly wrong pose."""


class Kind(StrEnum):
    SWAP = "left/right swaps"
    NEAR_MISS = "near misses"
    GROSS_MISS = "gross misses"


@dataclass(frozen=True, eq=False)
class Mistake:
    path: Path
    error: float
    """The mean over the joints, in upper bodies."""
    joint: str | None
    """The worst joint, which decides the kind. None when no person was found."""
    label: Points
    prediction: Points


def find_mistakes(pairs: Pairs) -> dict[Kind, list[Mistake]]:
    """Every photo with a wrong joint, worst first."""
    errors = np.where(pairs.ever_predicted | ~pairs.ever_predicted.any(), pairs.errors, np.nan)
    to_twin = (
        distances(pairs.labels[:, pairs.skeleton.mirror], pairs.predictions) / pairs.upper_bodies[:, None]
    )
    mistakes: dict[Kind, list[Mistake]] = {kind: [] for kind in Kind}
    for photo in np.flatnonzero((errors > CORRECT).any(1)):
        worst = np.nanargmax(errors[photo])
        if to_twin[photo, worst] <= CORRECT:
            kind = Kind.SWAP
        else:
            kind = Kind.NEAR_MISS if errors[photo, worst] <= NEAR else Kind.GROSS_MISS
        label, prediction = pairs.labels[photo], pairs.predictions[photo]
        joint = None if np.isnan(prediction).all() else pairs.skeleton.joints[worst]
        error = float(np.nanmean(np.minimum(errors[photo], LOST)))
        mistakes[kind].append(Mistake(pairs.paths[photo], error, joint, label, prediction))
    return {kind: sorted(found, key=lambda mistake: -mistake.error) for kind, found in mistakes.items()}
