"""Inverse kinematics: the pose, shape and camera that put the body's markers on a label."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .lifting import LiftedPose
from .model import COMPONENTS, body_model
from .rig import FREE, HEAD, HIGHEST, JOINTS, LOWEST, MARKERS, PARENTS, Floats, rotation

_SLACK = {"hip": 0.05, "shoulder": 0.035, "neck": 0.035, "top": 0.03, "ear": 0.03}
"""Metres between a label and its marker. Annotators and the body disagree most about the torso."""
SLACK = np.array([_SLACK.get(name.rpartition("_")[2], 0.02) for name in MARKERS])
ANGLE_SPREADS = np.full((len(JOINTS), 3), 0.25)
"""Radians between the lifted pose and the fitted one."""
ANGLE_SPREADS[HEAD, 1] = 0.7  # Motion capture's joints do not tell which way the head looks.
ROOT_SPREAD, SCALE_SPREAD, SHIFT_SPREAD = 0.2, 0.1, 1.0
MAX_DEVIATIONS = 3.0
CHOSEN_DEPTH, CHOSEN_SLACK = 0.05, 0.005
"""Metres by which a bone whose depth someone chose must point that way."""
_STEP = 1e-5
_PARTS = np.cumsum([FREE.sum(), COMPONENTS, 3, 1])


@dataclass(frozen=True)
class Body:
    shape: Floats
    angles: Floats
    root: Floats
    scale: float
    """Pixels a metre."""
    origin: Floats
    """The pelvis in the photo, with y up."""
    cost: float
    """Minus the logarithm of how likely the body is."""


def solve(targets: Floats, guess: LiftedPose, depths: NDArray[np.int8]) -> Body:
    """targets: (markers, 2) with y up, NaN where unlabelled. Angles stay within the joints' limits."""
    from scipy.optimize import least_squares

    model, labelled, chosen = body_model(), ~np.isnan(targets[:, 0]), np.flatnonzero(depths)
    wanted = targets[labelled] / guess.scale
    angles = guess.angles.clip(LOWEST + _STEP, HIGHEST - _STEP)
    placed = model.markers(np.zeros(COMPONENTS), angles, guess.root)[labelled, :2]
    centre = (wanted - placed).mean(0)

    def listed(angles: Floats, shape: float, root: float, scale: float, shift: float) -> Floats:
        return np.r_[angles[FREE], [shape] * COMPONENTS, [root] * 3, scale, shift, shift]

    start = listed(angles, 0, 0, 0, 0)
    spreads = listed(ANGLE_SPREADS, 1, ROOT_SPREAD, SCALE_SPREAD, SHIFT_SPREAD)
    bounds = listed(LOWEST, -MAX_DEVIATIONS, *[-np.inf] * 3), listed(HIGHEST, MAX_DEVIATIONS, *[np.inf] * 3)

    def unpacked(rows: Floats) -> tuple[Floats, ...]:
        free, shapes, turns, scales, shifts = np.split(rows, _PARTS, axis=1)
        angles = np.zeros((len(rows), len(JOINTS), 3))
        angles[:, FREE] = free
        return shapes, angles, rotation(turns) @ guess.root, np.exp(scales), centre + shifts

    def residuals(rows: Floats) -> Floats:
        shapes, angles, roots, scales, shifts = unpacked(rows)
        markers = model.markers(shapes, angles, roots)
        misses = (markers[:, labelled, :2] * scales[..., None] + shifts[:, None] - wanted) / SLACK[
            labelled, None
        ]
        pointing = (markers[:, chosen, 2] - markers[:, np.take(PARENTS, chosen), 2]) * depths[chosen]
        contrary = (CHOSEN_DEPTH - pointing).clip(0) / CHOSEN_SLACK
        return np.hstack([misses.reshape(len(rows), -1), contrary, (rows - start) / spreads])

    def jacobian(row: Floats) -> Floats:
        """All the differences in one batch, which costs little more than one of them."""
        found = residuals(np.vstack([row, row + _STEP * np.eye(len(row))]))
        return (found[1:] - found[0]).T / _STEP

    result = least_squares(
        lambda row: residuals(row[None])[0], start, jacobian, bounds, x_scale=spreads, ftol=2e-3, max_nfev=40
    )
    shape, angles, root, scale, shift = (part[0] for part in unpacked(result.x[None]))
    return Body(
        shape, angles, root, scale[0] * guess.scale, shift * guess.scale, result.cost + guess.surprise
    )
