"""The likeliest mistake in one person's joints, and its remedy."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..data.pose import Order
from ..data.sides import can_face, leg_joints
from ..data.skeleton import Skeleton
from ..odds import log_sum
from .evidence import MISTAKE_RATE, AlignedPose, Calibration, mistake_density

_SAME_PEAK = 0.12
"""Upper bodies."""
_SWAP_RATE = MISTAKE_RATE / 10


class Move(NamedTuple):
    log_odds: float
    joint: int
    """As stored."""
    point: tuple[float, float]


class Swap(NamedTuple):
    log_odds: float
    order: Order
    """Of the stored joints."""


def likeliest_move(aligned: AlignedPose, calibration: Calibration) -> Move:
    tried, terms, areas = aligned.alternatives(calibration)
    scores = np.tensordot(calibration.weights, terms, 1)
    slipped = scores + areas + np.nan_to_num(mistake_density(np.abs(tried - tried[:, :1])))
    log_odds = np.where(np.isnan(aligned.places), -np.inf, log_sum(slipped) - scores[:, 0])
    joint = int(log_odds.argmax())
    peak = tried[joint, 1 + scores[joint, 1:].argmax()]
    weights = np.exp(slipped[joint] - slipped[joint].max()) * (np.abs(tried[joint] - peak) < _SAME_PEAK)
    place = np.average(tried[joint], weights=weights + 1e-300) * aligned.unit
    return Move(float(log_odds[joint]), int(aligned.order[joint]), (place.real, place.imag))


def likeliest_swap(aligned: AlignedPose, calibration: Calibration) -> Swap | None:
    own, is_known = np.arange(len(aligned.places)), np.isfinite(aligned.places)
    orders = np.vstack([own, possible_swaps(aligned.shapes.skeleton)])
    orders = np.where(is_known & is_known[orders], orders, own)
    if not (is_moved := orders != own).any():
        return None
    poses = aligned.places[orders]
    terms = aligned.terms(poses, aligned.shapes.expect(poses, aligned.fold), poses[..., None], calibration)
    scores = np.tensordot(calibration.weights, terms[..., 0], 1)
    gains = np.where(is_moved.any(axis=1), ((scores - scores[0]) * is_moved).sum(axis=1), -np.inf)
    best = int(gains.argmax())
    return Swap(float(gains[best] + np.log(_SWAP_RATE)), aligned.order[orders[best]][aligned.order])


@lru_cache(maxsize=64)
def possible_swaps(skeleton: Skeleton) -> Order:
    """(swaps, joints): each pair of twins alone, and with the rest of its limb."""
    twins, legs = np.array(skeleton.mirror), set(leg_joints(skeleton))
    groups = [] if can_face(skeleton) else [tuple(range(len(skeleton)))]
    for joint in np.flatnonzero(twins > np.arange(len(twins))).tolist():
        limb = {joint}
        for parent, child in skeleton.edges:
            if parent in limb and (child in legs) == (joint in legs):
                limb.add(child)
        groups += [(joint,), tuple(sorted(limb))]
    orders = np.tile(np.arange(len(twins)), (len(set(groups)), 1))
    for order, group in zip(orders, dict.fromkeys(groups), strict=True):
        both = [*group, *twins[list(group)]]
        order[both] = twins[both]
    return orders
