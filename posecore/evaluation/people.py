"""An evaluation of everyone found in the photos."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .metrics import Figures
from .precision import Curve

RECALLS = tuple(range(101))


@dataclass(frozen=True)
class PeopleEvaluation:
    photos: int
    people: int
    """How many labelled people count."""
    figures: Figures
    curves: dict[str, list[Curve]]
    """Of the boxes, and of each labelled part's one or two sticks."""
    learnt_from: int | None
    failures: dict[Path, str]
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        """What `posecore evaluate --people --json` prints."""
        return {
            "photos": self.photos,
            "people": self.people,
            **self.figures,
            "learnt_from": self.learnt_from,
            "notes": self.notes,
            "failures": list(self.failures.values()),
            "recalls": list(RECALLS),
            "precisions": {name: self.precisions(name) for name in self.curves},
        }

    def precisions(self, name: str) -> list[float]:
        """The best precision at each of RECALLS or beyond, in percent. A limb's is the mean of both sides."""
        best = [
            [curve.precision[curve.recall >= recall - 1e-9].max(initial=0) for recall in RECALLS]
            for curve in self.curves[name]
        ]
        return np.mean(best, axis=0).round(1).tolist()
