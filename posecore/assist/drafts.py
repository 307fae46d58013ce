"""Drafts: estimates that someone is correcting. A draft is a pose that still has its confidences."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..data.edits import accept
from ..data.pose import Origin, Pose

Joints = NDArray[np.bool_]
DOUBTFUL = 0.8
"""A joint with a lower confidence is marked."""


def as_draft(pose: Pose) -> Pose:
    """An estimate, ready for edits that leave its confidences alone. Any other pose stays as it is."""
    if pose.confidences is None or not (pose.suggested or pose.score is not None):
        return pose
    return replace(accept(replace(pose, suggested=True)), confidences=pose.confidences)


def finished(draft: Pose) -> Pose:
    """The label that a draft amounts to. None of its joints follows a drag."""
    return draft if draft.confidences is None else replace(as_draft(draft), confidences=None)


def untouched(pose: Pose) -> Joints:
    """The joints that are still the model's word alone."""
    if pose.confidences is None:
        return np.zeros(len(pose.points), bool)
    return pose.labelled & ~pose.occluded & (as_draft(pose).origins == Origin.ACCEPTED)


def doubtful(pose: Pose) -> Joints:
    joints = untouched(pose)
    return joints if pose.confidences is None else joints & (pose.confidences < DOUBTFUL)


def is_confident(poses: list[Pose]) -> bool:
    """A photo has suggestions, all of them a model's, and none with a doubtful joint."""
    suggestions = [pose for pose in poses if pose.suggested]
    return bool(suggestions) and all(
        untouched(pose).any() and not doubtful(pose).any() for pose in suggestions
    )
