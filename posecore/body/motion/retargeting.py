"""From a clip's bones to the body's angles. Only directions carry over, so units and build do not matter."""

import re

import numpy as np

from ..model import COMPONENTS, body_model
from ..rig import (
    BONE_AXES,
    HEAD,
    HIGHEST,
    HIPS,
    JOINTS,
    LIMB_JOINTS,
    LIMBS,
    LOWEST,
    NECK,
    SHOULDERS,
    Floats,
    frame,
    rotation,
    swing,
    turned,
    unit,
)
from .clip import Bone, Clip

_STARTING_AT = {
    "shoulder": ("humerus", "upperarm", "uparm", "arm", "shldr", "shldrbend", "shoulder"),
    "elbow": ("radius", "forearm", "lowerarm", "lowarm", "forearmbend", "elbow"),
    "wrist": ("wrist", "hand"),
    "hip": ("femur", "upleg", "upperleg", "thigh", "thighbend", "hip"),
    "knee": ("tibia", "lowerleg", "lowleg", "shin", "calf", "knee", "leg"),
    "ankle": ("ankle", "foot"),
}
"""What rigs call the bone that starts at each joint, the surest name first."""
STRAIGHT = np.radians(12)
"""A limb bent by less than this hardly shows how it is twisted."""


def retarget(clip: Clip) -> tuple[Floats, Floats]:
    """The angles in each frame, and the clip's y axis as the pelvis has it. Raises ValueError."""
    places = np.zeros((len(clip.values), len(JOINTS), 3))
    for joint in LIMB_JOINTS:
        places[:, joint] = clip.track(_limb_bone(clip, JOINTS[joint]))
    shoulders, hips = places[:, SHOULDERS], places[:, HIPS]
    spine = shoulders.mean(1) - hips.mean(1)
    pelvis, chest = frame(hips[:, 0] - hips[:, 1], spine), frame(shoulders[:, 0] - shoulders[:, 1], spine)
    if min(np.linalg.det(pelvis).min(), np.linalg.det(chest).min()) < 0.5:
        raise ValueError("its shoulders and hips do not span a torso")
    angles = np.zeros_like(places)
    angles[:, NECK] = _swing_and_twist(pelvis.mT @ chest, BONE_AXES[NECK])
    if head := _find(clip, ["head"]):
        rest = body_model().offsets(np.zeros(COMPONENTS))[HEAD]
        angles[:, HEAD] = swing(rest, turned(chest.mT, clip.track(head) - shoulders.mean(1)))
    for name, (start, middle, end) in LIMBS.items():
        torso, bends_to = (chest, 1) if name.endswith("arm") else (pelvis, -1)
        upper = unit(turned(torso.mT, places[:, middle] - places[:, start]))
        lower = unit(turned(torso.mT, places[:, end] - places[:, middle]))
        axis, forward = BONE_AXES[middle], np.array([0, 0, bends_to])
        hinge = np.cross(axis, forward)
        swung = swing(axis, upper)
        lower = turned(rotation(-swung), lower)
        bend = np.arccos((lower @ axis).clip(-1, 1))
        twist = np.arctan2(lower @ hinge, lower @ forward) * np.minimum(bend / STRAIGHT, 1) ** 2
        angles[:, middle], angles[:, end] = swung + twist[:, None] * axis, bend[:, None] * hinge
    return angles.clip(LOWEST, HIGHEST), pelvis[:, 1]


def _swing_and_twist(turns: Floats, axis: Floats) -> Floats:
    """For an axis square to z."""
    swung = swing(axis, turns @ axis)
    forward = (rotation(-swung) @ turns)[..., 2]
    return swung + np.arctan2(forward @ np.cross(axis, (0, 0, 1)), forward[:, 2])[:, None] * axis


def _limb_bone(clip: Clip, joint: str) -> Bone:
    side, part = joint.split("_")
    marks = (side, side[0])
    names = [name for word in _STARTING_AT[part] for mark in marks for name in (mark + word, word + mark)]
    if bone := _find(clip, names):
        return bone
    raise ValueError(f"no bone is named for the {side} {part}, such as {names[0]!r} or {side + part!r}")


def _find(clip: Clip, names: list[str]) -> Bone | None:
    """`mixamorig:LeftArm`, `Bip01 L UpperArm` and `upper_arm.L` are found without their prefixes."""
    bones: dict[str, Bone] = {}
    for bone in reversed(clip.bones):
        words = re.findall(r"[a-z]+|\d+", bone.name[-100:])
        bones |= {"".join(words[start:]): bone for start in range(len(words))}
    return next((bones[name] for name in names if name in bones), None)
