"""Where the joints of any skeleton lie on a person who stands upright."""

from functools import lru_cache

import numpy as np

from posecore.data.pose import Points
from posecore.data.sides import Facing, facing
from posecore.data.skeleton import Skeleton
from posecore.estimation.overlay import joint_side

from ..document.editor import Editor

# From the body's midline outwards, and from the top down, as shares of its height.
PLACES = {
    "head_top": (0, 0.02), "eye": (0.045, 0.06), "ear": (0.11, 0.09), "nose": (0, 0.115), "neck": (0, 0.2),
    "shoulder": (0.12, 0.24), "elbow": (0.19, 0.39), "wrist": (0.24, 0.54),
    "hip": (0.075, 0.54), "knee": (0.095, 0.76), "ankle": (0.105, 0.97),
}  # fmt: skip


def upright_points(editor: Editor) -> Points:
    """For the selected person, as the view names their joints. The body is 1 high, about x = 0."""
    is_mirrored = not editor.observer and facing(editor.pose.points, editor.skeleton) is not Facing.BACK
    return _layout(editor.skeleton) * (-1 if is_mirrored else 1, 1)


@lru_cache(maxsize=8)
def _layout(skeleton: Skeleton) -> Points:
    """Each joint's place with left on the left. A joint of unknown name hangs from its parent."""
    points = np.zeros((len(skeleton), 2))
    for parent, joint in ((skeleton.root, skeleton.root), *skeleton.edges):
        name = skeleton.joints[joint]
        side = joint_side(name)
        sign = {"left": -1, "right": 1}.get(side, 0)
        if (place := PLACES.get(name.removeprefix(f"{side}_"))) is not None:
            points[joint] = sign * place[0], place[1]
        elif joint != parent:
            siblings = [child for above, child in skeleton.edges if above == parent]
            spread = siblings.index(joint) - (len(siblings) - 1) / 2
            points[joint] = points[parent] + (0.06 * (sign or 1.5 * spread), 0.08)
    points[:, 1] /= max(points[:, 1].max(), 0.5)
    return points / [max(3 * np.abs(points[:, 0]).max(), 1), 1]
