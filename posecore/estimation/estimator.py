"""From a photo to a pose and its maps: the one function behind the window, the commands and scripts."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ..bases.guess import Guess
from ..data.pose import Pose, upright_turns
from ..data.sides import Facing, state_facing
from ..errors import PoseError
from ..features.stack import Bytes
from ..features.views import Coordinates, Pyramid
from ..models.file import as_model
from ..models.model import Base, Model
from ..odds import sigmoid
from ..paper.reading import pyramid_sizes, read_best
from ..running.parallel import parallel_map
from ..structure.geometry import body_size
from .locating import locate, view_around
from .reading import Evidence, Reading, read_view
from .results import Estimate
from .search import SIZE_STEP, checked_size

MIN_SCORE = 0.5
"""Below this pose score, no person is reported."""
_FINAL_SIZES = (1.0, 0.88, 1.13)
_AGREEMENT = 0.15
"""In upper bodies: joints from the final readings that lie about this close are averaged."""


def checked_pyramid(photo: Bytes) -> Pyramid:
    if photo.ndim != 3 or photo.shape[2] != 3 or photo.dtype != np.uint8 or not photo.size:
        raise PoseError(f"A photo must be (height, width, 3) RGB bytes, not {photo.shape} {photo.dtype}.")
    return Pyramid(np.ascontiguousarray(photo))


def _averaged(readings: list[Reading], size: float) -> Reading:
    """The reading that the others agree with most, so its maps explain it. Joints that agree are averaged."""
    points = np.array([reading.points for reading in readings])
    agreement = np.exp(-np.square((points[:, None] - points) / (_AGREEMENT * size)).sum(axis=-1) / 2)
    outside = np.array([reading.outside for reading in readings])
    agreement = np.where(outside[:, None] | outside, outside[:, None] & outside, agreement)
    central = int(agreement.sum(axis=(1, 2)).argmax())
    weights = agreement[central, ..., None]
    return replace(readings[central], points=(points * weights).sum(axis=0) / weights.sum(axis=0))


def ask_base(base: Base, ask: Callable[["Estimator"], Guess]) -> Guess:
    """The base's answer, in the skeleton of the model that stands on it."""
    return base.adapter.apply(ask(Estimator(base.model)))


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
            guess = self._ask_base(lambda base: base.guess_near(pyramid, points, size, turns))
            return self.read_guess(pyramid, guess, None, evidence)
        view = view_around(self.model, pyramid, points, size, turns)
        return read_view(self.model, pyramid, view, None, evidence)

    def read_closely(self, pyramid: Pyramid, rough: Reading, evidence: Evidence | None = None) -> Reading:
        """Read again at the size that the limbs measure, and a little to either side of it."""
        if rough.guess:  # A base has already read at several sizes.
            return rough
        tried = self.model.size_in(rough.view)
        measured = body_size(rough.in_view, self.model.skeleton, self.model.proportions) or tried
        size = float(np.clip(measured, tried / SIZE_STEP, tried * SIZE_STEP))
        read = partial(self.read_near, pyramid, rough.points, turns=rough.view.turns, evidence=evidence)
        readings = [read(size * _FINAL_SIZES[0]), *parallel_map(read, [size * f for f in _FINAL_SIZES[1:]])]
        return _averaged(readings, size)

    def read_over(self, pyramid: Pyramid, deepest: Reading) -> Reading:
        """This model's reading of the person whom its deepest base has read."""
        if not (base := self.model.base):
            return deepest
        under = base.model
        reading = Estimator(under).read_over(pyramid, deepest)
        guess = reading.guess if under.network else reading.as_guess(under, under.even_score)
        assert guess
        return self.read_guess(pyramid, base.adapter.apply(guess))

    def report(
        self,
        pyramid: Pyramid,
        reading: Reading,
        even_score: float | None = None,
        min_score: float | None = None,
    ) -> Estimate:
        """A reading as users see it: a pose if it is sure enough, confidences, and maps on the photo."""
        model, view = self.model, reading.view
        score, confidences = reading.confidences(model.even_score if even_score is None else even_score)
        if min_score is None:
            # The scores of a half-trained model mean little, and the paper assumes that there is a person.
            min_score = MIN_SCORE if model.offsets or model.has_base_maps else 0
        layers = tuple(view.as_maps(sigmoid(grid[..., : len(model.skeleton)])) for grid in reading.grids)
        outside = reading.outside
        points = np.clip(reading.in_view, 0, pyramid.high - 0.5)
        pose = Pose(points, True, score, confidences * ~outside, outside=outside)
        if reading.from_behind:
            pose = state_facing(pose, model.skeleton, Facing.BACK)
        poses = [pose] if score >= min_score and not outside.all() else []
        return Estimate(
            model.skeleton, poses, layers, model.size_in(view), reading, has_base=model.has_base_maps
        )

    def guess(self, pyramid: Pyramid, upper_body: float | None) -> Guess:
        """What this model tells one that stands on it."""
        if self.model.network:
            return self.model.network.guess(pyramid)
        reading, even_score = self._find(pyramid, upper_body)
        return reading.as_guess(self.model, even_score)

    def guess_near(self, pyramid: Pyramid, points: Coordinates, size: float, turns: int) -> Guess:
        """The same, of the person who lies among `points`."""
        if self.model.network:
            return self.model.network.guess_near(pyramid, points, size, turns)
        reading = self.read_closely(pyramid, self.read_near(pyramid, points, size, turns))
        return reading.as_guess(self.model, self.model.even_score)

    def _ask_base(self, ask: Callable[["Estimator"], Guess]) -> Guess:
        """A bare network is its own base."""
        return ask_base(self.model.base, ask) if self.model.base else ask(self)

    def _find(self, pyramid: Pyramid, upper_body: float | None) -> tuple[Reading, float]:
        """The most prominent person, and the presence at which such a reading is as likely as not right."""
        model = self.model
        if model.paper:
            sizes = pyramid_sizes(*pyramid.size) if upper_body is None else [upper_body]
            return read_best(model, pyramid, sizes), model.even_score
        if not model.has_base_maps:
            best, even_score = locate(model, pyramid, upper_body)
            return best if upper_body else self.read_closely(pyramid, best), even_score
        guess = self._ask_base(lambda base: base.guess(pyramid, upper_body))
        if guess.score < MIN_SCORE and model.layers:  # The layers may know people whom the base doesn't.
            own, even_score = locate(model, pyramid, upper_body)
            if (score := own.confidences(even_score)[0]) >= MIN_SCORE:
                where = (own.points, model.size_in(own.view), own.view.turns)
                guess = replace(self._ask_base(lambda base: base.guess_near(pyramid, *where)), score=score)
        return self.read_guess(pyramid, guess, upper_body), model.even_score

    def read_guess(
        self, pyramid: Pyramid, guess: Guess, size: float | None = None, evidence: Evidence | None = None
    ) -> Reading:
        """Read the person whom the base has found. `guess` is in this model's skeleton."""
        model, points = self.model, guess.points
        if size is None:
            measured = body_size(points, model.skeleton, model.proportions)
            size = float(np.clip(measured, guess.upper_body / 2, guess.upper_body * 2))
        view = view_around(model, pyramid, points, size, upright_turns(points, model.skeleton))
        return read_view(model, pyramid, view, guess, evidence)
