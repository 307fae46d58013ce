"""From a photo to a pose by the paper's method: unaries, then structures, over a pyramid of scales."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ..estimation.reading import Grid, Reading
from ..features.stack import GRID
from ..features.views import Coordinates, Pyramid, View
from ..models.model import Model
from ..odds import logit
from ..structure.candidates import Candidates, find_candidates
from ..structure.mixture import Mixture
from ..structure.problem import Problem
from .forests import INPUTS, Forests
from .voting import Ballot, Potentials

_LEVELS, _LEVEL_STEP = 6, 0.8
_FIRST_LEVEL = 75 / 512
"""The paper's upper body, as a share of its photos' longer side."""
_CANDIDATES = 100
_FLOOR = 1e-4
_AROUND = np.mgrid[-1:2, -1:2].reshape(2, -1).T


class Votes(NamedTuple):
    """In the photo's pixels, the strongest first."""

    sources: Coordinates
    """The centres of patches."""
    targets: Coordinates
    """The mean of each one's votes."""
    weights: NDArray[np.float64]
    """Its chance of being the joint's."""


class Solution(NamedTuple):
    score: float
    problem: Problem
    chosen: NDArray[np.int64]


def _pooled(potentials: Potentials) -> Grid:
    """(rows, columns, joints): the most in the cells around each grid point."""
    planes = [cv2.dilate(plane, np.ones((3, 3), np.uint8))[::GRID, ::GRID] for plane in potentials]
    return np.maximum(np.stack(planes, axis=2), np.float32(_FLOOR))


def _log_odds(potentials: Potentials) -> Grid:
    """For display. Each joint's map reaches 1, as in section 4.3, which changes no pose."""
    grid = _pooled(potentials)
    return logit(grid / grid.max(axis=(0, 1)), _FLOOR).astype(np.float32)


def candidates_in(potentials: Potentials) -> Candidates:
    """The best grid points, each at the best cell around it, with the log of its potential."""
    joints, rows, columns = potentials.shape
    places, scores = find_candidates(np.log(_pooled(potentials)), joints, _CANDIDATES)
    cells = np.clip(places.astype(np.int64)[:, :, None] + _AROUND, 0, (columns - 1, rows - 1))
    best = potentials[np.arange(joints)[:, None, None], cells[..., 1], cells[..., 0]].argmax(axis=2)
    return Candidates(np.take_along_axis(cells, best[..., None, None], 2)[:, :, 0].astype(np.float32), scores)


def solve(candidates: Candidates, structures: Sequence[Mixture]) -> Solution:
    """The best pose in any of the structures."""

    def solved(mixture: Mixture) -> Solution:
        problem = Problem(mixture, candidates, prior_weight=1.0)
        chosen, score = problem.solve()
        return Solution(score, problem, chosen)

    return max(map(solved, structures), key=attrgetter("score"))


@dataclass(frozen=True, eq=False)
class PaperReading(Reading):
    forests: Forests
    unaries: tuple[str, ...]
    """Those of `grids`: what the chosen one reads, and then itself."""
    ballot: Ballot
    structures: Sequence[Mixture]

    def votes(self, layer: int, joint: int, limit: int = 300) -> Votes:
        sources, targets, weights = self.ballot.votes(self.unaries[layer], joint)
        best = np.argsort(-weights, kind="stable")[: min(limit, int(np.count_nonzero(weights)))]
        return Votes(self.view.to_photo(sources[best]), self.view.to_photo(targets[best]), weights[best])

    def confidences(self, even_score: float) -> tuple[float, NDArray[np.float64]]:
        """The pose's, which is the geometric mean of its potentials, and each joint's unary potential."""
        return float(np.exp(min(self.score, 0))), np.exp(np.minimum(self.log_odds, 0), dtype=np.float64)

    def poses_by_stage(self) -> dict[str, Coordinates]:
        poses = {}
        for unary in self.unaries:
            _, problem, chosen = solve(candidates_in(self.ballot.potentials(unary)), self.structures)
            poses[unary] = self.view.to_photo(problem.places_of(np.zeros_like(chosen)))
            poses[f"{unary} + structure"] = self.view.to_photo(problem.places_of(chosen))
        return poses


def read_whole(model: Model, pyramid: Pyramid, upper_body: float) -> PaperReading:
    forests = model.paper
    assert forests
    view = View.of_box(pyramid.low, pyramid.high, model.upper_body / upper_body)
    ballot = Ballot(forests, pyramid.render(view), model.skin)
    unaries = (*INPUTS[forests.unary], forests.unary)
    structures = forests.mixture if forests.structure == "mixture" else (model.mixture,)
    score, problem, chosen = solve(candidates_in(ballot.potentials(forests.unary)), structures)
    if forests.structure == "none":
        score, chosen = float(problem.unaries[:, 0].sum()), np.zeros_like(chosen)
    grids = [_log_odds(ballot.potentials(unary)) for unary in unaries]
    points = view.to_photo(problem.places_of(chosen))
    return PaperReading(
        view, grids, problem, chosen, points, score / len(chosen), forests, unaries, ballot, structures
    )


def pyramid_sizes(width: int, height: int) -> list[float]:
    """The upper body, in pixels, that each level looks for."""
    return [max(width, height) * _FIRST_LEVEL / _LEVEL_STEP**level for level in range(_LEVELS)]


def read_best(model: Model, pyramid: Pyramid, sizes: Sequence[float]) -> PaperReading:
    return max((read_whole(model, pyramid, size) for size in sizes), key=attrgetter("score"))
