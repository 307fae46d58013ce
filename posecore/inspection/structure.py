"""What the pictorial structure chose, what it chose from, and where the pose's score came from."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..estimation.reading import Reading
from ..features.views import Coordinates
from ..paper.reading import PaperReading
from ..structure.candidates import IMPOSSIBLE
from ..structure.frame import OUTSIDE
from ..structure.mixture import LOG_WEIGHT, MEAN_X, MEAN_Y, PRECISION_XX, PRECISION_XY, PRECISION_YY, UNUSED
from ..structure.problem import Problem

_ANGLES = np.linspace(0, 2 * np.pi, 33)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


class Clusters(NamedTuple):
    outlines: Coordinates
    """(clusters, points, 2) in the photo, one standard deviation from each mean."""
    best: int
    """The one that fits the chosen candidate best."""


class Structure:
    """The scores of a joint are those of the edge from its parent. Together they are the pose's score."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        problem, chosen = reading.problem, reading.chosen
        parents, children = problem.mixture.edges.T
        pairs = (np.arange(len(children)), chosen[parents], chosen[children])
        parts = list(reading.structures) if isinstance(reading, PaperReading) else [problem.mixture]
        counts = [int((part.clusters[:, :, LOG_WEIGHT] > UNUSED).any(axis=(0, 1)).sum()) for part in parts]
        self._lane = int(problem.priors[pairs].sum(axis=0).argmax())
        self.components = sum(counts)
        self.component = sum(counts[: parts.index(problem.mixture)]) + self._lane
        """The winner. A boosted model's component 0 was fitted to all poses."""
        self.appearance = reading.log_odds
        """(joints,): the last layer's log odds, or log potential, at each chosen candidate."""
        self.limb, self.spatial = np.zeros((2, len(chosen)))
        self.limb[children] = problem.limbs[pairs]
        self.spatial[children] = problem.priors[pairs][:, self._lane]
        self.ranks = chosen
        """(joints,): 0 where the best candidate was chosen."""
        self.points = reading.view.to_photo(problem.places_of(chosen))
        self.points_without = peaks(reading, problem)

    def candidates(self, joint: int) -> tuple[Coordinates, NDArray[np.float32]]:
        """Places in the photo and their log odds, best first."""
        problem = self._reading.problem
        is_real = problem.unaries[joint] > IMPOSSIBLE
        is_real[OUTSIDE] &= problem.frame is None
        places = problem.places[joint, is_real].astype(np.float64)
        return self._reading.view.to_photo(places), problem.unaries[joint, is_real]

    def clusters(self, joint: int) -> Clusters | None:
        """Where the winning component expects `joint`, given its parent. None for the root."""
        problem = self._reading.problem
        parents, children = problem.mixture.edges.T
        if joint not in children:
            return None
        edge = children.tolist().index(joint)
        fields = problem.mixture.clusters[edge, :, :, self._lane].astype(np.float64)
        fields = fields[fields[:, LOG_WEIGHT] > UNUSED]
        places = problem.places_of(self._reading.chosen)
        means = places[parents[edge]] + fields[:, (MEAN_X, MEAN_Y)]
        precisions = fields[:, (PRECISION_XX, PRECISION_XY, PRECISION_XY, PRECISION_YY)].reshape(-1, 2, 2)
        apart = places[joint] - means
        fits = fields[:, LOG_WEIGHT] - np.einsum("ci,cij,cj->c", apart, precisions, apart) / 2
        outlines = means[:, None] + _CIRCLE @ np.linalg.inv(np.linalg.cholesky(precisions))
        return Clusters(self._reading.view.to_photo(outlines), int(fits.argmax()))


def layer_names(count: int, has_base: bool) -> list[str]:
    return ["base"] * has_base + [f"layer {number + 1}" for number in range(count - has_base)]


def peaks(reading: Reading, problem: Problem) -> Coordinates:
    """The pose with the structure switched off: each joint at its map's peak."""
    return reading.view.to_photo(problem.places[:, 0].astype(np.float64))


def poses_by_stage(reading: Reading, has_base: bool = False) -> dict[str, Coordinates]:
    """The pose that each layer gives alone and with the structure, before limb scores and offsets."""
    if isinstance(reading, PaperReading):
        return reading.poses_by_stage()
    poses = {}
    for name, grid in zip(layer_names(len(reading.grids), has_base), reading.grids, strict=True):
        problem = Problem(reading.problem.mixture, grid)
        poses[name] = peaks(reading, problem)
        poses[f"{name} + structure"] = reading.view.to_photo(problem.places_of(problem.solve()[0]))
    return poses
