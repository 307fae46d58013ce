"""Pairing each label with the prediction that is scored against it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..data.files import absolute
from ..data.labels import LabelledPhoto
from ..data.pose import Points, match_joints, upper_body
from ..data.sides import facing_camera
from ..data.skeleton import Skeleton
from ..errors import PoseError


@dataclass(frozen=True, eq=False)
class Pairs:
    """A label and a prediction for each photo, both observer-centric and in the labels' skeleton."""

    skeleton: Skeleton
    paths: list[Path]
    labels: NDArray[np.float64]
    """(photos, joints, 2). Every one has a whole torso."""
    predictions: NDArray[np.float64]
    """(photos, joints, 2), NaN where there is none."""

    @cached_property
    def upper_bodies(self) -> NDArray[np.float64]:
        return np.array([upper_body(points, self.skeleton) for points in self.labels])

    @cached_property
    def errors(self) -> NDArray[np.float64]:
        """(photos, joints) in upper bodies: NaN where unlabelled, infinite where not predicted."""
        return distances(self.labels, self.predictions) / self.upper_bodies[:, None]

    @cached_property
    def ever_predicted(self) -> NDArray[np.bool_]:
        """(joints,). A joint that the predictor lacks has no score of its own."""
        return np.count_nonzero(~np.isnan(self.predictions[..., 0]), axis=0) > 0


def distances(labels: NDArray[np.float64], predictions: NDArray[np.float64]) -> NDArray[np.float64]:
    """Between points along the last axis: NaN where unlabelled, infinite where not predicted."""
    apart = np.linalg.norm(labels - predictions, axis=-1)
    return np.where(np.isnan(apart) & ~np.isnan(labels[..., 0]), np.inf, apart)


def can_be_scored(photo: LabelledPhoto, skeleton: Skeleton) -> bool:
    """Errors are measured in upper bodies, so the photo's first person needs a whole torso."""
    return bool(photo.accepted) and upper_body(photo.accepted[0].points, skeleton) > 0


def with_same_sides(label: Points, prediction: Points, skeleton: Skeleton) -> tuple[Points, Points]:
    """Both observer-centric, unless either lacks part of its torso."""
    if np.isnan(upper_body(label, skeleton) + upper_body(prediction, skeleton)):
        return label, prediction
    return facing_camera(label, skeleton), facing_camera(prediction, skeleton)


def make_pairs(
    photos: Sequence[LabelledPhoto],
    skeleton: Skeleton,
    predicted: Sequence[LabelledPhoto | None],
    predicted_skeleton: Skeleton,
) -> Pairs:
    """Pair each photo's first label with the best-scoring pose of its entry in `predicted`."""
    labels = np.array([photo.accepted[0].points for photo in photos])
    predictions = np.full_like(labels, np.nan)
    for index, found in enumerate(predicted):
        if found and found.poses:
            best = max(found.poses, key=lambda pose: pose.score or 0)
            predictions[index] = match_joints(best.points, predicted_skeleton, skeleton)
        labels[index], predictions[index] = with_same_sides(labels[index], predictions[index], skeleton)
    return Pairs(skeleton, [photo.path for photo in photos], labels, predictions)


def match_photos(paths: Sequence[Path], predicted: Sequence[LabelledPhoto]) -> list[LabelledPhoto | None]:
    """Each path's entry in `predicted`: by file name, with as many folders as tell namesakes apart."""
    labelled = Counter(tail for path in set(paths) for tail in _tails(path))
    by_tail = defaultdict(list)
    for photo in predicted:
        for tail in _tails(photo.path):
            by_tail[tail].append(photo)

    def match(path: Path) -> LabelledPhoto | None:
        ambiguous = False
        for tail in _tails(path):
            if not (candidates := by_tail.get(tail)):
                break
            if len(candidates) == labelled[tail] == 1:
                return candidates[0]
            ambiguous = len(candidates) > labelled[tail]
        if ambiguous:
            raise PoseError(f"{path}: several predictions have this name, and their folders don't tell which")
        return None

    return [match(path) for path in paths]


def _tails(path: Path) -> list[tuple[str, ...]]:
    parts = absolute(path).parts
    return [parts[-length:] for length in range(1, len(parts) + 1)]
