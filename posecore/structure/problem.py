"""One view's pictorial-structure problem: candidates, their scores, and the best pose through them."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from .candidates import IMPOSSIBLE, Candidates, find_candidates
from .frame import OUTSIDE, Frame, continued, without_exits, write_outside_priors
from .mixture import Mixture
from .solver import Floats, Indices, best_pose, pair_marginals, pair_priors

_PRIOR_WEIGHT, _LIMB_WEIGHT = 3.0, 5.0
"""Beside 1 for a joint's log odds."""
_ROUNDS = 2
_LEAVING_LIMB = -0.4
"""The log odds of a limb with one end outside the photo."""
_OUTSIDE_COST = 3.5
"""How much less a joint outside the photo scores than the mean of those in view."""


class Problem:
    def __init__(
        self,
        mixture: Mixture,
        source: Floats | Candidates,
        prior_weight: float = _PRIOR_WEIGHT,
        frame: Frame | None = None,
    ) -> None:
        """source: the candidates, or the last layer's scores to take them from, (rows, columns, lanes).

        frame: the photo's edges. Each joint's last candidate then gives way to OUTSIDE.
        """
        self.mixture, self.frame = mixture, frame
        if not isinstance(source, Candidates):
            source = find_candidates(without_exits(source, frame) if frame else source, len(mixture.skeleton))
        self.places, self.unaries = source
        self._may_leave = self.unaries[:, OUTSIDE] > IMPOSSIBLE
        self.priors = pair_priors(mixture, self.places, prior_weight)
        self.limbs = np.zeros(self.priors.shape[:3], np.float32)
        if frame is not None:
            write_outside_priors(mixture, self.places, self.unaries, frame, prior_weight, self.priors)

    def likely_pairs(self, count: int) -> tuple[Indices, Indices, Indices]:
        """The `count` pairs of each edge on the best poses, as (edge, parent's, child's candidate)."""
        if self.frame is not None:
            self.solve()
        marginals = pair_marginals(self.mixture.edges, self.unaries, self.priors, self.limbs)
        if self.frame is not None:
            marginals[:, OUTSIDE] = marginals[:, :, OUTSIDE] = -np.inf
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
        if self.frame is not None:
            self.limbs[:, OUTSIDE] = self.limbs[:, :, OUTSIDE] = _LEAVING_LIMB * _LIMB_WEIGHT
            self.limbs[:, OUTSIDE, OUTSIDE] = 0

    def solve(self) -> tuple[Indices, float]:
        solve = partial(best_pose, self.mixture.edges, self.unaries, self.priors, self.limbs)
        if self.frame is None:
            return solve()
        # At a fixed score, being outside would beat every joint of a hard photo, and none of an easy one.
        self.unaries[:, OUTSIDE] = IMPOSSIBLE
        chosen, score = solve()
        level = score / len(chosen)
        for _ in range(_ROUNDS):
            self.unaries[self._may_leave, OUTSIDE] = unseen = level - _OUTSIDE_COST
            chosen, score = solve()
            if not 0 < (count := int(self.outside(chosen).sum())) < len(chosen):
                break
            level = (score - count * unseen) / (len(chosen) - count)
        return chosen, score

    def places_of(self, chosen: Indices) -> NDArray[np.float64]:
        cells, outside = self.places[np.arange(len(chosen)), chosen].astype(np.float64), self.outside(chosen)
        return continued(self.mixture, cells, outside) if outside.any() else cells

    def outside(self, chosen: Indices) -> NDArray[np.bool_]:
        return (chosen == self.unaries.shape[1] + OUTSIDE) & (self.frame is not None)
