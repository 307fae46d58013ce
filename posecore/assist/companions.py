"""What one correction says of other joints without a look at the photo: they often share its error."""

import numpy as np

from ..data.pose import Points, torso_axis
from ..data.sides import leg_joints
from ..data.skeleton import Skeleton
from .drafts import Joints

_TWIN_SHARES = {"hip": 0.6, "knee": 0.4, "ankle": 0.4}
"""Of a drag up or down the body: clothes and shoes hide the height of both twins alike."""
_PARENT_SHARES = {"wrist": 0.25}
_DRAGS, _STRENGTHS = (0.08, 0.15, 0.45, 0.65), (0, 1, 1, 0)
"""In upper bodies. A shorter drag is only a polish, and a longer one mends a mistake of another kind."""
_ON_THE_TWIN, _APART = 0.15, 0.3
"""In upper bodies."""
_LONGEST_LIMBS = {"elbow": 1.0, "wrist": 0.9, "knee": 1.4, "ankle": 1.4}
"""In upper bodies, for the limb that ends at each. That is nearly twice the usual length."""


def _kind(skeleton: Skeleton, joint: int) -> str:
    return skeleton.joints[joint].removeprefix("left_").removeprefix("right_")


def shifts(points: Points, skeleton: Skeleton, joint: int, drag: Points, upper_body: float) -> Points:
    """How far every joint goes along with a drag of `joint`."""
    kind, moves = _kind(skeleton, joint), np.zeros_like(points)
    axis = torso_axis(points, skeleton)
    axis = axis / length if (length := np.hypot(*axis)) > 0 else np.array([0.0, 1.0])
    moves[skeleton.mirror[joint]] = _TWIN_SHARES.get(kind, 0) * (drag @ axis) * axis
    if joint != skeleton.root:
        moves[skeleton.parents[joint]] += _PARENT_SHARES.get(kind, 0) * drag
    return moves * np.interp(np.hypot(*drag) / upper_body, _DRAGS, _STRENGTHS)


def pulled(
    before: Points, after: Points, skeleton: Skeleton, upper_body: float, free: Joints, corner: Points
) -> Points:
    """`after`, where a joint whose limb has become impossibly long keeps its old offset from its parent.

    corner: the photo's last pixel. No joint is pulled out of the photo.
    """
    points = after.copy()
    for parent, child in skeleton.edges:
        limb = before[child] - before[parent]
        longest = max(_LONGEST_LIMBS.get(_kind(skeleton, child), np.inf) * upper_body, np.hypot(*limb))
        is_too_long, place = np.hypot(*(points[child] - points[parent])) > longest, points[parent] + limb
        if free[child] and is_too_long and ((place >= 0) & (place <= corner)).all():
            points[child] = place
    return points


def exchanged(
    points: Points,
    skeleton: Skeleton,
    joint: int,
    pin: Points,
    upper_body: float,
    free: Joints,
    may_turn: bool,
) -> Joints:
    """The joints that change places with their twins, because `joint` was dragged onto its own twin.

    A knee or an ankle takes the rest of its leg along. An arm there is more often beside the other one than
    mistaken for it. With `may_turn`, a shoulder or a hip turns the whole person round.
    """
    twins, chosen = np.array(skeleton.mirror), np.zeros(len(points), bool)
    twin = twins[joint]
    if not (
        free[twin]
        and np.hypot(*(pin - points[twin])) < _ON_THE_TWIN * upper_body
        and np.hypot(*(pin - points[joint])) > _APART * upper_body
    ):
        return chosen
    if skeleton.joints[joint].endswith(("_shoulder", "_hip")):
        chosen[:] = may_turn
    elif joint in leg_joints(skeleton):
        chosen[joint] = True
        for parent, child in skeleton.edges:
            chosen[child] |= chosen[parent]
    movable = free | (np.arange(len(points)) == joint)
    return (chosen | chosen[twins]) & movable & movable[twins] & (twins != np.arange(len(points)))
