"""The detector's components: clusters of poses, and the root and parts that each starts with."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..data.pose import torso_ends
from ..data.skeleton import Skeleton
from ..structure.geometry import as_descriptors
from .boxes import person_boxes
from .hog import UPPER_BODY
from .matching import LARGEST_ROOT, PART, Indices

Poses = NDArray[np.float64]
"""(people, joints, 2), upright, in part cells."""

STARTS = ("poses", "aspects")
PARTS = 8
_SMALLEST_ROOT = 4
_RESTARTS, _STEPS = 6, 20


def reflected(poses: Poses, skeleton: Skeleton) -> Poses:
    return poses[..., skeleton.mirror, :] * (-1, 1)


def from_neck(poses: Poses, skeleton: Skeleton) -> Poses:
    """Relative to the middle of the shoulders. Where that is unknown, to the middle of the joints."""
    necks = torso_ends(poses, skeleton)[:, :1]
    return poses - np.where(np.isnan(necks), np.nanmean(poses, axis=1, keepdims=True), necks)


@dataclass(frozen=True, eq=False)
class Components:
    skeleton: Skeleton
    start: str
    centres: NDArray[np.float64]
    """Of the clusters, as descriptors."""
    means: Poses
    """Each component's usual pose, from the centre of its root."""
    shapes: Indices
    part_joints: Indices
    """(components, PARTS): the joint that each part starts on."""

    @property
    def anchors(self) -> Indices:
        places = np.take_along_axis(self.means, self.part_joints[..., None], axis=1)
        corners = np.rint(places + self.shapes[:, None] - PART / 2).astype(np.int64)
        return corners.clip(0, 2 * self.shapes[:, None] - PART)

    def nearest(self, pose: Poses) -> Indices:
        """The filters, mirror images included, from the one most like `pose` to the least."""
        sides = np.array([pose, reflected(pose, self.skeleton)])
        gaps = _describe(sides, self.skeleton, self.start) - self.centres[:, None]
        return np.argsort(np.nansum(gaps**2, axis=2).ravel(), kind="stable")

    def fitted(self, pose: Poses, index: int) -> tuple[NDArray[np.float64], Poses]:
        """Where a filter's root is centred on a pose, and the whole pose as its component sees it from there.

        Unlabelled joints take their usual place.
        """
        seen, usual = reflected(pose, self.skeleton) if index % 2 else pose, self.means[index // 2]
        centre = np.nanmean(seen - usual, axis=0)
        return centre * (1 - 2 * (index % 2), 1), np.where(np.isnan(seen), usual, seen - centre)


def _describe(poses: Poses, skeleton: Skeleton, start: str) -> NDArray[np.float64]:
    if start == "aspects":
        return np.diff(np.log(np.diff(person_boxes(poses, skeleton, UPPER_BODY), axis=1)[:, 0]))
    return from_neck(poses, skeleton).reshape(len(poses), -1)


def _cluster(
    sides: NDArray[np.float64], count: int, rng: np.random.Generator
) -> tuple[float, NDArray[np.float64], Indices]:
    """k-means in which each person, (people, 2, descriptor), joins as they are or mirrored.

    Returns the error, the centres, and for each person twice their cluster plus their side.
    """
    everyone, centres = np.arange(len(sides)), sides[rng.choice(len(sides), count, replace=False), 0]
    for _ in range(_STEPS):
        errors = (sides**2).sum(axis=2)[:, None] - 2 * np.einsum("psd,cd->pcs", sides, centres)
        errors = (errors + (centres**2).sum(axis=1)[:, None]).reshape(len(sides), -1)
        choices = errors.argmin(axis=1)
        clusters, labels = np.unique(choices // 2, return_inverse=True)
        chosen = sides[everyone, choices % 2]
        centres = np.array([chosen[labels == label].mean(axis=0) for label in range(len(clusters))])
    return float(errors.min(axis=1).sum()), centres, 2 * labels + choices % 2


def _spread_out(pose: Poses) -> list[int]:
    """PARTS joints, each the farthest from those before it, from the topmost."""
    apart, chosen = np.linalg.norm(pose[:, None] - pose, axis=2), [int(pose[:, 1].argmin())]
    while len(chosen) < PARTS:
        chosen.append(int(apart[chosen].min(axis=0).argmax()))
    return chosen


def find_components(
    poses: Poses, skeleton: Skeleton, count: int, start: str, rng: np.random.Generator
) -> Components:
    """At most `count` clusters, by the joints' places from the neck, or by the boxes' aspect ratios."""
    both = from_neck(np.concatenate([poses, reflected(poses, skeleton)]), skeleton)
    whole = as_descriptors(both).reshape(both.shape)
    sides = np.stack(np.split(_describe(whole, skeleton, start), 2), axis=1)
    _, centres, choices = min((_cluster(sides, count, rng) for _ in range(_RESTARTS)), key=lambda fit: fit[0])
    seen = whole[np.arange(len(poses)) + len(poses) * (choices % 2)]
    seen -= seen.mean(axis=1, keepdims=True)
    means, shapes = [], []
    for label in range(len(centres)):
        own = seen[choices // 2 == label]
        boxes = person_boxes(own, skeleton, UPPER_BODY)
        # A person's outline is the best cue, so the root takes in a little background.
        low, high = np.quantile(boxes[:, 0], 0.25, axis=0) - 1, np.quantile(boxes[:, 1], 0.75, axis=0) + 1
        means.append(own.mean(axis=0) - (low + high) / 2)
        shapes.append(np.rint((high - low) / 2).clip(_SMALLEST_ROOT, LARGEST_ROOT))
    joints = np.array([_spread_out(mean) for mean in means])
    return Components(skeleton, start, centres, np.array(means), np.array(shapes, np.int64), joints)
