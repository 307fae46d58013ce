"""Edits of a pose or a photo's people. Each returns a new value, so the old one serves for undo.

Joints are stored indices; `sides.view_order` translates those of a view.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import PoseError
from .labels import LabelledPhoto
from .pose import Depth, Origin, Pose, bounding_box, rescaled, upper_body
from .sides import facing_camera
from .skeleton import Skeleton

SAME_PERSON_OVERLAP = 0.5
"""Two boxes show one person if they share this much of the smaller."""
SAME_PERSON_GAP = 0.3
"""Two labels show one person if their joints lie this many upper bodies apart, on average."""
ESTIMATE_GAP = 0.5
"""The same for an estimate, by the median."""


def empty_pose(skeleton: Skeleton, sides_assumed: bool) -> Pose:
    return Pose(np.full((len(skeleton), 2), np.nan), sides_assumed)


def accept(pose: Pose) -> Pose:
    """Make a suggestion a label. Joints that the model left out are still to be labelled.

    An estimate's box goes, since it would not follow the joints: `bounding_box` then derives one.
    """
    if not pose.suggested:
        return pose
    if pose.score is not None and pose.labelled.any():
        pose = replace(pose, box=None, area=None)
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
    pose = accept(pose)
    box = pose.box and (pose.box[0] + dx, pose.box[1] + dy, pose.box[2], pose.box[3])
    origins = np.where(pose.labelled, Origin.PLACED, pose.origins).astype(np.uint8)
    return replace(pose, points=pose.points + np.array([dx, dy]), box=box, origins=origins)


def copy_pose(pose: Pose, scale: float = 1.0) -> Pose:
    """A pose to start another photo from. Nobody has placed its joints on that photo."""
    origins = np.full(len(pose.points), Origin.ACCEPTED, np.uint8)
    points = rescaled(pose.points, scale)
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
    return with_others(replace(photo, poses=photo.accepted), estimates, skeleton)


def with_others(photo: LabelledPhoto, estimates: list[Pose], skeleton: Skeleton) -> LabelledPhoto:
    """Suggest the people who have no pose yet.

    A pose stands for the estimates that lie on it, or where none does, for all that it overlaps.
    """
    taken: set[Pose] = set()
    for known in photo.poses:
        near = [pose for pose in estimates if overlap_much(pose, known, skeleton)]
        taken.update([pose for pose in near if joint_gap(pose, known, skeleton) < ESTIMATE_GAP] or near)
    new = [replace(pose, suggested=True) for pose in estimates if pose not in taken]
    return photo if photo.nobody or not new else replace(photo, poses=photo.poses + new)


def with_suggestion(photo: LabelledPhoto, estimate: Pose, skeleton: Skeleton) -> LabelledPhoto:
    """Suggest someone who was pointed out, last of the photo's people. It replaces their own suggestion."""
    same = [pose for pose in photo.poses if joint_gap(estimate, pose, skeleton) < ESTIMATE_GAP]
    if not all(pose.suggested for pose in same):
        raise PoseError("That person is labelled already")
    others = [pose for pose in photo.poses if pose not in same]
    return with_poses(photo, [*others, replace(estimate, suggested=True)])


def joint_gap(estimate: Pose, other: Pose, skeleton: Skeleton) -> float:
    """The median distance of the joints that both have, sides aside, in the estimate's upper bodies."""
    ones, others = (facing_camera(pose.points, skeleton) for pose in (estimate, other))
    gaps = np.linalg.norm(ones - others, axis=1)
    if np.isnan(gaps).all():
        return np.inf
    unit = np.fmax(upper_body(ones, skeleton), max(bounding_box(estimate, skeleton)[2:]) / 4)
    return float(np.nanmedian(gaps) / max(unit, 1))


def overlap_much(first: Pose, second: Pose, skeleton: Skeleton) -> bool:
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
