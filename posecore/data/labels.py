"""A set of labelled photos, whatever file it came from."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

import numpy as np

from ..errors import PoseError
from .pose import Pose, as_box
from .skeleton import Skeleton

SPLITS = ("train", "validation", "test")
HELD_OUT = ("validation", "test")
_SPLIT_NAMES = {split: split for split in SPLITS} | dict.fromkeys(("val", "valid"), "validation")


class Status(StrEnum):
    UNLABELLED = "unlabelled"
    SUGGESTED = "suggested"
    PARTLY_LABELLED = "partly labelled"
    DONE = "done"
    SKIPPED = "skipped"


@dataclass
class LabelledPhoto:
    path: Path
    poses: list[Pose] = field(default_factory=list)
    split: str | None = None
    """"train", "validation" or "test". Photos tagged with the last two stay out of training."""
    nobody: bool = False
    """Someone has stated that the photo shows no person."""
    skipped: bool = False
    """Set aside: a store leaves the photo out of training and exports."""
    size: tuple[int, int] | None = None
    """Width and height, if the label file gave them."""
    in_fractions: bool = False
    """Coordinates are fractions of a photo whose size is unknown, as in YOLO labels without their photo."""
    synthetic_from: str | None = None
    """For a synthetic photo, the content hash of the photo that it was made from."""

    @property
    def accepted(self) -> list[Pose]:
        """The poses that are labels, not suggestions."""
        return [pose for pose in self.poses if not pose.suggested]

    @property
    def status(self) -> Status:
        if self.skipped:
            return Status.SKIPPED
        if any(pose.suggested for pose in self.poses):
            return Status.SUGGESTED
        if self.poses:
            return Status.DONE if all(pose.complete for pose in self.poses) else Status.PARTLY_LABELLED
        return Status.DONE if self.nobody else Status.UNLABELLED

    @property
    def sides_assumed(self) -> bool:
        return any(pose.sides_assumed for pose in self.accepted)

    def in_pixels(self, size: tuple[int, int]) -> "LabelledPhoto":
        """Turn fractions into pixels of a photo of this size."""
        poses = [
            replace(pose, points=pose.points * size, box=pose.box and as_box(np.multiply(pose.box, size * 2)))
            for pose in self.poses
        ]
        return replace(self, poses=poses, size=size, in_fractions=False)


@dataclass
class LabelSet:
    skeleton: Skeleton
    photos: list[LabelledPhoto]
    notes: list[str] = field(default_factory=list)
    """What the reader assumed, for the user to see."""
    sources: list[Path] = field(default_factory=list)
    """The files that the labels came from, which no export may overwrite."""


def require_pixels(photos: Iterable[LabelledPhoto]) -> None:
    if photo := next((photo for photo in photos if photo.in_fractions), None):
        raise PoseError(
            f"{photo.path}: not found, and YOLO labels need their photo's size. "
            "Put the photos there, or use convert with --photos or --photo-size"
        )


def split_named(name: object) -> str | None:
    """The split that a tool's name for it means: `val2017` is validation, `default` is none."""
    return _SPLIT_NAMES.get(str(name).strip().lower().rstrip("0123456789"))


def counted(count: int, one: str, many: str = "") -> str:
    """`1 photo`, `2 photos`."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"
