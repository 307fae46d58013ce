"""From where a base puts its joints to where this user puts theirs.

Each joint is a weighted sum of the base's. Points are complex numbers, so the same weights hold however the
person is placed, turned and scaled.
"""

from dataclasses import dataclass, replace
from itertools import starmap

import numpy as np
from numpy.typing import NDArray

from ..data.pose import ABSENT, Places, as_places, as_points, matching_order
from ..data.skeleton import Skeleton
from .guess import Guess

_RIDGE = 1.0
_USUAL_ERROR = 0.08
"""In upper bodies. Larger errors are the base's mistakes, not its habits, and count for less."""
_REWEIGHTINGS = 6


@dataclass(frozen=True, eq=False)
class Adapter:
    skeleton: Skeleton
    weights: NDArray[np.complex128]
    """(joints, the base's joints). Each row sums to 1."""
    errors: NDArray[np.float64]
    """In upper bodies: each joint's median error in training."""

    def apply(self, guess: Guess) -> Guess:
        points, sizes = self.weights @ as_places(guess.points), np.abs(self.weights) ** 2
        order, maps = matching_order(guess.skeleton, self.skeleton), guess.maps
        return replace(
            guess,
            skeleton=self.skeleton,
            points=as_points(points),
            confidences=sizes @ guess.confidences / sizes.sum(axis=1),
            outside=guess.outside[sizes.argmax(axis=1)],
            errors=self.errors,
            maps=maps and replace(maps, values=maps.values[..., order] * (order != ABSENT)),
        )


def fit_adapter(
    skeleton: Skeleton, guesses: list[Guess], truths: NDArray[np.float64], repeats: int
) -> Adapter:
    """truths: (guesses, joints, 2), NaN where unlabelled. repeats: the guesses of each person."""
    source = guesses[0].skeleton
    sizes = np.array([[guess.upper_body] for guess in guesses])
    guessed, true = (
        as_places(np.array([guess.points for guess in guesses])) / sizes,
        as_places(truths) / sizes,
    )
    both_guessed = np.concatenate([guessed, -guessed[:, source.mirror].conj()])
    both_true = np.concatenate([true, -true[:, skeleton.mirror].conj()])

    def fit(joint: int, anchor: int) -> tuple[Places, float]:
        plain = _fit_joint(guessed, true[:, joint], anchor, _RIDGE * repeats)
        if not (skeleton.can_mirror and source.can_mirror):
            return plain
        mirrored = _fit_joint(both_guessed, both_true[:, joint], anchor, _RIDGE * repeats)
        if skeleton.mirror[joint] != joint:
            return mirrored
        # With no twin it may still keep to one side, as a watch does, and mirror images then contradict it.
        return plain if plain[1] < mirrored[1] - _USUAL_ERROR else mirrored

    weights, errors = zip(*starmap(fit, enumerate(matching_order(source, skeleton))), strict=True)
    return Adapter(skeleton, np.array(weights), np.array(errors))


def _fit_joint(guessed: Places, true: Places, anchor: int, ridge: float) -> tuple[Places, float]:
    """A robust ridge regression of the way from the base's nearest joint. Far joints are trusted less."""
    guessed, true = guessed[~np.isnan(true)], true[~np.isnan(true)]
    if anchor == ABSENT:
        anchor = int(np.median(np.abs(guessed - true[:, None]), axis=0).argmin())
    limbs, way = guessed - guessed[:, [anchor]], true - guessed[:, anchor]
    penalty = ridge * np.diag(np.square(np.abs(limbs).mean(axis=0) + 0.05))
    trust = np.ones(len(way))
    for _ in range(_REWEIGHTINGS):
        weighted = limbs.conj().T * trust
        weights = np.linalg.solve(weighted @ limbs + penalty, weighted @ way)
        errors = np.abs(way - limbs @ weights)
        trust = 1 / (1 + np.square(errors / _USUAL_ERROR))
    weights[anchor] += 1 - weights.sum()
    return weights.astype(np.complex128), float(np.median(errors))
