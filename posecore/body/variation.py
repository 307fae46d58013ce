"""Other shapes and poses for a fitted person."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..errors import PoseError
from .bank import PoseBank, bundled_bank
from .figure import Figure
from .fitting import Fit
from .model import COMPONENTS, body_model
from .rig import LIMBS, TIPS, Floats

NEAR = 0.09
"""Metres of mean joint distance within which a captured pose may stand in for the person's."""
MAX_POSES = 500
SIGMAS, MAX_SIGMAS = 2.0, 4.0
MAX_STRETCH = 1.35
"""A bone that seems to grow or shrink by more than this would smear its pixels."""


@dataclass(frozen=True)
class Sampling:
    sigmas: float = SIGMAS
    """How many standard deviations from the mean each component of a shape may lie."""
    gaussian: bool = False
    """Otherwise uniform."""
    reshape: bool = True
    animate: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.sigmas <= MAX_SIGMAS:
            raise PoseError(f"Shapes vary by 0 to {MAX_SIGMAS:g} standard deviations, not {self.sigmas:g}.")

    def shape(self, rng: np.random.Generator) -> Floats:
        draws = rng.uniform(-1, 1, COMPONENTS)
        if not self.gaussian:
            return self.sigmas * draws
        from scipy.special import erf, erfinv

        return np.sqrt(2) * erfinv(draws * erf(self.sigmas / np.sqrt(2)))


class Varier:
    def __init__(self, fit: Fit, bank: PoseBank | None = None, limbs: Iterable[str] | None = None) -> None:
        """limbs: those that may move, if they are free too."""
        self.fit, self._bank = fit, bank
        allowed = set(LIMBS if limbs is None else limbs)
        self.limbs = [name for name in fit.free_limbs if name in allowed]

    @property
    def poses(self) -> int:
        """How many captured poses the person can take."""
        return len(self.animations)

    def sample(self, rng: np.random.Generator, sampling: Sampling) -> Figure:
        shape = sampling.shape(rng) if sampling.reshape else self.fit.body.shape
        moved = sampling.animate and self.poses
        return self.fit.varied(
            shape, self.animations[rng.integers(self.poses)] if moved else self.fit.body.angles
        )

    def dialled(self, height: float = 0.0, build: float = 0.0, pose: int = 0) -> Figure:
        """Standard deviations from the person's own shape. Pose 0 is their own, and 1 the nearest to it."""
        model, body = body_model(), self.fit.body
        angles = self.animations[pose - 1] if pose else body.angles
        return self.fit.varied(body.shape + height * model.height + build * model.build, angles)

    @cached_property
    def animations(self) -> Floats:
        """(poses, joints, 3), the nearest first: the fitted angles, with free limbs from the bank."""
        own, limbs = self.fit.body.angles, self.limbs
        if not limbs:
            return np.zeros((0, *own.shape))
        bank = self._bank or bundled_bank()
        distances = bank.distances(own)
        near = np.flatnonzero(distances < NEAR)
        near = near[distances[near].argsort(kind="stable")]
        captured = bank.angles[near[:: -(-len(near) // MAX_POSES) or 1]]
        angles = np.tile(own, (len(captured), 1, 1))
        for name in limbs:
            angles[:, LIMBS[name][1:]] = captured[:, LIMBS[name][1:]]
        points = self.fit.projected(body_model().markers(self.fit.body.shape, angles, self.fit.body.root))
        usable = np.array([self._stays_whole(name, points) for name in limbs])
        for name, fine in zip(limbs, usable, strict=True):
            angles[np.ix_(~fine, LIMBS[name][1:])] = own[list(LIMBS[name][1:])]
        return angles[usable.any(0)]

    def _stays_whole(self, name: str, points: Floats) -> NDArray[np.bool_]:
        """In which poses the limb keeps clear of the rest of the body, and keeps its length in the photo."""
        limb = list(LIMBS[name])
        joints, own = points[:, limb], self.fit.figure.joints[limb]
        now, before = (np.linalg.norm(np.diff(chain, axis=-2), axis=-1) for chain in (joints, own))
        unstretched = ((now < before * MAX_STRETCH) & (before < now * MAX_STRETCH)).all(1)
        tip = points[:, TIPS][:, list(LIMBS).index(name)]
        probes = np.stack([joints[:, 1], joints[:, 1:].mean(1), joints[:, 2], (joints[:, 2] + tip) / 2], 1)
        return unstretched & ~self.fit.parts.on_other_parts(name, probes).any(1)
