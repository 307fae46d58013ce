"""Left and right: anatomical sides, and the sides as an observer sees them."""

import cmath
from dataclasses import replace
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .pose import Order, Points, Pose
from .skeleton import TORSO, Skeleton

UPRIGHT = -1j
"""The axis of a torso that lacks both shoulders or both hips. Vectors here are complex: x + yi."""


class Facing(StrEnum):
    FRONT = "front"
    BACK = "back"
    UNKNOWN = "unknown"
    """Exactly edge-on, or neither both shoulders nor both hips are labelled."""


class Flips(NamedTuple):
    """Which limbs are seen from behind, so that the rule swaps them."""

    arms: bool
    legs: bool


@lru_cache(maxsize=64)
def leg_joints(skeleton: Skeleton) -> list[int]:
    """The joints that the tree joins to a hip sooner than to a shoulder, and their twins."""
    is_leg = {joint: "hip" in name for name in TORSO if (joint := skeleton.find(name)) is not None}
    queue = list(is_leg)
    for joint in queue:
        for edge in skeleton.edges:
            if joint in edge and (other := sum(edge) - joint) not in is_leg:
                is_leg[other] = is_leg[joint]
                queue.append(other)
    return [joint for joint, twin in enumerate(skeleton.mirror) if is_leg.get(joint) or is_leg.get(twin)]


@lru_cache(maxsize=64)
def can_face(skeleton: Skeleton) -> bool:
    """Only both shoulders or both hips tell which way someone faces, and so which side a viewer sees."""
    return any(None not in map(skeleton.find, pair) for pair in (TORSO[:2], TORSO[2:]))


def flips(points: Points, skeleton: Skeleton) -> Flips:
    """Apply the rule. A pair that is incomplete follows the other; one exactly edge-on is not swapped."""
    arms, legs = _turns(points, skeleton)
    return Flips(arms < 0, legs < 0)


def facing(points: Points, skeleton: Skeleton) -> Facing:
    """Which way the anatomical labels say that the person faces: by the shoulders, failing them the hips."""
    arms, legs = _turns(points, skeleton)
    turn = arms or legs
    return Facing.UNKNOWN if turn == 0 else Facing.FRONT if turn > 0 else Facing.BACK


def _turns(points: Points, skeleton: Skeleton) -> tuple[float, float]:
    """For the shoulders and the hips: positive if seen from the front, negative from behind, else 0."""
    corners = [
        complex(np.nan) if (j := skeleton.find(name)) is None else complex(*points[j]) for name in TORSO
    ]
    pairs = [[corner for corner in pair if not cmath.isnan(corner)] for pair in (corners[:2], corners[2:])]
    shoulders, hips = pairs
    axis = sum(shoulders) / len(shoulders) - sum(hips) / len(hips) if shoulders and hips else UPRIGHT
    turns = [((pair[0] - pair[1]) * axis.conjugate()).imag for pair in pairs if len(pair) == 2] or [0.0]
    return turns[0], turns[-1]


def swap_order(skeleton: Skeleton, arms: bool, legs: bool) -> Order:
    """The order that swaps the chosen limbs. Eyes and ears follow the arms."""
    swapped = np.full(len(skeleton), arms)
    swapped[leg_joints(skeleton)] = legs
    return np.where(swapped, skeleton.mirror, np.arange(len(skeleton)))


def facing_camera(points: Points, skeleton: Skeleton) -> Points:
    """Swap the arms, and separately the legs, so that the person seems to face the camera.

    This is the observer-centric labelling that models learn: `left_*` lies on the viewer's right of
    an upright person.
    """
    return points[swap_order(skeleton, *flips(points, skeleton))]


def assume_facing_camera(pose: Pose, skeleton: Skeleton) -> Pose:
    """`facing_camera` for a whole pose, whose sides are from then on only assumed."""
    return replace(pose.take(swap_order(skeleton, *flips(pose.points, skeleton))), sides_assumed=True)


def view_order(points: Points, skeleton: Skeleton, observer: bool) -> Order:
    """The order in which a view shows stored joints. In the observer's, left is the viewer's left.

    The order is its own inverse: the joint shown as `j` is stored as `order[j]`, and the reverse.
    """
    arms, legs = flips(points, skeleton)
    observer = observer and can_face(skeleton)
    return swap_order(skeleton, observer and not arms, observer and not legs)


def settle(pose: Pose, skeleton: Skeleton) -> Pose:
    """After an edit, store a pose whose facing nobody has stated as facing the camera again."""
    return assume_facing_camera(pose, skeleton) if pose.sides_assumed else pose


def swap_limbs(pose: Pose, skeleton: Skeleton, arms: bool = False, legs: bool = False) -> Pose:
    """Swap left and right as a person's own statement, so the sides are no longer assumed."""
    return replace(pose.take(swap_order(skeleton, arms, legs)), sides_assumed=False)


def state_facing(pose: Pose, skeleton: Skeleton, stated: Facing) -> Pose:
    """Name the sides for a person seen from the front or the back. No point moves."""
    present = facing(pose.points, skeleton)
    if present is Facing.UNKNOWN:
        present = Facing.FRONT if pose.sides_assumed else stated
    return swap_limbs(pose, skeleton, arms=present != stated, legs=present != stated)
