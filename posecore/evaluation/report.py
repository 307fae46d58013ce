"""What an evaluation found."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..data.skeleton import Skeleton
from .metrics import CURVE_THRESHOLDS, Figures
from .mistakes import Kind, Mistake

WORST_SHOWN = 12
WHOLE_MODEL = "whole model"
HEADLINES = {"pck@0.1": "PCK@0.1", "pck@0.2": "PCK@0.2", "pcp_limbs": "Strict PCP, limbs"}
"""The figures by which stages are compared."""


@dataclass(frozen=True)
class Stage:
    """The scores of the poses that part of a model gives."""

    figures: Figures
    curves: dict[str, list[float]]


@dataclass(frozen=True)
class Evaluation:
    skeleton: Skeleton
    photos: int
    """How many were scored."""
    skipped: int
    """How many were not, for want of a labelled torso."""
    figures: Figures
    curves: dict[str, list[float]]
    """PCK at each of CURVE_THRESHOLDS."""
    stages: dict[str, Stage]
    """Each layer without and with the structure, then the whole model. Empty for a file of predictions."""
    mistakes: dict[Kind, list[Mistake]]
    learnt_from: int | None
    """How many of the scored photos the model learnt from. None when a file of predictions was scored."""
    failures: dict[Path, str]
    """Photos that could not be read. They count as wrong."""
    notes: list[str]
    """What a reader of the figures should know."""

    def to_dict(self) -> dict[str, Any]:
        """What `posecore evaluate --json` prints."""
        mistakes = {
            kind.name.lower(): {
                "photos": len(found),
                "worst": [
                    {"photo": str(mistake.path), "error": round(mistake.error, 3), "joint": mistake.joint}
                    for mistake in found[:WORST_SHOWN]
                ],
            }
            for kind, found in self.mistakes.items()
        }
        return {
            "photos": self.photos,
            "skipped": self.skipped,
            **self.figures,
            "learnt_from": self.learnt_from,
            "notes": self.notes,
            "failures": list(self.failures.values()),
            "stages": {name: stage.figures for name, stage in self.stages.items()},
            "mistakes": mistakes,
            "thresholds": list(CURVE_THRESHOLDS),
            "curves": self.curves,
        }
