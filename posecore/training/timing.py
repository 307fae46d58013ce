"""How long a training will take, and how much of it is left."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..data.files import naming_errors
from ..parallel import cores
from ..settings import Boosting

if TYPE_CHECKING:
    from .job import Job

# Seconds of one core of a recent laptop: to make a view, and for eight trees of depth 8, a base and a view.
_FIRST_LAYER, _LATER_LAYER = (0.002, 0.3, 0.001), (0.003, 0.3, 0.001)
_LIMBS, _OFFSETS = (0.003, 0.1, 0.0005), (0.003, 0.1, 0.0003)
_A_PHOTO, _A_BYTE, _A_SCORED_PERSON = 0.002, 2e-8, 0.01
_STRUCTURE = 1.5
_SERIAL_SHARE = 0.1
_PHOTOS_WEIGHED = 20
_TRUSTED_SECONDS = 3.0
"""The expected pace counts for as much as this long a measurement."""


@dataclass(frozen=True)
class Forecast:
    people: int
    stages: dict[str, float]
    """Seconds, in the order of work."""

    @property
    def seconds(self) -> float:
        return sum(self.stages.values())


def forecast(job: "Job") -> Forecast:
    photos, people = job.photos()
    weighed, sizes = photos[:: 1 + len(photos) // _PHOTOS_WEIGHED], 0
    for path in weighed:
        with naming_errors(path):
            sizes += path.stat().st_size
    share, start = job.recipe.validation, job.start
    core = _SERIAL_SHARE + (1 - _SERIAL_SHARE) / cores()
    reading = core * len(photos) * (_A_PHOTO + _A_BYTE * sizes / len(weighed))
    stages = {"Finding near-duplicates": reading / 2} if share else {}
    stages |= {"Reading photos": reading, "Structure": _STRUCTURE}
    settings = job.settings(round(people * (1 - share)))
    for index in range(len(start.layers) if start else 0, len(settings.layers)):
        costs = _LATER_LAYER if index else _FIRST_LAYER
        stages[f"Layer {index + 1}"] = core * _forest_seconds(settings.layers[index], *costs)
    if not (start and start.limbs):
        stages["Limbs"] = core * _forest_seconds(settings.limbs, *_LIMBS)
    if not (start and start.offsets):
        stages["Offsets"] = core * _forest_seconds(settings.offsets, *_OFFSETS)
    if share:
        stages["Validating"] = core * people * share * _A_SCORED_PERSON
    return Forecast(people, stages)


def _forest_seconds(forest: Boosting, a_view: float, a_group: float, a_view_in_a_group: float) -> float:
    group = (a_group + forest.views * a_view_in_a_group) * forest.depth / 8
    return forest.rounds * (forest.views * a_view + forest.groups * group)


class Countdown:
    """Corrects a forecast by how fast the work has really gone."""

    def __init__(
        self, expected: Forecast, pace: float = 1.0, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.pace = self._expected_pace = pace
        """Real seconds to a forecast one."""
        self._expected, self._clock = expected, clock
        self._done = self._timed = self._elapsed = 0.0
        self._since: float | None = None

    def report(self, stage: str, done: int, total: int) -> None:
        stages, now = self._expected.stages, self._clock()
        if stage not in stages:
            return
        before = sum(list(stages.values())[: list(stages).index(stage)])
        reached = max(before + stages[stage] * done / max(total, 1), self._done)
        if self._since is not None:
            self._timed += reached - self._done
            self._elapsed += now - self._since
            self.pace = (self._elapsed + _TRUSTED_SECONDS * self._expected_pace) / (
                self._timed + _TRUSTED_SECONDS
            )
        self._done, self._since = reached, now

    def skip(self) -> None:
        """The step under way says nothing about the pace, as when it has to compile."""
        self._since = None

    @property
    def share_done(self) -> float:
        return self._done / self._expected.seconds

    @property
    def seconds_left(self) -> float:
        return (self._expected.seconds - self._done) * self.pace


def in_words(seconds: float) -> str:
    """Rounded as far as a forecast deserves."""
    if seconds < 55:
        return f"{max(5, 5 * round(seconds / 5))} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 90 else f"{minutes / 60:.1f} h"
