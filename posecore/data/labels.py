"""A set of labelled photos, whatever file it came from."""

from dataclasses import dataclass, field
from pathlib import Path

from .pose import Pose
from .skeleton import Skeleton


@dataclass
class LabelledPhoto:
    path: Path
    poses: list[Pose] = field(default_factory=list)
    split: str | None = None
    """"train", "validation" or "test". Photos tagged with the last two stay out of training."""


@dataclass
class LabelSet:
    skeleton: Skeleton
    photos: list[LabelledPhoto]
    notes: list[str] = field(default_factory=list)
    """What the reader assumed, for the user to see."""
