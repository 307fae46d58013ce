"""What a set's own labels say about where a joint lies, given the person's other joints.

Places here are complex numbers, x + yi, in upper bodies, with the person turned to stand like the others.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..data.pose import Order, Places, Points, as_places, as_points
from ..data.sides import can_face, facing_camera, swap_order
from ..data.skeleton import Skeleton
from ..structure.geometry import edge_lengths
from ..training.screening import Poses, usual_proportions

Floats = NDArray[np.float64]

FOLDS = 5
"""A person is measured against the other folds, so that a mistake cannot vouch for itself."""
_MOST_PEOPLE = 5000
_LONGEST = 1.4
"""Times the median limb's stretch: a longer limb adds no more to a person's size."""
_WILD = 3.0
_IMAGINED_PEOPLE = 4
"""The weight of the spreads that are assumed before any label is seen."""
_PERSON_FREEDOM = 6
"""Of Student's t: someone whose other joints are unusual is expected to be unusual in this one too."""
_ANYWHERE, _ANY_TURN_OR_SIZE = 100.0, 0.01
"""Variances."""


class Expectation(NamedTuple):
    """Of each joint, given the others. The leading axes are the poses'."""

    places: Places
    precisions: Floats
    """(..., joints, 2, 2)"""


def steady_size(points: Points, skeleton: Skeleton, proportions: Floats) -> float:
    """The upper body that the limbs measure, whatever one stray joint does; 0 if no limb is labelled."""
    lengths = edge_lengths(points, skeleton)
    if not (known := (lengths > 0) & (proportions > 0)).any():
        return 0.0
    lengths, usual = lengths[known], proportions[known]
    return float(np.minimum(lengths, _LONGEST * np.median(lengths / usual) * usual).sum() / usual.sum())


@lru_cache(maxsize=64)
def namings(skeleton: Skeleton) -> list[Order]:
    """The orders that say nothing about the picture: arms and legs, each seen from the front or behind."""
    swaps = product((False, True), repeat=2) if can_face(skeleton) else [(False, False)]
    return [swap_order(skeleton, *swap) for swap in swaps]


