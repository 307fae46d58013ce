"""The best pose through pinned joints, in the cells and under the names of one reading."""

from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..estimation.reading import LIMB_PAIRS, Reading
from ..features.stack import GRID
from ..features.views import Coordinates
from ..models.model import Model
from ..odds import sigmoid
from ..paper.reading import PaperReading
from ..structure.candidates import IMPOSSIBLE, Candidates, find_candidates
from ..structure.frame import SURE_EXIT
from ..structure.mixture import Mixture
from ..structure.problem import Problem
from ..structure.solver import Floats, Indices
from .drafts import Joints

STAY, TWIN = 0, 1
"""Every joint's first two candidates: where it is, and where its twin is."""
_STAY_BONUS = 5.0
_BROKEN = -60.0
"""The lowest spatial score of a limb that ends at a pin, so that a far pin doesn't pull the body along."""
_UNSEEN = -5.5
"""The log odds of a place outside the view."""
_EXIT_REACH = 3 * GRID
"""The cells from the photo's edge over which an exit mark fades."""


class Solution(NamedTuple):
    score: float
    chosen: NDArray[np.int64]
    cells: Coordinates


class PinnedStructure:
    def __init__(self, model: Model, reading: Reading) -> None:
        self._model, self._reading = model, reading
        self._twins = np.array(model.skeleton.mirror)
        self._maps = np.ascontiguousarray(reading.grids[-1][..., : len(self._twins)])
        self._structures = [model.mixture]
        if isinstance(reading, PaperReading):
            self._maps = np.log(sigmoid(self._maps))
            self._structures = list(reading.structures)
        self._peaks = find_candidates(self._maps, len(self._twins))
        joints, count = len(self._twins), 2 + self._peaks.scores.shape[1]
        self._places = np.zeros((joints, count, 2), np.float32)
        self._scored = np.full((joints - 1, count, count), np.nan, np.float32)
        """The limb scores of pairs of `_places`, as far as they are known."""

    def solve(self, cells: Coordinates, pinned: Joints, absent: Joints) -> Solution:
        """cells: where the joints are; NaN for those that may be anywhere. `absent` ones have no say."""
        present = np.stack([cells, cells[self._twins]], axis=1)
        places = np.concatenate([np.nan_to_num(present), self._peaks.places], axis=1, dtype=np.float32)
        scores = self._scores_at(places[:, :2])
        scores[:, STAY] += _STAY_BONUS
        scores[np.isnan(present[..., 0])] = IMPOSSIBLE
        scores = np.concatenate([scores, self._peaks.scores], axis=1)
        scores[pinned | absent] = IMPOSSIBLE
        scores[pinned | absent, STAY] = 0
        candidates = Candidates(places, scores)
        solutions = (self._solve_in(mixture, candidates, pinned, absent) for mixture in self._structures)
        return max(solutions, key=attrgetter("score"))

    def refined(self, cells: Coordinates) -> Coordinates:
        stack, window, offsets = self._reading.stack, self._reading.window, self._model.offsets
        return offsets.refine(stack, window, cells) if offsets and window and stack is not None else cells

    def on_exit_marks(self, cells: Coordinates) -> Joints:
        """The joints whose map rises or stays high up to the photo's edge, marking where a limb leaves."""
        is_on, frame = np.zeros(len(cells), bool), self._reading.problem.frame
        if frame is None:
            return is_on
        last = (np.array(self._maps.shape[1::-1]) - 1) * GRID
        for axis, side in zip((0, 1, 0, 1), frame.sides, strict=True):
            places = np.stack([cells, cells], axis=1, dtype=np.float32)
            places[:, 1, axis] = np.clip(side, 0, last[axis])
            own, at_edge = self._scores_at(places).T
            is_on |= (np.abs(cells[:, axis] - side) < _EXIT_REACH) & (at_edge >= np.minimum(own, SURE_EXIT))
        return is_on

    def _scores_at(self, places: Floats) -> Floats:
        rows, columns, joints = self._maps.shape
        points = np.rint(places / GRID).astype(np.int64)
        inside = np.clip(points, 0, (columns - 1, rows - 1))
        scores = self._maps[inside[..., 1], inside[..., 0], np.arange(joints)[:, None]]
        return np.where((points == inside).all(axis=-1), scores, np.float32(_UNSEEN))

    def _solve_in(self, mixture: Mixture, candidates: Candidates, pinned: Joints, absent: Joints) -> Solution:
        problem = Problem(mixture, candidates, 1.0) if self._model.paper else Problem(mixture, candidates)
        held, cut = pinned[mixture.edges].any(axis=1), absent[mixture.edges].any(axis=1)
        problem.priors[held] = np.maximum(problem.priors[held], _BROKEN)
        problem.priors[cut] = 0
        if self._model.limbs:
            problem.restrict(*self._limb_scores(problem))
            problem.limbs[cut] = 0
        chosen, score = problem.solve()
        return Solution(score, chosen, problem.places_of(chosen))

    def _limb_scores(self, problem: Problem) -> tuple[tuple[Indices, Indices, Indices], Floats]:
        """The likely pairs and their scores. From one step of a drag to the next, few pairs are new."""
        stack, window, limbs = self._reading.stack, self._reading.window, self._model.limbs
        assert limbs and window and stack is not None
        parents, children = problem.mixture.edges.T
        is_new, self._places = (problem.places != self._places).any(axis=2), problem.places
        self._scored[is_new[parents, :, None] | is_new[children, None]] = np.nan
        wanted, is_real = np.zeros(self._scored.shape, bool), problem.unaries > IMPOSSIBLE
        wanted[problem.likely_pairs(LIMB_PAIRS)] = wanted[:, STAY, STAY] = True
        wanted &= is_real[parents, :, None] & is_real[children, None]
        # Contiguous, or the kernel would be compiled again in the middle of a drag.
        edges, ones, others = np.ascontiguousarray(np.nonzero(wanted & np.isnan(self._scored)))
        if len(edges):
            self._scored[edges, ones, others] = limbs.score(
                stack, window, edges, problem.ends((edges, ones, others))
            )
        edges, ones, others = np.nonzero(wanted)
        return (edges, ones, others), self._scored[wanted]
