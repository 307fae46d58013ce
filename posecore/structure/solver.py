"""Exact max-sum and sum-product inference over candidates, for every component of the mixture at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernels.jit import inlined, kernel
from ..kernels.simd import largest, load_half, maximum, store
from ..odds import log_sum
from .mixture import COMPONENTS, TABLE_RADIUS, Mixture

Floats = NDArray[np.float32]
Indices = NDArray[np.int64]


def pair_priors(mixture: Mixture, places: Floats, weight: float) -> Floats:
    """(edges, parent's candidate, child's candidate, COMPONENTS): `weight` times the spatial score."""
    return _look_up(mixture.edges, mixture.tables, mixture.steps, places, weight)


@kernel
def _look_up(edges: Indices, tables: Floats, steps: Floats, places: Floats, weight: float) -> Floats:
    count, side = places.shape[1], tables.shape[1]
    priors = np.empty((len(edges), count, count, COMPONENTS), np.float32)
    for edge in range(len(edges)):
        parents, children, scale = places[edges[edge, 0]], places[edges[edge, 1]], 1 / steps[edge]
        for one in range(count):
            for other in range(count):
                column = int((children[other, 0] - parents[one, 0]) * scale + TABLE_RADIUS + 0.5)
                row = int((children[other, 1] - parents[one, 1]) * scale + TABLE_RADIUS + 0.5)
                entry = (edge * side + min(max(row, 0), side - 1)) * side + min(max(column, 0), side - 1)
                store(
                    priors,
                    ((edge * count + one) * count + other) * COMPONENTS,
                    load_half(tables, entry * COMPONENTS) * weight,
                )
    return priors


@inlined
def _through(
    priors: Floats, limbs: Floats, below: Floats, edge: int, child: int, one: int, other: int
) -> Any:
    """The best score of an edge and all below it, given the candidates at both its ends."""
    count = limbs.shape[1]
    pair = load_half(priors, ((edge * count + one) * count + other) * COMPONENTS) + limbs[edge, one, other]
    return pair + load_half(below, (child * count + other) * COMPONENTS)


@kernel
def _pass_up(edges: Indices, unaries: Floats, priors: Floats, limbs: Floats) -> tuple[Floats, Floats]:
    """Return each candidate's best subtree score, and each edge's message to its parent."""
    joints, count = unaries.shape
    below, messages = (
        np.empty((joints, count, COMPONENTS), np.float32),
        np.empty((len(edges), count, COMPONENTS), np.float32),
    )
    for joint in range(joints):
        for one in range(count):
            for component in range(COMPONENTS):
                below[joint, one, component] = unaries[joint, one]
    for edge in range(len(edges) - 1, -1, -1):
        parent, child = edges[edge, 0], edges[edge, 1]
        for one in range(count):
            best = _through(priors, limbs, below, edge, child, one, 0)
            for other in range(1, count):
                best = maximum(best, _through(priors, limbs, below, edge, child, one, other))
            store(messages, (edge * count + one) * COMPONENTS, best)
            place = (parent * count + one) * COMPONENTS
            store(below, place, load_half(below, place) + best)
    return below, messages


@kernel
def best_pose(edges: Indices, unaries: Floats, priors: Floats, limbs: Floats) -> tuple[Indices, float]:
    """Return the candidate chosen for each joint, and the pose's score.

    edges: (parent, child), root first. unaries: (joints, candidates). limbs: (edges, candidates, candidates).
    """
    below, _ = _pass_up(edges, unaries, priors, limbs)
    root, count = edges[0, 0], unaries.shape[1]
    chosen, component, score = np.zeros(len(unaries), np.int64), 0, -np.inf
    for one in range(count):
        for lane in range(COMPONENTS):
            if below[root, one, lane] > score:
                chosen[root], component, score = one, lane, below[root, one, lane]
    for edge in range(len(edges)):
        one, child, best = chosen[edges[edge, 0]], edges[edge, 1], -np.inf
        for other in range(count):
            value = (
                priors[edge, one, other, component] + limbs[edge, one, other] + below[child, other, component]
            )
            if value > best:
                chosen[child], best = other, value
    return chosen, score


@kernel
def pair_marginals(edges: Indices, unaries: Floats, priors: Floats, limbs: Floats) -> Floats:
    """(edges, candidates, candidates): the score of the best pose that uses each pair."""
    below, messages = _pass_up(edges, unaries, priors, limbs)
    count = unaries.shape[1]
    whole, marginals = below.copy(), np.empty_like(limbs)
    for edge in range(len(edges)):
        parent, child = edges[edge, 0], edges[edge, 1]
        whole[child].fill(-np.inf)
        for one in range(count):
            rest = load_half(whole, (parent * count + one) * COMPONENTS) - load_half(
                messages, (edge * count + one) * COMPONENTS
            )
            for other in range(count):
                pose = rest + _through(priors, limbs, below, edge, child, one, other)
                place = (child * count + other) * COMPONENTS
                store(whole, place, maximum(load_half(whole, place), pose))
                marginals[edge, one, other] = largest(pose)
    return marginals


def joint_marginals(
    edges: Indices, unaries: Floats, priors: Floats, limbs: Floats, temperature: float = 1.0
) -> NDArray[np.float64]:
    """(joints, candidates): the chance that each joint is at each candidate, over all poses and components.

    A pose's weight is exp(score / temperature).
    """
    pairs = (priors + limbs[..., None].astype(np.float64)) / temperature
    beliefs = np.repeat(unaries[..., None].astype(np.float64) / temperature, COMPONENTS, axis=2)
    upwards = np.empty((len(edges), *beliefs.shape[1:]))
    for edge, (parent, child) in reversed(list(enumerate(edges))):
        upwards[edge] = log_sum(pairs[edge] + beliefs[child], axis=1)
        beliefs[parent] += upwards[edge]
    for edge, (parent, child) in enumerate(edges):
        beliefs[child] += log_sum(pairs[edge] + (beliefs[parent] - upwards[edge])[:, None], axis=0)
    totals = log_sum(beliefs, axis=2)
    return np.exp(totals - log_sum(totals, axis=1)[:, None])