class Shapes:
    """A Gaussian over all limbs together, and each limb's range of lengths."""

    def __init__(self, poses: Poses, skeleton: Skeleton) -> None:
        self.skeleton = skeleton
        self.parents, self.children = np.array(skeleton.edges).T
        # The step leaves each person in the fold that their index gives.
        poses = poses[:: 1 + FOLDS * (len(poses) // _MOST_PEOPLE)]
        poses = np.array([facing_camera(points, skeleton) for points in poses])
        self.proportions = usual_proportions(poses, np.zeros(len(poses)), skeleton)
        scales = np.array([1 / (self.size(points) or np.nan) for points in poses])
        places, folds = as_places(poses) * scales[:, None], np.arange(len(poses)) % FOLDS
        if skeleton.can_mirror:
            places, folds = np.vstack([places, -places.conj()[:, skeleton.mirror]]), np.tile(folds, 2)
        limbs = self._credible(self.limbs(places))
        for _ in range(2):
            mean = _mean(limbs)
            self._upright = mean / (_mean(np.abs(limbs - mean) ** 2) + 0.01)
            limbs = limbs / self._turn(limbs)[:, None]
        self._measure_lengths(np.abs(limbs))
        self._gaussians = [self._fit(limbs[folds != fold]) for fold in range(FOLDS)]
        self._precision: Callable[[int, bytes], Floats] = lru_cache(4 * FOLDS)(self._invert)

    def limbs(self, places: Places) -> Places:
        return places[..., self.children] - places[..., self.parents]

    def size(self, points: Points) -> float:
        return steady_size(points, self.skeleton, self.proportions)

    def standing(self, points: Points, fold: int) -> tuple[Order, complex]:
        """The naming in which a person is most usual, and what to divide their pixels by."""
        size, orders = self.size(points), namings(self.skeleton)
        named = as_places(points)[np.array(orders)] / size
        turns = self._turn(self.limbs(named))
        oddness = [self._pulls(places, fold)[1].sum() for places in named / turns[:, None]]
        best = int(np.argmin(oddness))
        return orders[best], complex(size * turns[best])

    def expect(self, places: Places, fold: int) -> Expectation:
        """places: (poses, joints), all with the same joints labelled. The others get NaN."""
        known = ~np.isnan(places[0])
        count = int(known.sum())
        pulls, oddness = self._pulls(places, fold)
        own = self._precision(fold, known.tobytes()).reshape(count, 2, count, 2)
        own = own[np.arange(count), :, np.arange(count)]
        errors = np.einsum("jab,pjb->pja", np.linalg.inv(own), pulls)
        others = oddness.sum(axis=(1, 2))[:, None] - (errors * pulls).sum(axis=-1)
        tightness = (_PERSON_FREEDOM + 2 * count - 2) / (_PERSON_FREEDOM + others)
        expected, precisions = places.copy(), np.full((*places.shape, 2, 2), np.nan)
        expected[:, known] -= as_places(errors)
        precisions[:, known] = own * tightness[..., None, None]
        return Expectation(expected, precisions)

    def stretch(self, lengths: Floats) -> Floats:
        """How many spreads too long each limb is; negative if too short. Limbs are the last axis."""
        excess = lengths - self.lengths
        return excess / np.where(excess > 0, self._longer, self._shorter)

    def _credible(self, limbs: Places) -> Places:
        """Without those so long that one would throw off every mean."""
        return np.where(np.abs(limbs) < _WILD * self.proportions + 0.5, limbs, np.nan)

    def _turn(self, limbs: Places) -> Places:
        return np.exp(1j * np.angle(np.nansum(self._credible(limbs) * self._upright.conj(), axis=-1)))

    def _measure_lengths(self, lengths: Floats) -> None:
        """Limbs shrink as they point at the camera but cannot grow, so each side has its own spread."""
        short, self.lengths, long = np.nanquantile(lengths, (0.1, 0.5, 0.9), axis=0)
        counts, assumed = np.isfinite(lengths).sum(axis=0), 0.15 * self.lengths + 0.02
        self._shorter, self._longer = (
            (counts * np.abs(end - self.lengths) / 1.28 + 2 * _IMAGINED_PEOPLE * assumed)
            / (counts + 2 * _IMAGINED_PEOPLE)
            + 0.005
            for end in (short, long)
        )

    def _fit(self, limbs: Places) -> tuple[Floats, Floats]:
        """The joints' mean and covariance. With few people it falls back on limbs that move on their own."""
        mean, counts = _mean(limbs), np.repeat(np.isfinite(limbs).sum(axis=0), 2)
        apart = np.nan_to_num(limbs - mean)
        reach = 3 * np.sqrt(_mean(np.abs(limbs - mean) ** 2))
        rows = as_points(apart * np.minimum(1, reach / (np.abs(apart) + 1e-9))).reshape(len(limbs), -1)
        scatter = rows.T @ rows
        alone = np.kron(np.eye(len(mean)), np.ones((2, 2)))
        scatter *= alone + (1 - alone) * len(limbs) / (len(limbs) + len(mean))
        scatter += np.diag(np.repeat(_IMAGINED_PEOPLE * (0.25 * self.lengths + 0.03) ** 2, 2))
        scatter /= np.sqrt(np.outer(counts + _IMAGINED_PEOPLE, counts + _IMAGINED_PEOPLE))
        for change in as_points(np.array([mean, 1j * mean])).reshape(2, -1):
            scatter += _ANY_TURN_OR_SIZE * np.outer(change, change)
        paths = np.zeros((len(self.skeleton), len(mean)))
        for limb, (parent, child) in enumerate(self.skeleton.edges):
            paths[child] = paths[parent]
            paths[child, limb] = 1
        to_joints = np.kron(paths, np.eye(2))
        shift = np.kron(np.full((len(paths), len(paths)), _ANYWHERE), np.eye(2))
        return as_points(paths @ mean), to_joints @ scatter @ to_joints.T + shift

    def _invert(self, fold: int, known: bytes) -> Floats:
        rows = np.repeat(np.frombuffer(known, bool), 2)
        return np.asarray(np.linalg.inv(self._gaussians[fold][1][np.ix_(rows, rows)]), float)

    def _pulls(self, places: Places, fold: int) -> tuple[Floats, Floats]:
        """For the labelled joints: the gradient of half the squared Mahalanobis distance, and its terms."""
        known = ~np.isnan(places.reshape(-1, places.shape[-1])[0])
        apart = as_points(places[..., known]) - self._gaussians[fold][0][known]
        apart -= apart.mean(axis=-2, keepdims=True)
        flat = apart.reshape(*apart.shape[:-2], -1)
        pulls = (flat @ self._precision(fold, known.tobytes())).reshape(apart.shape)
        return pulls, pulls * apart


def _mean(values: NDArray) -> NDArray:
    """Down the first axis, passing over NaN; 0 where there is nothing else."""
    return np.nansum(values, axis=0) / np.maximum(np.isfinite(values).sum(axis=0), 1)
