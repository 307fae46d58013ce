"""From a photo to a pose and its maps: the one function behind the window, the commands and scripts."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from operator import attrgetter
from pathlib import Path

import numpy as np

from .bases.guess import Guess, as_bytes
from .calibration import sigmoid
from .data.pose import Pose, upright_turns
from .data.sides import Facing, state_facing
from .errors import PoseError
from .features.stack import Bytes
from .features.views import Coordinates, Pyramid, View
from .model import Model
from .model_file import as_model
from .paper.reading import pyramid_sizes, read_best
from .parallel import parallel_map
from .reading import Evidence, Reading, read_view
from .results import Estimate
from .search import SIZE_STEP, checked_size, least_size, prominence, sight, sizes_to_search
from .structure.geometry import body_size

MIN_SCORE = 0.5
"""Below this pose score, no person is reported."""
_DOUBTFUL = -5.0
"""Below this raw score, the photo is also tried on its sides and upside down."""
_TURN_HANDICAP = 0.8
_TIGHT_PHOTO = 40
"""A photo of at most this many upper bodies squared is read whole, without looking for the person first."""
_NO_SEARCH_ALLOWANCE = 0.5
"""How much lower such a photo scores when it holds nobody, than a photo searched at every size."""
_MARGIN = 0.9
"""Upper bodies around a person's joints that the layers see."""
_FINAL_SIZES = (1.0, 0.88, 1.13)
_AGREEMENT = 0.15
"""In upper bodies: joints from the final readings that lie about this close are averaged."""


def checked_pyramid(photo: Bytes) -> Pyramid:
    if photo.ndim != 3 or photo.shape[2] != 3 or photo.dtype != np.uint8 or not photo.size:
        raise PoseError(f"A photo must be (height, width, 3) RGB bytes, not {photo.shape} {photo.dtype}.")
    return Pyramid(np.ascontiguousarray(photo))


