"""The body's skeleton, and how far each joint turns.

Axes: x to the person's left, y up, z forward. A bone goes by the joint at which it ends. With all
angles zero the person stands straight, with the arms stretched out to the sides.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

JOINTS = (
    *("pelvis", "chest", "neck", "head_top"),
    *("left_shoulder", "left_elbow", "left_wrist", "right_shoulder", "right_elbow", "right_wrist"),
    *("left_hip", "left_knee", "left_ankle", "right_hip", "right_knee", "right_ankle"),
)
PARENTS = (-1, 0, 1, 2, 2, 4, 5, 2, 7, 8, 0, 10, 11, 0, 13, 14)
PELVIS, CHEST, NECK, HEAD = range(4)
LIMBS = {"left_arm": (4, 5, 6), "right_arm": (7, 8, 9), "left_leg": (10, 11, 12), "right_leg": (13, 14, 15)}
LIMB_JOINTS = [joint for limb in LIMBS.values() for joint in limb]
SHOULDERS, HIPS = [4, 7], [10, 13]
MIRROR = [0, 1, 2, 3, 7, 8, 9, 4, 5, 6, 13, 14, 15, 10, 11, 12]

_TIPS = {"left_fingers": 6, "right_fingers": 9, "left_toes": 12, "right_toes": 15}
_FACE = dict.fromkeys(("upper_neck", "nose", "left_eye", "right_eye", "left_ear", "right_ear"), HEAD)
MARKERS = {name: joint for joint, name in enumerate(JOINTS)} | _TIPS | _FACE
"""Named points, joints first, and the bone that carries each."""
TIPS = slice(len(JOINTS), len(JOINTS) + len(_TIPS))

BONE_AXES = np.tile([0.0, 1, 0], (len(JOINTS), 1))
"""Where each limb's bones point with all angles zero. Every bone twists about this axis."""
BONE_AXES[4:7], BONE_AXES[7:10], BONE_AXES[10:] = (1, 0, 0), (-1, 0, 0), (0, -1, 0)
MIRRORED_TURN = np.array([1, -1, -1])

_FIXED = (0, 0)
_DEGREES = {
    "neck": ((-35, 60), (-60, 60), (-45, 45)),
    "head_top": ((-50, 60), (-80, 80), (-40, 40)),
    "left_shoulder": (_FIXED, _FIXED, (-12, 30)),
    "left_elbow": ((-170, 110), (-140, 70), (-125, 110)),
    "left_wrist": (_FIXED, (-155, 0), _FIXED),
    "left_knee": ((-150, 55), (-50, 70), (-40, 95)),
    "left_ankle": ((0, 160), _FIXED, _FIXED),
}
"""The limits about x, y and z: 24 degrees of freedom, with the right side."""


def _limits() -> tuple[Floats, Floats]:
    limits = np.zeros((len(JOINTS), 3, 2))
    for name, degrees in _DEGREES.items():
        joint = JOINTS.index(name)
        limits[joint] = np.radians(degrees)
        limits[MIRROR[joint]] = np.sort(limits[joint] * MIRRORED_TURN[:, None])
    return limits[..., 0], limits[..., 1]


LOWEST, HIGHEST = _limits()
FREE = LOWEST < HIGHEST


def rotation(vectors: Floats) -> Floats:
    """The matrices of rotation vectors. For a few at a time, this is quicker than scipy's."""
    angle = np.linalg.norm(vectors, axis=-1)[..., None, None] + 1e-12
    cross = np.zeros((*vectors.shape, 3))
    cross[..., [2, 0, 1], [1, 2, 0]], cross[..., [1, 2, 0], [2, 0, 1]] = vectors, -vectors
    cross /= angle
    return np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * (cross @ cross)


def articulate(angles: Floats, offsets: Floats, root: Floats | None = None) -> tuple[Floats, Floats]:
    """Each bone's rotation and each joint's place, for any number of poses at once.

    angles: (..., joints, 3), a twist about the bone's axis and then a swing about the other two.
    offsets: (..., joints, 3), each bone with all angles zero.
    """
    twist = angles * np.abs(BONE_AXES)
    turns = rotation(angles - twist) @ rotation(twist)
    if root is not None:
        turns[..., PELVIS, :, :] = root
    for joint, parent in enumerate(PARENTS[1:], 1):
        turns[..., joint, :, :] = turns[..., parent, :, :] @ turns[..., joint, :, :]
    places = turned(turns, offsets)
    for joint, parent in enumerate(PARENTS[1:], 1):
        places[..., joint, :] += places[..., parent, :]
    return turns, places


def turned(turns: Floats, vectors: Floats) -> Floats:
    return np.einsum("...ij,...j->...i", turns, vectors)


def unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def frame(x: Floats, towards_y: Floats) -> Floats:
    """The rotation that takes the x axis to `x`, and the y axis as near to `towards_y` as it then can."""
    x = unit(x)
    z = unit(np.cross(x, towards_y))
    return np.stack([x, np.cross(z, x), z], -1)


def swing(start: Floats, end: Floats) -> Floats:
    """The vector of the shortest rotation from one direction to another."""
    normal = np.cross(start, end)
    angle = np.arctan2(np.linalg.norm(normal, axis=-1), (start * end).sum(-1))
    return unit(normal) * angle[..., None]
