"""A probable mistake in the labels, in words, and the edit that mends it."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np

from ..data.edits import place_joint
from ..data.labels import LabelledPhoto, counted
from ..data.pose import Order, Origin, Points, Pose
from ..data.sides import settle, view_order
from ..data.skeleton import Skeleton
from ..odds import sigmoid


class Kind(StrEnum):
    SWAPPED = "swapped sides"
    MISPLACED = "misplaced joint"
    LENGTH = "impossible limb"
    ELSEWHERE = "misplaced person"
    DUPLICATE = "duplicate photo"


@dataclass(frozen=True, eq=False)
class Finding:
    kind: Kind
    path: Path
    log_odds: float
    skeleton: Skeleton
    label: Pose | None = None
    """The person as they were checked."""
    joints: tuple[int, ...] = ()
    """Those that the fix changes."""
    places: Points | None = None
    """Where they move to. Without it, each changes names with its twin."""
    amount: float = 0.0
    """Upper bodies to move, or for a limb, times its usual length."""
    neighbour: int | None = None
    """The other end of that limb."""
    original: Path | None = None
    """Of a duplicate."""
    witness: str = ""
    """The model that was asked. Empty if the labels alone tell."""
    person: int | None = None
    """Counted from 1 among the photo's accepted poses, if it has several."""

    def __str__(self) -> str:
        return f"{self.path}{f', person {self.person}' if self.person else ''}: {self.describe()}"

    @property
    def suspicion(self) -> float:
        """From 0 to 1. It ranks findings, and is only roughly the chance of a mistake."""
        return float(sigmoid(self.log_odds))

    @property
    def remedy(self) -> str:
        return {Kind.SWAPPED: "Swap", Kind.DUPLICATE: "Skip"}.get(self.kind, "Move")

    def describe(self, observer: bool = False) -> str:
        """observer: name the sides as that view shows them."""
        if self.label is None:
            return f"The same picture as {self.original and self.original.name}"
        order = view_order(self.label.points, self.skeleton, observer)
        names = [self.skeleton.joints[joint].replace("_", " ") for joint in order]
        name = names[self.joints[0]]
        if self.kind is Kind.SWAPPED:
            parts = (" ".join(w for w in names[j].split() if w not in ("left", "right")) for j in self.joints)
            return f"Left and right seem swapped: {', '.join(dict.fromkeys(parts))}"
        if self.kind is Kind.ELSEWHERE:
            return "Most joints lie away from the person that the model sees"
        if self.neighbour is not None:
            return f"From {names[self.neighbour]} to {name} is {self.amount:.1f} times the usual length"
        source = "the model sees it" if self.witness else "the other joints put it"
        return f"The {name} is {self.amount:.1f} upper bodies from where {source}"

    def person_in(self, photo: LabelledPhoto) -> int | None:
        """Who among the photo's poses still has these joints where they were."""
        if self.label is None:
            return None
        joints, before = list(self.joints), self.label.points
        for index, pose in enumerate(photo.poses):
            is_comparable = not pose.suggested and len(pose.points) == len(before)
            if is_comparable and np.array_equal(pose.points[joints], before[joints], equal_nan=True):
                return index
        return None

    def is_open(self, photo: LabelledPhoto) -> bool:
        """Nobody has fixed, changed or set aside what was found."""
        return not photo.skipped and (
            bool(photo.accepted) if self.original else self.person_in(photo) is not None
        )

    def fixed(self, photo: LabelledPhoto) -> LabelledPhoto:
        """The photo with the mistake mended, or as it is if the finding is no longer open."""
        if (person := self.person_in(photo)) is None or photo.skipped:
            return replace(photo, skipped=True) if self.is_open(photo) else photo
        poses = list(photo.poses)
        poses[person] = settle(self.mended(poses[person]), self.skeleton)
        return replace(photo, poses=poses)

    def mended(self, pose: Pose) -> Pose:
        joints = list(self.joints)
        if self.places is None:
            order: Order = np.arange(len(pose.points))
            order[joints] = np.take(self.skeleton.mirror, joints)
            return pose.take(order)
        for joint, (x, y) in zip(joints, self.places, strict=True):
            pose = place_joint(pose, joint, x, y)
        origins = pose.origins.copy()
        origins[joints] = Origin.ACCEPTED  # No person chose these places, so no model is scored on them.
        return replace(pose, origins=origins)

    def to_dict(self) -> dict[str, Any]:
        return {
            "photo": str(self.path),
            "person": self.person,
            "kind": self.kind.value,
            "suspicion": round(self.suspicion, 4),
            "problem": self.describe(),
            "joints": [self.skeleton.joints[joint] for joint in self.joints],
            "labelled_at": self.label and _listed(self.label.points[list(self.joints)]),
            "move_to": None if self.places is None else _listed(self.places),
            "original": self.original and str(self.original),
            "model": self.witness or None,
        }


def _listed(points: Points) -> list[list[float] | None]:
    return [None if np.isnan(point[0]) else point.round(2).tolist() for point in points]


@dataclass(frozen=True, eq=False)
class Report:
    findings: list[Finding]
    """The most suspicious first."""
    photos: int
    witnesses: dict[str, int] = field(default_factory=dict)
    """How many photos each model was asked about."""
    notes: list[str] = field(default_factory=list)
    failures: dict[Path, str] = field(default_factory=dict)

    @property
    def summary(self) -> str:
        asked = ", ".join(f"{count:,} with {name}" for name, count in self.witnesses.items())
        checked = f"Checked {counted(self.photos, 'photo')}{f' ({asked})' if asked else ''}"
        return f"{checked}: {len(self.findings) or 'nothing'} to look at."

    def to_dict(self) -> dict[str, Any]:
        return {
            "photos": self.photos,
            "models": self.witnesses,
            "findings": [finding.to_dict() for finding in self.findings],
            "notes": self.notes,
            "failures": list(self.failures.values()),
        }
