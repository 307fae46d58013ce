"""One view's pictorial-structure problem: candidates, their scores, and the best pose through them."""

import numpy as np
from numpy.typing import NDArray

from .candidates import IMPOSSIBLE, Candidates, find_candidates
from .mixture import Mixture
from .solver import Floats, Indices, best_pose, pair_marginals, pair_priors

_PRIOR_WEIGHT, _LIMB_WEIGHT = 3.0, 5.0
"""Beside 1 for a joint's log odds."""


class Problem:
    def __init__(
        self, mixture: Mixture, source: Floats | Candidates, prior_weight: float = _PRIOR_WEIGHT
    ) -> None:
        """source: the candidates, or the last layer's scores to take them from, (rows, columns, lanes)."""
        self.mixture = mixture
        self.places, self.unaries = (
            source if isinstance(source, Candidates) else find_candidates(source, len(mixture.skeleton))
        )
        self.priors = pair_priors(mixture, self.places, prior_weight)
        self.limbs = np.zeros(self.priors.shape[:3], np.float32)

    def likely_pairs(self, count: int) -> tuple[Indices, Indices, Indices]:
        """The `count` pairs of each edge on the best poses, as (edge, parent's, child's candidate)."""
        marginals = pair_marginals(self.mixture.edges, self.unaries, self.priors, self.limbs)
        edges, candidates = marginals.shape[:2]
        best = np.argpartition(marginals.reshape(edges, -1), -count)[:, -count:].ravel()
        return np.repeat(np.arange(edges), count), *np.divmod(best, candidates)

    def ends(self, pairs: tuple[Indices, Indices, Indices]) -> Floats:
        """(pairs, 2, 2): the places of both candidates."""
        edges, ones, others = pairs
        return self.places[self.mixture.edges[edges], np.column_stack([ones, others])]

    def restrict(self, pairs: tuple[Indices, Indices, Indices], scores: Floats) -> None:
        """Allow only these pairs, with these limb scores."""
        self.limbs.fill(IMPOSSIBLE)
        self.limbs[pairs] = scores * _LIMB_WEIGHT

    def solve(self) -> tuple[Indices, float]:
        return best_pose(self.mixture.edges, self.unaries, self.priors, self.limbs)

    def places_of(self, chosen: Indices) -> NDArray[np.float64]:
        return self.places[np.arange(len(chosen)), chosen].astype(np.float64)
