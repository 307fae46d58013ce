"""The pipeline on one view: channels, layer 1, layer 2, structure, limb scores, offsets."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from ..bases.guess import Guess, as_bytes, base_grid
from ..features.channels import write_channels
from ..features.stack import Bytes, Window, allocate, banks_with_maps
from ..features.views import Coordinates, Pyramid, View
from ..forest.trees import Scores
from ..layers.map_channels import write_maps
from ..layers.map_layer import MapLayer
from ..layers.sweep import apply_layer
from ..models.model import Model
from ..running.parallel import available, parallel_map, slices
from ..structure.frame import frame_of
from ..structure.problem import Problem
from .calibration import joint_confidences, pose_score, presence

Grid = NDArray[np.float32]
"""A layer's log odds, (rows, columns, lanes)."""
Evidence = Callable[[View], Grid]
"""What else is known of the joints' places, as log odds to add to the last layer's."""
LIMB_PAIRS = 48
"""Pairs of candidates to an edge that get a limb score."""


@dataclass(frozen=True, eq=False)
class Reading:
    """All that the pipeline made of one person in one view."""

    view: View
    grids: list[Grid]
    """The base's, if there is one, and then each layer's."""
    problem: Problem
    chosen: NDArray[np.int64]
    """Each joint's candidate in `problem`."""
    points: Coordinates
    """In the photo."""
    score: float
    """The structure's score for the pose, divided by the number of joints."""
    stack: Bytes | None = field(default=None, kw_only=True)
    """The channels, with the last layer's maps written: what limb scores and offsets read."""
    window: Window | None = field(default=None, kw_only=True)
    guess: Guess | None = field(default=None, kw_only=True)
    """What the base said."""

    @property
    def is_only_guessed(self) -> bool:
        """The model is a network with no layers, so the guess stands as it is."""
        return bool(self.guess) and len(self.grids) == 1

    @property
    def from_behind(self) -> bool:
        """Only a network can tell."""
        return bool(self.guess and self.guess.from_behind)

    @property
    def outside(self) -> NDArray[np.bool_]:
        """The joints beyond the photo's edge. Their points only continue the pose."""
        return (
            self.guess.outside if self.guess and self.is_only_guessed else self.problem.outside(self.chosen)
        )

    @property
    def in_view(self) -> Coordinates:
        """`points`, with NaN for the joints outside."""
        return np.where(self.outside[:, None], np.nan, self.points)

    @property
    def log_odds(self) -> NDArray[np.float32]:
        """The last layer's, at each chosen candidate."""
        return self.problem.unaries[np.arange(len(self.chosen)), self.chosen]

    @property
    def presence(self) -> float:
        """The raw evidence that this is a person."""
        return presence(self.score, self.log_odds[~self.outside])

    def confidences(self, even_score: float) -> tuple[float, NDArray[np.float64]]:
        """The chance that the pose is a person's, and that each joint is right."""
        if self.guess and self.is_only_guessed:
            return self.guess.score, self.guess.confidences
        score = self.guess.score if self.guess else pose_score(self.presence, even_score)
        return score, joint_confidences(self.log_odds, self.score)

    def as_guess(self, model: Model, even_score: float) -> Guess:
        """What `model`, whose reading this is, tells one that stands on it."""
        score, confidences = self.confidences(even_score)
        return Guess(
            model.skeleton,
            self.points,
            confidences,
            self.outside,
            model.size_in(self.view),
            score,
            maps=self.view.as_maps(as_bytes(self.grids[-1][..., : len(model.skeleton)])),
            from_behind=self.from_behind,
        )


class TwoSides:
    """A view (side 0) and its mirror image (side 1) in one stack. Their mean beats either.

    A skeleton that can't be mirrored has side 0 alone.
    """

    def __init__(self, model: Model, pixels: Bytes, view: View) -> None:
        self._model, self._pixels = model, pixels
        self.sides = range(1 + model.skeleton.can_mirror)
        shapes = [view.shape] * len(self.sides)
        self.stack, self.windows = allocate(shapes, banks_with_maps(len(model.skeleton)))

    def write_channels(self, side: int) -> None:
        pixels = np.asarray(cv2.flip(self._pixels, 1), np.uint8) if side else self._pixels
        write_channels(self.stack, self.windows[side], pixels, self._model.skin)

    def scores(self, layer: MapLayer | None, earlier: Grid | None, side: int) -> Scores:
        """`apply_layer` on one side, in that side's frame. `earlier` is in the view's."""
        before = None if earlier is None else self._seen_from(side, earlier)
        return apply_layer(layer, self.stack, self.windows[side], len(self._model.skeleton), before)

    def run_layers(self, base: Grid | None) -> list[Grid]:
        grids = [] if base is None else [base]

        def sweep(layer: MapLayer, side: int) -> Grid:
            if layer is self._model.layers[0]:
                self.write_channels(side)
            scores = self.scores(layer, grids[-1] if grids else None, side)
            return self._seen_from(side, scores.reshape(*self.windows[side].grid_shape, -1))

        for layer in self._model.layers:
            plain, *reflected = parallel_map(partial(sweep, layer), self.sides)
            grids.append((plain + reflected[0]) * 0.5 if reflected else plain)
        return grids

    def _seen_from(self, side: int, grid: Grid) -> Grid:
        twins = self._model.skeleton.mirror
        return grid[:, ::-1].take([*twins, *range(len(twins), grid.shape[2])], axis=2) if side else grid


def read_view(
    model: Model, pyramid: Pyramid, view: View, guess: Guess | None = None, evidence: Evidence | None = None
) -> Reading:
    sides = TwoSides(model, pyramid.render(view), view)
    grids = sides.run_layers(base_grid(guess, view, len(model.skeleton)) if model.has_base_maps else None)
    stack, window = sides.stack, sides.windows[0]
    write_maps(stack, window, grids[-1])
    scores = grids[-1] + evidence(view) if evidence else grids[-1]
    problem = Problem(model.mixture, scores, frame=frame_of(pyramid, view, grids[-1]))
    if limbs := model.limbs:
        pairs = problem.likely_pairs(LIMB_PAIRS)
        edges, ends = pairs[0], problem.ends(pairs)
        parts = slices(len(edges), min(available(), 4))
        scored = parallel_map(lambda part: limbs.score(stack, window, edges[part], ends[part]), parts)
        problem.restrict(pairs, np.concatenate(scored))
    chosen, score = problem.solve()
    cells = problem.places_of(chosen)
    if model.offsets:
        cells = np.where(problem.outside(chosen)[:, None], cells, model.offsets.refine(stack, window, cells))
    points = view.to_photo(cells)
    if guess:
        points = guess.blended_with(points) if model.layers else guess.points
    return Reading(
        view, grids, problem, chosen, points, score / len(chosen), stack=stack, window=window, guess=guess
    )