class Estimator:
    """Safe to call from several threads at once."""

    def __init__(self, model: Model | Path | str | None = None) -> None:
        self.model = as_model(model)

    def estimate(
        self, photo: Bytes, upper_body: float | None = None, min_score: float | None = None
    ) -> Estimate:
        """Find the most prominent person in `photo`, (height, width, 3) RGB bytes.

        upper_body: pixels from mid-shoulders to mid-hips. It skips the search over scales.
        min_score: the pose score below which nobody is reported; 0 always gives the best pose.
        """
        pyramid = checked_pyramid(photo)
        if upper_body is not None:
            checked_size(upper_body, *pyramid.size)
        return self.report(pyramid, *self._find(pyramid, upper_body), min_score)

    def read_near(
        self,
        pyramid: Pyramid,
        points: Coordinates,
        size: float,
        turns: int = 0,
        evidence: Evidence | None = None,
    ) -> Reading:
        """Read the person who lies among `points`, any number of them, with an upper body near `size`."""
        if self.model.has_base_maps:
            return self._read_guess(
                pyramid, self._ask_base(Estimator.guess_near, pyramid, points, size, turns), evidence=evidence
            )
        return read_view(self.model, pyramid, self._view_around(pyramid, points, size, turns), None, evidence)

    def read_closely(self, pyramid: Pyramid, rough: Reading, evidence: Evidence | None = None) -> Reading:
        """Read again at the size that the limbs measure, and a little to either side of it."""
        if rough.guess:  # The base has done that.
            return rough
        tried = self.size_in(rough.view)
        measured = body_size(rough.in_view, self.model.skeleton, self.model.proportions) or tried
        size = float(np.clip(measured, tried / SIZE_STEP, tried * SIZE_STEP))
        read = partial(self.read_near, pyramid, rough.points, turns=rough.view.turns, evidence=evidence)
        readings = [read(size * _FINAL_SIZES[0]), *parallel_map(read, [size * f for f in _FINAL_SIZES[1:]])]
        points = np.array([reading.points for reading in readings])
        agreement = np.exp(-np.square((points[:, None] - points) / (_AGREEMENT * size)).sum(axis=-1) / 2)
        outside = np.array([reading.outside for reading in readings])
        agreement = np.where(outside[:, None] | outside, outside[:, None] & outside, agreement)
        # The maps shown are those of the reading that the others agree with most, so they led to this pose.
        central = int(agreement.sum(axis=(1, 2)).argmax())
        weights = agreement[central, ..., None]
        mean = (points * weights).sum(axis=0) / weights.sum(axis=0)
        return replace(readings[central], points=mean)

    def read_over(self, pyramid: Pyramid, deepest: Reading) -> Reading:
        """This model's reading of the person whom its deepest base has read."""
        if not (base := self.model.base):
            return deepest
        under = Estimator(base.model)
        reading = under.read_over(pyramid, deepest)
        guess = reading.guess if base.model.network else under._as_guess(reading, base.model.even_score)
        assert guess
        return self._read_guess(pyramid, base.adapter.apply(guess))

    def report(
        self,
        pyramid: Pyramid,
        reading: Reading,
        even_score: float | None = None,
        min_score: float | None = None,
    ) -> Estimate:
        model, view = self.model, reading.view
        score, confidences = reading.confidences(model.even_score if even_score is None else even_score)
        if min_score is None:
            # The scores of a half-trained model mean little, and the paper assumes that there is a person.
            min_score = MIN_SCORE if model.offsets or model.has_base_maps else 0
        layers = tuple(view.as_maps(sigmoid(grid[..., : len(model.skeleton)])) for grid in reading.grids)
        outside = reading.outside
        points = np.clip(reading.in_view, 0, pyramid.high - 0.5)
        pose = Pose(points, True, score, confidences * ~outside, outside=outside)
        if reading.guess and reading.guess.from_behind:
            pose = state_facing(pose, model.skeleton, Facing.BACK)
        poses = [pose] if score >= min_score and not outside.all() else []
        return Estimate(
            model.skeleton, poses, layers, self.size_in(view), reading, has_base=model.has_base_maps
        )

    def guess(self, pyramid: Pyramid, upper_body: float | None) -> Guess:
        """What this model tells one that stands on it."""
        if self.model.network:
            return self.model.network.guess(pyramid)
        return self._as_guess(*self._find(pyramid, upper_body))

    def guess_near(self, pyramid: Pyramid, points: Coordinates, size: float, turns: int) -> Guess:
        if self.model.network:
            return self.model.network.guess_near(pyramid, points, size, turns)
        reading = self.read_closely(pyramid, self.read_near(pyramid, points, size, turns))
        return self._as_guess(reading, self.model.even_score)

    def size_in(self, view: View) -> float:
        return self.model.upper_body / view.zoom

    def _as_guess(self, reading: Reading, even_score: float) -> Guess:
        skeleton, view = self.model.skeleton, reading.view
        score, confidences = reading.confidences(even_score)
        maps = view.as_maps(as_bytes(reading.grids[-1][..., : len(skeleton)]))
        from_behind = bool(reading.guess and reading.guess.from_behind)
        return Guess(
            skeleton,
            reading.points,
            confidences,
            reading.outside,
            self.size_in(view),
            score,
            maps=maps,
            from_behind=from_behind,
        )

    def _ask_base(self, question: Callable[..., Guess], *about: object) -> Guess:
        base = self.model.base
        return base.adapter.apply(question(Estimator(base.model), *about)) if base else question(self, *about)

    def _find(self, pyramid: Pyramid, upper_body: float | None) -> tuple[Reading, float]:
        """The most prominent person, and the raw score at which such a reading is as likely as not right."""
        model = self.model
        if model.paper:
            sizes = pyramid_sizes(*pyramid.size) if upper_body is None else [upper_body]
            return read_best(model, pyramid, sizes), model.even_score
        if not model.has_base_maps:
            best, even_score = self._find_alone(pyramid, upper_body)
            return best if upper_body else self.read_closely(pyramid, best), even_score
        guess = self._ask_base(Estimator.guess, pyramid, upper_body)
        if guess.score < MIN_SCORE and model.layers:  # The layers may know people whom the base doesn't.
            own, even_score = self._find_alone(pyramid, upper_body)
            if (score := own.confidences(even_score)[0]) >= MIN_SCORE:
                where = (own.points, self.size_in(own.view), own.view.turns)
                guess = replace(self._ask_base(Estimator.guess_near, pyramid, *where), score=score)
        return self._read_guess(pyramid, guess, upper_body), model.even_score

    def _find_alone(self, pyramid: Pyramid, upper_body: float | None) -> tuple[Reading, float]:
        even_score = self.model.even_score
        if upper_body is None:
            read = partial(self._search, pyramid, sizes_to_search(*pyramid.size))
        elif np.prod(pyramid.size) > _TIGHT_PHOTO * upper_body**2:
            read = partial(self._search, pyramid, [upper_body])
        else:
            read = partial(self._read_whole, pyramid, upper_body)
            even_score -= _NO_SEARCH_ALLOWANCE
        best = read(0)
        if best.score < _DOUBTFUL:
            turned = max(parallel_map(read, (1, 2, 3)), key=attrgetter("score"))
            best = turned if turned.score > best.score + _TURN_HANDICAP else best
        return best, even_score

    def _view_around(self, pyramid: Pyramid, points: Coordinates, size: float, turns: int) -> View:
        corners = (points.min(axis=0) - _MARGIN * size, points.max(axis=0) + _MARGIN * size)
        low, high = np.clip(corners, pyramid.low, pyramid.high)
        return View.of_box(low, high, self.model.upper_body / max(size, least_size(*(high - low))), turns)

    def _read_whole(self, pyramid: Pyramid, size: float, turns: int) -> Reading:
        view = View.of_box(pyramid.low, pyramid.high, self.model.upper_body / size, turns)
        return read_view(self.model, pyramid, view)

    def _read_guess(
        self, pyramid: Pyramid, guess: Guess, size: float | None = None, evidence: Evidence | None = None
    ) -> Reading:
        model, points = self.model, guess.points
        if size is None:
            measured = body_size(points, model.skeleton, model.proportions)
            size = float(np.clip(measured, guess.upper_body / 2, guess.upper_body * 2))
        view = self._view_around(pyramid, points, size, upright_turns(points, model.skeleton))
        return read_view(model, pyramid, view, guess, evidence)

    def _search(self, pyramid: Pyramid, sizes: list[float], turns: int) -> Reading:
        """Layer 1 proposes a pose at each size, and the whole pipeline decides between the best two."""
        sightings = sight(self.model, pyramid, sizes, turns)[:2]
        views = [self._view_around(pyramid, seen.points, seen.upper_body, turns) for seen in sightings]
        readings = parallel_map(partial(read_view, self.model, pyramid), views)
        return max(readings, key=lambda reading: reading.score + 2.5 * prominence(self.size_in(reading.view)))
