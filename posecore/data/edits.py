"""Edits of a pose or a photo's people. Each returns a new value, so the old one serves for undo.

Joints are stored indices; `sides.view_order` translates those of a view.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .labels import LabelledPhoto
from .pose import Depth, Origin, Pose, bounding_box, upper_body
from .skeleton import Skeleton

SAME_PERSON_OVERLAP = 0.5
"""Two boxes show one person if they share this much of the smaller."""
SAME_PERSON_GAP = 0.3
"""Two labels show one person if their joints lie this many upper bodies apart, on average."""


def empty_pose(skeleton: Skeleton, sides_assumed: bool) -> Pose:
    return Pose(np.full((len(skeleton), 2), np.nan), sides_assumed)


def accept(pose: Pose) -> Pose:
    """Make a suggestion a label. Joints that the model left out are still to be labelled."""
    if not pose.suggested:
        return pose
    origins = np.full(len(pose.points), Origin.ACCEPTED, np.uint8)
    return replace(pose, suggested=False, score=None, confidences=None, origins=origins)


def place_joint(pose: Pose, joint: int, x: float, y: float) -> Pose:
    """Place or move a joint. Like every edit of a suggestion, this accepts it."""
    pose = accept(pose)
    return replace(
        _without_outgrown_box(pose, x, y),
        points=_with(pose.points, joint, (x, y)),
        outside=_with(pose.outside, joint, False),
        origins=_with(pose.origins, joint, Origin.PLACED),
    )


def clear_joint(pose: Pose, joint: int, outside: bool = False) -> Pose:
    """Make a joint unlabelled; with `outside`, on purpose."""
    pose = accept(pose)
    return replace(
        pose,
        points=_with(pose.points, joint, np.nan),
        occluded=_with(pose.occluded, joint, False),
        outside=_with(pose.outside, joint, outside),
        origins=_with(pose.origins, joint, Origin.PLACED),
    )


def set_occluded(pose: Pose, joint: int, occluded: bool) -> Pose:
    """Only a labelled joint can be occluded."""
    if not pose.labelled[joint]:
        return pose
    return replace(accept(pose), occluded=_with(pose.occluded, joint, occluded))


def move_pose(pose: Pose, dx: float, dy: float) -> Pose:
    box = pose.box and (pose.box[0] + dx, pose.box[1] + dy, pose.box[2], pose.box[3])
    pose = accept(pose)
    origins = np.where(pose.labelled, Origin.PLACED, pose.origins).astype(np.uint8)
    return replace(pose, points=pose.points + np.array([dx, dy]), box=box, origins=origins)


def copy_pose(pose: Pose, scale: float = 1.0) -> Pose:
    """A pose to start another photo from. Nobody has placed its joints on that photo."""
    origins = np.full(len(pose.points), Origin.ACCEPTED, np.uint8)
    points = (pose.points + 0.5) * scale - 0.5
    return Pose(points, pose.sides_assumed, occluded=pose.occluded, outside=pose.outside, origins=origins)


def choose_depth(pose: Pose, joint: int, depth: Depth) -> Pose:
    return replace(pose, depths=_with(pose.depths, joint, depth))


def inheriting(poses: list[Pose], earlier: list[Pose], skeleton: Skeleton) -> list[Pose]:
    """Label files hold no masks or depths, so each stays with the new label of the same person."""
    poses = list(poses)
    for old in earlier:
        if poses and (old.mask or old.depths.any()):
            gaps = [np.linalg.norm(pose.points - old.points, axis=1) for pose in poses]
            apart = [np.nanmean(gap) if np.isfinite(gap).any() else np.inf for gap in gaps]
            heir = int(np.argmin(apart))
            if apart[heir] < SAME_PERSON_GAP * upper_body(old.points, skeleton) and not poses[heir].mask:
                poses[heir] = replace(poses[heir], mask=old.mask, depths=old.depths)
    return poses


def with_poses(photo: LabelledPhoto, poses: list[Pose]) -> LabelledPhoto:
    """Replace a photo's people. A photo with a person in it is no longer "nobody here"."""
    return replace(photo, poses=poses, nobody=photo.nobody and not poses)


def with_suggestions(photo: LabelledPhoto, estimates: list[Pose], skeleton: Skeleton) -> LabelledPhoto:
    """Replace a photo's suggestions. People who are labelled already, and "nobody here", stay as they are."""
    if photo.nobody:
        return photo
    labels = photo.accepted
    new = [pose for pose in estimates if not any(_same_person(pose, label, skeleton) for label in labels)]
    return replace(photo, poses=labels + [replace(pose, suggested=True) for pose in new])


def _same_person(first: Pose, second: Pose, skeleton: Skeleton) -> bool:
    a, b = (np.array(bounding_box(pose, skeleton)) for pose in (first, second))
    shared = (np.minimum(a[:2] + a[2:], b[:2] + b[2:]) - np.maximum(a[:2], b[:2])).clip(0).prod()
    return bool(shared > SAME_PERSON_OVERLAP * min(a[2:].prod(), b[2:].prod()))


def _without_outgrown_box(pose: Pose, x: float, y: float) -> Pose:
    if pose.box is None:
        return pose
    left, top, width, height = pose.box
    inside = left <= x <= left + width and top <= y <= top + height
    return pose if inside else replace(pose, box=None, area=None)


def _with(values: NDArray[Any], joint: int, value: object) -> NDArray[Any]:
    changed = values.copy()
    changed[joint] = value
    return changed
