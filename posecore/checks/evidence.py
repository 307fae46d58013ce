"""How well each place suits a person's joint, by their other joints and by a model's view of the photo."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from ..data.pose import ABSENT, Order, Places, Pose, as_places
from ..odds import log_sum
from .shapes import Expectation, Floats, Shapes, namings
from .sighting import Sighting

_TERMS = {
    "shape": 2.3,
    "shape, where the model lacks the joint": 0.6,
    "too long": 1.1,
    "too short": 1.4,
    "near the model's, or not": 0.5,
    "near or not, by its confidence": 1.0,
    "near, by its confidence": 0.3,
    "near, by the other joints": 0.3,
    "map": 0.1,
    "map's peaks": 0.6,
    "map of either side": 0.4,
}
"""Their weights, until those are fitted to a user's labels."""
USUAL_WEIGHTS = np.array(list(_TERMS.values()))
MISTAKE_RATE = 0.003
"""Of joints, before any evidence."""
_MISTAKE_REACH = 0.7
"""Upper bodies."""
_TAIL = 4.0
_LOST = -2.0
"""A model that has lost a joint may put it anywhere, so beyond this, further is hardly worse."""
_USUAL_SPREAD, _IMAGINED_JOINTS = 0.08, 4
_SAME_SPOT = 0.3
_FAINTEST = 1e-4
_TRIED = 400
_REACH = 6.0
"""Standard deviations around a joint's expected place in which others are tried."""
_FITTED_JOINTS = 2000
_WEIGHT_SPREAD = 0.4

# A sunflower's seeds, closer together near the middle, and the log of the area that each stands for.
_SHARES = (np.arange(_TRIED) + 0.5) / _TRIED
_SEEDS = _SHARES**0.8 * np.exp(1j * np.pi * (3 - 5**0.5) * np.arange(_TRIED))
_SEED_AREAS = np.log(1.6 * np.pi * _SHARES**0.6 / _TRIED)


@dataclass(frozen=True, eq=False)
class Calibration:
    """How one model's estimates relate to one user's labels."""

    biases: Places
    """From the model's place for each joint to the user's."""
    spreads: Floats
    weights: Floats = field(default_factory=USUAL_WEIGHTS.copy)


class AlignedPose:
    """A labelled person, named, turned and scaled as `shapes` has people, and what a model saw there."""

    def __init__(self, pose: Pose, fold: int, shapes: Shapes, sighting: Sighting | None) -> None:
        self.shapes, self.fold, self.sighting = shapes, fold, sighting
        self.order, self.unit = shapes.standing(pose.points, fold)
        pose = pose.take(self.order)
        self.places: Places = as_places(pose.points) / self.unit
        self.is_stated = pose.stated
        self.seen: Places = np.full_like(self.places, np.nan)
        self.seen_as: Order = np.arange(len(self.places))
        self.confidences = np.zeros(len(self.places))
        if sighting:
            orders = np.array(namings(shapes.skeleton))
            seen = as_places(sighting.pose.points)[orders] / self.unit
            best = np.argmin([_disagreement(apart[np.isfinite(apart)]) for apart in seen - self.places])
            self.seen, self.seen_as = seen[best], orders[best]
            if sighting.pose.confidences is not None:
                self.confidences = sighting.pose.confidences[self.seen_as] * ~pose.occluded

    def corrected(self, calibration: Calibration) -> Places:
        """The model's joints, where this user would put them."""
        return self.seen + calibration.biases[self.seen_as]

    def agreement(self, calibration: Calibration) -> Floats:
        """For each joint, the share of the others on which label and model agree.

        It is low where the model saw someone else.
        """
        apart = np.abs(self.corrected(calibration) - self.places)
        is_near, is_compared = apart < _SAME_SPOT, np.isfinite(apart)
        return (is_near.sum() - is_near) / np.maximum(is_compared.sum() - is_compared, 1)

    def terms(self, poses: Places, expected: Expectation, tried: Places, calibration: Calibration) -> Floats:
        """(terms, poses, joints, tried): log likelihoods of each joint at `tried`, the rest as in `poses`."""
        apart = tried - expected.places[..., None]
        (xx, xy), (_, yy) = np.moveaxis(expected.precisions, (-2, -1), (0, 1))[..., None]
        shape = _heavy_tailed(xx * apart.real**2 + 2 * xy * apart.real * apart.imag + yy * apart.imag**2)
        too_long, too_short = self._length_terms(poses, tried)
        spreads = calibration.spreads[self.seen_as, None]
        near = _heavy_tailed((np.abs(tried - self.corrected(calibration)[:, None]) / spreads) ** 2)
        surely_near = near * 2 * self.confidences[:, None] ** 2
        own, twins = self._read_maps(tried - calibration.biases[self.seen_as, None])
        terms = {
            "shape": shape,
            "shape, where the model lacks the joint": shape * np.isnan(self.seen)[:, None],
            "too long": too_long,
            "too short": too_short,
            "near the model's, or not": np.maximum(near, _LOST),
            "near or not, by its confidence": np.maximum(surely_near, _LOST),
            "near, by its confidence": surely_near,
            "near, by the other joints": near * self.agreement(calibration)[:, None] ** 3,
            "map": np.log(own + _FAINTEST),
            "map's peaks": 4 * np.sqrt(own),
            "map of either side": np.log(own + twins + _FAINTEST),
        }
        return np.nan_to_num(np.array([terms[name] for name in _TERMS]))

    def alternatives(self, calibration: Calibration) -> tuple[Places, Floats, Floats]:
        """Places for each joint, the first being its label; their terms; and the log of their areas."""
        poses = self.places[None]
        expected = self.shapes.expect(poses, self.fold)
        (xx, _), (_, yy) = np.moveaxis(expected.precisions[0], (-2, -1), (0, 1))
        reach = np.minimum(_REACH / np.sqrt(np.minimum(xx, yy)), 2.0)[:, None]
        tried = np.hstack([poses.T, expected.places.T + reach * _SEEDS])
        # The label stands for a small area too, which bounds its density where no seed lies near it.
        areas = np.nan_to_num(2 * np.log(reach)) + np.r_[_SEED_AREAS[0], _SEED_AREAS]
        return tried, self.terms(poses, expected, tried[None], calibration)[:, 0], areas

    def _length_terms(self, poses: Places, tried: Places) -> Floats:
        """Limbs too long, and too short."""
        shapes, terms = self.shapes, np.zeros((2, *tried.shape))
        for ends, others in ((shapes.children, shapes.parents), (shapes.parents, shapes.children)):
            lengths = np.abs(tried[:, ends] - poses[:, others, None])
            stretch = np.nan_to_num(shapes.stretch(lengths.swapaxes(1, 2)).swapaxes(1, 2))
            costs = _heavy_tailed(stretch**2)
            owners = np.equal.outer(np.arange(poses.shape[1]), ends).astype(float)
            terms += owners @ np.array([costs * (stretch > 0), costs * (stretch < 0)])
        return terms

    def _read_maps(self, tried: Places) -> Floats:
        """Each joint's own map at `tried`, and its twin's."""
        from scipy.ndimage import map_coordinates

        values = np.zeros((2, *tried.shape))
        if self.sighting:
            maps, lanes = self.sighting.maps, self.sighting.lanes[self.seen_as]
            cells = np.nan_to_num((tried * self.unit - complex(*maps.origin)) / maps.step)
            for joint in np.flatnonzero(np.isfinite(self.seen)).tolist():
                where = cells[:, joint].imag, cells[:, joint].real
                for side, lane in enumerate(lanes[[joint, self.shapes.skeleton.mirror[joint]]]):
                    if lane != ABSENT:
                        values[side, :, joint] = map_coordinates(maps.values[..., lane], where, order=1)
        return values


