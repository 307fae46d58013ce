"""From a photo to a pose and its maps: the one function behind the window, the commands and scripts."""

from dataclasses import replace
from functools import partial
from operator import attrgetter
from pathlib import Path

import numpy as np

from .calibration import joint_confidences, pose_score, sigmoid
from .data.pose import Pose
from .errors import PoseError
from .features.stack import Bytes
from .features.views import Coordinates, Pyramid, View
from .model import Model
from .model_file import as_model
from .paper.reading import PaperReading, pyramid_sizes, read_best
from .parallel import parallel_map
from .reading import Reading, read_view
from .results import Estimate
from .search import SIZE_STEP, checked_size, prominence, sight, sizes_to_search
from .structure.geometry import body_size

MIN_SCORE = 0.5
"""Below this pose score, no person is reported."""
_DOUBTFUL = -5.0
"""Below this raw score, the photo is also tried on its sides and upside down."""
_TURN_HANDICAP = 0.8
_TIGHT_PHOTO = 40
"""A photo of at most this many upper bodies squared is read whole, without looking for the person first."""
_NO_SEARCH_ALLOWANCE = 2.0
"""How much lower such a photo scores when it holds nobody, than a photo searched at every size."""
_MARGIN = 0.9
"""Upper bodies around a person's joints that the layers see."""
_FINAL_SIZES = (1.0, 0.88, 1.13)
_AGREEMENT = 0.15
"""In upper bodies: joints from the final readings that lie about this close are averaged."""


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
        if photo.ndim != 3 or photo.shape[2] != 3 or photo.dtype != np.uint8 or not photo.size:
            raise PoseError(f"A photo must be (height, width, 3) RGB bytes, not {photo.shape} {photo.dtype}.")
        pyramid, (height, width) = Pyramid(np.ascontiguousarray(photo)), photo.shape[:2]
        even_score = self.model.even_score
        if self.model.paper:
            sizes = (
                pyramid_sizes(width, height)
                if upper_body is None
                else [checked_size(upper_body, width, height)]
            )
            return self._report(pyramid, read_best(self.model, pyramid, sizes), even_score, min_score)
        if upper_body is None:
            read = partial(self._search, pyramid, sizes_to_search(width, height))
        elif width * height > _TIGHT_PHOTO * checked_size(upper_body, width, height) ** 2:
            read = partial(self._search, pyramid, [upper_body])
        else:
            read = partial(self._read_whole, pyramid, upper_body)
            even_score -= _NO_SEARCH_ALLOWANCE
        best = read(0)
        if best.score < _DOUBTFUL:
            turned = max(parallel_map(read, (1, 2, 3)), key=attrgetter("score"))
            best = turned if turned.score > best.score + _TURN_HANDICAP else best
        if upper_body is None:
            best = self._read_closely(pyramid, best)
        return self._report(pyramid, best, even_score, min_score)

    def _size_in(self, view: View) -> float:
        return self.model.upper_body / view.zoom

    def _read_whole(self, pyramid: Pyramid, size: float, turns: int) -> Reading:
        view = View.of_box(pyramid.low, pyramid.high, self.model.upper_body / size, turns)
        return read_view(self.model, pyramid, view)

    def _read_around(self, pyramid: Pyramid, points: Coordinates, turns: int, size: float) -> Reading:
        corners = (points.min(axis=0) - _MARGIN * size, points.max(axis=0) + _MARGIN * size)
        low, high = np.clip(corners, pyramid.low, pyramid.high)
        return read_view(self.model, pyramid, View.of_box(low, high, self.model.upper_body / size, turns))

    def _search(self, pyramid: Pyramid, sizes: list[float], turns: int) -> Reading:
        """Layer 1 proposes a pose at each size, and the whole pipeline decides between the best two."""
        sightings = sight(self.model, pyramid, sizes, turns)[:2]
        readings = parallel_map(
            lambda seen: self._read_around(pyramid, seen.points, turns, seen.upper_body), sightings
        )
        return max(
            readings, key=lambda reading: reading.score + 2.5 * prominence(self._size_in(reading.view))
        )

    def _read_closely(self, pyramid: Pyramid, rough: Reading) -> Reading:
        """Read again at the size that the limbs measure, and a little to either side of it."""
        tried = self._size_in(rough.view)
        measured = body_size(rough.points, self.model.skeleton, self.model.proportions)
        size = float(np.clip(measured, tried / SIZE_STEP, tried * SIZE_STEP))
        read = partial(self._read_around, pyramid, rough.points, rough.view.turns)
        readings = [read(size * _FINAL_SIZES[0]), *parallel_map(read, [size * f for f in _FINAL_SIZES[1:]])]
        points = np.array([reading.points for reading in readings])
        agreement = np.exp(-np.square((points[:, None] - points) / (_AGREEMENT * size)).sum(axis=-1) / 2)
        # The maps shown are those of the reading that the others agree with most, so they led to this pose.
        central = int(agreement.sum(axis=(1, 2)).argmax())
        weights = agreement[central, ..., None]
        mean = (points * weights).sum(axis=0) / weights.sum(axis=0)
        return replace(readings[central], points=mean)

    def _report(
        self, pyramid: Pyramid, reading: Reading, even_score: float, min_score: float | None
    ) -> Estimate:
        model, view = self.model, reading.view
        if isinstance(reading, PaperReading):
            score, confidences = reading.confidences()
        else:
            score, confidences = pose_score(reading, even_score), joint_confidences(reading)
        if min_score is None:
            # The scores of a half-trained model mean little, and the paper assumes that there is a person.
            min_score = MIN_SCORE if model.offsets else 0
        layers = tuple(view.as_maps(sigmoid(grid[..., : len(model.skeleton)])) for grid in reading.grids)
        points = np.clip(reading.points, 0, pyramid.high - 0.5)
        pose = Pose(points, sides_assumed=True, score=score, confidences=confidences)
        return Estimate(
            model.skeleton, [pose] if score >= min_score else [], layers, self._size_in(view), reading
        )
