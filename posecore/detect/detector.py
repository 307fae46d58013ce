"""A trained detector, and what it finds in a photo."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..data.pose import Box
from ..features.stack import Bytes
from ..features.views import QUARTER_TURNS, Coordinates, Pyramid
from ..odds import sigmoid
from ..running.parallel import parallel_map
from .boxes import Corners, box_of, overlaps, suppress
from .hog import UPPER_BODY, Level, level_of
from .matching import PART, Filters, Indices, Matches, match, screen

TORSO, LOG_SIZE, MEASURES = slice(4, 8), 8, 9
"""What is regressed, in part cells from the root's centre: two corners, mid-shoulders and mid-hips, size.

The torso's weights are 0 where the labels had none.
"""
LOWEST_SCORE = -1.6
SCREEN_FLOOR = -1.2
_SIZE_STEP = 2**0.25
_SMALLEST_UPPER_BODY = 18.0
"""Pixels."""
_OVERLAP = 0.4
_PROMINENCE = 0.25
"""A bonus to the log of a person's size in the photo: small sizes offer many more places to be wrong in."""
_INSIDE, _INSIDE_COST = 0.6, 0.5
"""A box of which this much lies in a better one is probably a limb, and loses this much of its score."""
_VOTING_OVERLAP, _VOTING_SPREAD = 0.55, 0.25


@dataclass(frozen=True, eq=False)
class Detection:
    """All in the photo's pixels."""

    score: float
    """The SVM's, adjusted for size and for lying in a better box: about 1 for a clear person."""
    likelihood: float
    """The score through the fitted sigmoid."""
    box: Box
    """The person's, cut to the photo."""
    root: Box
    parts: tuple[Box, ...]
    component: int
    torso: Coordinates | None
    """The middle of the shoulders, and of the hips. None if the detector's labels had no torsos."""
    upper_body: float
    turns: int
    """The clockwise quarter turns of the photo in which the person was found upright."""


class _Found(NamedTuple):
    """A row for each match, in the photo's pixels."""

    scores: NDArray[np.float32]
    filters: Indices
    boxes: Corners
    torsos: Coordinates
    sizes: NDArray[np.float64]
    windows: Corners
    """The root's, then each part's."""


