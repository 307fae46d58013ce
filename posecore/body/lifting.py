"""From 2D joints to a first 3D pose. A photo hides depth, so the motion capture that looks alike gives it.

The camera is far away. Its axes: x to the right, y up, z towards the viewer.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from .bank import PoseBank, Singles
from .rig import LIMB_JOINTS, LIMBS, Floats, frame, rotation

YAWS = np.linspace(0, 2 * np.pi, 16, endpoint=False, dtype=np.float32)
CANDIDATES = 300
MAX_GUESSES = 2
SAME_TURN = np.radians(40)
LEAN_COST = 0.05
"""Cameras are mostly upright: this much of a pose's spread is added to its misfit at a right angle."""
LIMB_SPREAD = 0.06
"""Metres between a bone in the photo and one in the bank that looks alike."""
WHOLE_POSE_SAY = 0.3
"""How much the rest of the pose counts in choosing a limb."""
_CONTRARY = 1e3


@dataclass(frozen=True)
class LiftedPose:
    angles: Floats
    root: Floats
    """The pelvis's rotation."""
    scale: float
    """Pixels a metre."""
    surprise: float
    """Minus the logarithm of the share of look-alikes that are turned this way."""


class Lifter:
    def __init__(self, points: Floats, bank: PoseBank) -> None:
        """points: (joints, 2) with y up, NaN where unlabelled."""
        self._points, self._bank = points, bank
        self._misfits, self._similarities = _match(points[LIMB_JOINTS], bank)
        self._misfits /= 0.4 * self._misfits.min() + 0.002

    def guesses(self) -> list[LiftedPose]:
        """One for each likely way that the torso is turned."""
        best = np.argpartition(self._misfits, CANDIDATES, axis=None)[:CANDIDATES]
        yaws, poses = np.unravel_index(best, self._misfits.shape)
        weights = _shares(self._misfits[yaws, poses])
        similarities = self._similarities[yaws, poses]
        roll, yaw = np.outer(np.angle(similarities), (0, 0, 1)), np.outer(YAWS[yaws], (0, 1, 0))
        roots = rotation(roll) @ rotation(yaw) @ _upright(self._bank)[0][poses]
        alike = roots.reshape(-1, 9) @ roots.reshape(-1, 9).T > 1 + 2 * np.cos(SAME_TURN)
        guesses: list[LiftedPose] = []
        while len(guesses) < MAX_GUESSES and weights.sum() > 0.05:
            group = weights * alike[(alike @ weights).argmax()]
            weights, share = weights - group, group.sum()
            left, _, right = np.linalg.svd(np.tensordot(group, roots, 1))
            angles = np.tensordot(group / share, self._bank.angles[poses], 1)
            guess = LiftedPose(angles, left @ right, group @ np.abs(similarities) / share, -np.log(share))
            guesses.append(self.with_limbs(guess, np.zeros(len(angles), np.int8)))
        return guesses

    def with_limbs(self, guess: LiftedPose, depths: NDArray[np.int8]) -> LiftedPose:
        """Choose each limb by itself, so that the bank need not hold the whole pose."""
        bank, angles = self._bank, guess.angles.copy()
        whole = WHOLE_POSE_SAY * self._misfits.min(0)
        for limb, bones in zip(LIMBS.values(), _limb_bones(bank), strict=True):
            moving = list(limb[1:])
            seen = guess.root.astype(np.float32) @ bones
            wanted = np.diff(self._points[list(limb)], axis=0)[..., None] / guess.scale
            costs = whole + np.nansum((seen[:, :2] - wanted) ** 2, (0, 1)) / (2 * LIMB_SPREAD**2)
            costs += _CONTRARY * (seen[:, 2] * depths[moving, None] < 0).sum(0)
            best = np.argpartition(costs, CANDIDATES)[:CANDIDATES]
            weights, ways = _shares(costs[best]), (1, 2) @ (seen[:, 2, best] > 0)
            weights *= ways == np.bincount(ways, weights).argmax()
            angles[moving] = np.tensordot(weights / weights.sum(), bank.angles[best][:, moving], 1)
        return replace(guess, angles=angles)


def _shares(costs: Floats | Singles) -> Floats:
    weights = np.exp(costs.min() - costs.astype(float))
    return weights / weights.sum()


def _match(points: Floats, bank: PoseBank) -> tuple[Singles, NDArray[np.complex64]]:
    """For each yaw and pose: the share of the points' spread unexplained, and the best roll and scale."""
    labelled = ~np.isnan(points[:, 0])
    label = (points[labelled] - points[labelled].mean(0)).astype(np.float32)
    x, y, z = places = _upright(bank)[1][:, labelled]
    places -= places.mean(1, keepdims=True)
    cos, sin = np.cos(YAWS)[:, None], np.sin(YAWS)[:, None]
    # Points are complex numbers, so that a product both turns and scales.
    x_along, y_along, z_along = (label[:, 0] @ axis + 1j * (label[:, 1] @ axis) for axis in places)
    products = cos * x_along + sin * z_along - 1j * y_along
    spreads = (
        cos**2 * (x * x).sum(0) + 2 * cos * sin * (x * z).sum(0) + sin**2 * (z * z).sum(0) + (y * y).sum(0)
    )
    sizes = np.abs(products) + 1e-9
    misfits = 1 - sizes**2 / (spreads * (label**2).sum()) + LEAN_COST * (1 - products.real / sizes)
    return misfits, products / spreads


@lru_cache(1)
def _upright(bank: PoseBank) -> tuple[Singles, Singles]:
    """What stands each pose up as it was captured, and its limbs' joints then, as (3, joints, poses)."""
    ups = bank.ups.astype(float)
    left = np.where(np.abs(ups[:, :1]) < 0.9, (1.0, 0, 0), (0, 0, 1.0))
    turns = (frame(ups, left)[..., [1, 0, 2]] * (1, 1, -1)).astype(np.float32)
    return turns.mT, (bank.joints[:, LIMB_JOINTS] @ turns).T.copy()


@lru_cache(1)
def _limb_bones(bank: PoseBank) -> Singles:
    """(limbs, upper and lower, 3, poses)."""
    return np.diff(bank.joints[:, list(LIMBS.values())], axis=2).transpose(1, 2, 3, 0).copy()