def _disagreement(apart: Places) -> float:
    """Whatever shift the whole pose has."""
    return float(np.minimum(np.abs(apart - _median(apart)), _SAME_SPOT).sum()) if len(apart) else 0.0


def _median(places: Places) -> complex:
    return complex(np.median(places.real), np.median(places.imag))


def _heavy_tailed(squared: Floats) -> Floats:
    return -np.log1p(squared / _TAIL)


def mistake_density(distance: NDArray) -> Floats:
    """The log of how often a slip puts a joint this far from its place. Small ones are no mistakes."""
    share = (distance / _MISTAKE_REACH) ** 2 + 1e-9
    return np.log(MISTAKE_RATE * 2 / (np.pi * _MISTAKE_REACH**2) * share / (1 + share) ** 3)


def calibrate(people: Sequence[AlignedPose], joints: int) -> Calibration:
    """Learn from the labels themselves where the model is always off, and how far to trust each term."""
    errors = np.full((len(people), joints), np.nan, complex)
    for row, aligned in zip(errors, people, strict=True):
        row[aligned.seen_as] = np.where(aligned.is_stated, aligned.places - aligned.seen, np.nan)
    biases, spreads = zip(*(_bias_and_spread(joint[np.isfinite(joint)]) for joint in errors.T), strict=True)
    calibration = Calibration(np.array(biases), np.array(spreads))
    return replace(calibration, weights=_fit_weights(people, calibration))


def _bias_and_spread(errors: Places) -> tuple[complex, float]:
    if not len(errors):
        return 0j, _USUAL_SPREAD
    trust = len(errors) / (len(errors) + _IMAGINED_JOINTS)
    bias = trust * _median(errors)
    return bias, trust * float(np.median(np.abs(errors - bias))) / 1.18 + (1 - trust) * _USUAL_SPREAD + 0.005


def _fit_weights(people: Sequence[AlignedPose], calibration: Calibration) -> Floats:
    """The weights under which the labels are likeliest, allowing that a few of them are mistakes."""
    from scipy.optimize import minimize

    stated = np.cumsum([aligned.is_stated.sum() for aligned in people])
    if not stated.any():
        return USUAL_WEIGHTS
    parts = []
    for aligned in people[: int(np.searchsorted(stated, _FITTED_JOINTS)) + 1]:
        if (joints := aligned.is_stated).any():
            _, own, area = aligned.alternatives(calibration)
            parts.append((own[:, joints].astype(np.float32), area[joints].astype(np.float32)))
    terms, areas = (np.concatenate(part, axis=-2) for part in zip(*parts, strict=True))
    slip = mistake_density(np.array(_MISTAKE_REACH))

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores = np.tensordot(weights.astype(np.float32), terms, 1)
        total = log_sum(scores + areas)
        either = np.logaddexp(right := scores[:, 0] - total, slip)
        means = np.einsum("tjk,jk->tj", terms, np.exp(scores + areas - total[:, None]))
        strayed = (weights - USUAL_WEIGHTS) / _WEIGHT_SPREAD
        gradient = strayed / _WEIGHT_SPREAD - (terms[..., 0] - means) @ np.exp(right - either)
        return float(strayed @ strayed / 2 - either.sum()), gradient

    bounds = [(0, None)] * len(USUAL_WEIGHTS)
    return minimize(loss, USUAL_WEIGHTS, jac=True, bounds=bounds, options={"ftol": 1e-5, "maxiter": 30}).x