def sizes_to_detect(width: int, height: int) -> list[float]:
    """Upper bodies in pixels. The smallest bounds the work, whatever the photo's size and shape."""
    side, short, long = np.sqrt(width * height), min(width, height), max(width, height)
    smallest = max(min(side / 22, short / 12), side / 60, long / 400, _SMALLEST_UPPER_BODY)
    largest = max(min(long / 1.8, short * 1.2), smallest)
    return (smallest * _SIZE_STEP ** np.arange(1 + np.log(largest / smallest) // np.log(_SIZE_STEP))).tolist()


def _signs(filters: Indices) -> NDArray[np.int64]:
    """(filters, 1, 2): what takes a filter's x and y to its component's, and back."""
    return np.column_stack([1 - 2 * (filters % 2), np.ones_like(filters)])[:, None]


def regressors(matches: Matches) -> NDArray[np.float64]:
    """What the regression reads: the parts' displacements as the unmirrored component sees them, and 1."""
    moves = matches.moves * _signs(matches.places[:, 0])
    return np.column_stack([moves.reshape(len(moves), 2 * moves.shape[1]), np.ones(len(moves))])


@dataclass(frozen=True, eq=False)
class Detector:
    components: Filters
    regressions: NDArray[np.float64]
    """(components, 2 * parts + 1, MEASURES)"""
    sigmoid: NDArray[np.float64]
    """The slope and the constant that make log odds of a score."""
    skin: Bytes

    @cached_property
    def filters(self) -> Filters:
        return self.components.with_mirror_images()

    def detect(
        self,
        photo: Bytes | Pyramid,
        floor: float = LOWEST_SCORE,
        most: int = 100,
        turns: int = 0,
        sizes: Sequence[float] = (),
    ) -> list[Detection]:
        """The people in an RGB photo who score above `floor`, best first. sizes: upper bodies, rising."""
        pyramid = photo if isinstance(photo, Pyramid) else Pyramid(np.ascontiguousarray(photo))
        sizes = sizes or sizes_to_detect(*pyramid.size)
        pyramid.level_for(4 * UPPER_BODY / sizes[0])  # Once, rather than on every core.
        levels = parallel_map(lambda size: self._at_size(pyramid, size, turns, floor), sizes)
        found = _Found(*map(np.concatenate, zip(*levels, strict=True)))
        groups = suppress(found.boxes, found.scores, _OVERLAP, most)
        best = np.array([group[0] for group in groups], int)
        is_inside = np.tril(overlaps(found.boxes[best], found.boxes[best])[1] > _INSIDE, -1).any(axis=1)
        scores = found.scores[best] - _INSIDE_COST * is_inside
        order = [index for index in np.argsort(-scores, kind="stable") if scores[index] > floor]
        return [self._vote(found, groups[index], float(scores[index]), turns) for index in order]

    def measure(self, matches: Matches) -> tuple[Corners, Coordinates, NDArray[np.float64]]:
        """Each match's box, torso and upper body, in its level's part cells."""
        filters = matches.places[:, 0]
        measures = np.einsum("mi,mio->mo", regressors(matches), self.regressions[filters // 2])
        centres = 2 * matches.places[:, 1:] + self.filters.shapes[filters]
        points = measures[:, :LOG_SIZE].reshape(-1, 4, 2) * _signs(filters) + centres[:, None]
        return (
            np.sort(points[:, :2], axis=1),
            points[:, 2:],
            UPPER_BODY * np.exp(measures[:, LOG_SIZE].clip(-1, 1)),
        )

    def promising(self, level: Level) -> Indices:
        """The places at which parts are tried."""
        return screen(level, self.filters, SCREEN_FLOOR, 24 + level.coarse[..., 0].size // 32)[0]

    def _at_size(self, pyramid: Pyramid, size: float, turns: int, floor: float) -> _Found:
        matrix = QUARTER_TURNS[turns] * (UPPER_BODY / size)
        low, high = np.sort([matrix @ pyramid.low, matrix @ pyramid.high], axis=0)
        level = level_of(pyramid, matrix, low, high, self.skin)
        matches = match(level, self.filters, self.promising(level))
        bonus = _PROMINENCE * float(np.log(10 * size / np.sqrt(np.prod(pyramid.size))))
        matches = Matches._make(array[matches.scores + bonus > floor] for array in matches)
        filters, corners = matches.places[:, 0], 2 * matches.places[:, None, 1:]
        parts = corners + self.filters.anchors[filters] + matches.moves
        lows = np.concatenate([corners, parts], axis=1)
        highs = np.concatenate([corners + 2 * self.filters.shapes[filters, None], parts + PART], axis=1)
        boxes, torsos, sizes = self.measure(matches)
        to_photo = level.grid.to_photo
        return _Found(
            matches.scores + bonus,
            filters,
            np.sort(to_photo(boxes), axis=1).clip(0, pyramid.high + 0.5),
            to_photo(torsos),
            sizes * (size / UPPER_BODY),
            np.sort(to_photo(np.stack([lows, highs], axis=2)), axis=2),
        )

    def _vote(self, found: _Found, group: NDArray[np.intp], score: float, turns: int) -> Detection:
        """The matches that the best one hides, and that nearly equal it, even out its errors."""
        best = group[0]
        is_close = overlaps(found.boxes[group[:1]], found.boxes[group])[0][0] > _VOTING_OVERLAP
        weights = np.exp((found.scores[group] - found.scores[best]) / _VOTING_SPREAD) * (
            is_close | (group == best)
        )
        box, torso, size = (
            np.tensordot(weights / weights.sum(), values[group], 1)
            for values in (found.boxes, found.torsos, found.sizes)
        )
        root, *parts = map(box_of, found.windows[best])
        likelihood = float(sigmoid(self.sigmoid @ (score, 1)))
        component, known = (
            int(found.filters[best]) // 2,
            torso if self.regressions[..., TORSO].any() else None,
        )
        return Detection(
            score, likelihood, box_of(box), root, tuple(parts), component, known, float(size), turns
        )
