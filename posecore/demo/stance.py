"""Random poses with an adult's proportions, seen from the front."""

import numpy as np
from numpy.typing import NDArray

Joints = dict[str, NDArray[np.float64]]
SIDES = {"left": 1, "right": -1}
"""The direction of each side along x, for someone who faces the camera."""

# Lengths are in upper bodies.
HALF_SHOULDERS, HALF_HIPS, NOSE_HEIGHT = 0.31, 0.18, 0.37
UPPER_ARM, FOREARM, THIGH, SHIN = 0.58, 0.51, 0.84, 0.83

# The upper and the lower bone's angles, in degrees outwards from straight down.
ARMS = {"hanging": (11, 5), "on hip": (42, -38), "across": (13, -62), "waving": (58, 160), "out": (48, 68),
        "raised": (135, 162)}  # fmt: skip
ARM_SHARES = (0.42, 0.2, 0.1, 0.1, 0.11, 0.07)
LEGS = (
    ((1, 0), (3, 2)),  # standing
    ((-3, -3), (11, 6)),  # weight on one leg
    ((12, 10), (12, 10)),  # apart
    ((-1, -3), (0, -17)),  # crossed
    ((-2, -1), (16, -16)),  # one knee bent
    ((30, 4), (20, 24)),  # lunge
)


def heading(degrees: float) -> NDArray[np.float64]:
    """The unit vector `degrees` from straight down, towards the right of the picture."""
    return np.array([np.sin(np.radians(degrees)), np.cos(np.radians(degrees))])


def random_stance(random: np.random.Generator) -> Joints:
    """The 13 joints, with the middle of the hips at 0 and an upper body of 1."""
    lean = random.normal(0, 4)
    neck = -heading(lean)
    joints = {"nose": neck - NOSE_HEIGHT * heading(lean + random.normal(0, 5))}
    shoulder_line, hip_line = heading(90 + lean + random.normal(0, 3)), heading(90 + random.normal(0, 4))
    legs = random.permutation(np.array(LEGS[random.integers(len(LEGS))]))
    for (side, sign), leg in zip(SIDES.items(), legs, strict=True):
        upper, lower = random.choice(np.array(list(ARMS.values())), p=ARM_SHARES) + random.normal(0, 5, 2)
        thigh, shin = leg + random.normal(0, 1.5, 2)
        shoulder = joints[f"{side}_shoulder"] = neck + sign * HALF_SHOULDERS * shoulder_line
        elbow = joints[f"{side}_elbow"] = shoulder + UPPER_ARM * heading(lean + sign * upper)
        joints[f"{side}_wrist"] = elbow + FOREARM * heading(lean + sign * lower)
        hip = joints[f"{side}_hip"] = sign * HALF_HIPS * hip_line
        knee = joints[f"{side}_knee"] = hip + THIGH * heading(sign * thigh)
        joints[f"{side}_ankle"] = knee + SHIN * heading(sign * shin)
    return joints
