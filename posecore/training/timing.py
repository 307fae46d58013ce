"""How long a training will take, and how much of it is left."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..running.parallel import cores
from ..settings import Boosting
from .stage_names import (
    ASKING,
    CHECKING,
    GROUPING,
    LIMBS,
    OFFSETS,
    READING,
    STRUCTURE,
    VALIDATING,
    layer_stage,
)

if TYPE_CHECKING:
    from .job import Job

# Measured seconds of one core: to make a view of 48 px to the upper body, and to grow eight trees of depth 8.
_FIRST_LAYER, _LATER_LAYER = (0.0008, 0.52), (0.002, 0.45)
_LIMB_FOREST, _OFFSET_FOREST = (0.0017, 0.5), (0.0008, 0.65)
# For each view and eight trees: to grow them, and to refit them in a later round.
_GROWING, _REFITTING = 0.0005, 0.00016
_A_PHOTO, _A_BYTE, _A_SCORED_PERSON = 0.002, 2e-8, 0.01
# The paper's preset, for each view, joint, tree and level: to grow it, and to run an earlier tree for it.
_A_PAPER_LEVEL, _A_PAPER_MAP, _A_PAPER_PERSON = 2.4e-5, 1e-6, 0.2
_A_HEADER, _A_PHOTO_PAIR = 0.0002, 2e-8
_A_GUESS = 0.05
_A_SUBJECT, _A_SYNTHETIC_PHOTO = 0.3, 0.003
_A_DETECTOR_PERSON, _A_MINED_VIEW = 0.0035, 0.006
_A_STRUCTURE = 0.7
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
        with suppress(OSError):  # Training reports a missing photo.
            sizes += path.stat().st_size
    share = job.recipe.validation
    core = _SERIAL_SHARE + (1 - _SERIAL_SHARE) / cores()
    reading = core * len(photos) * (_A_PHOTO + _A_BYTE * sizes / len(weighed))
    stages = {CHECKING: reading / 2 if share else core * len(photos) * _A_HEADER}
    if share:
        stages[GROUPING] = core * len(photos) ** 2 * _A_PHOTO_PAIR
    learners = round(people * (1 - share))
    if job.recipe.synthetic:
        from .synthetic import synthetic_count

        made = synthetic_count(job, learners)
        stages["Synthesizing"] = core * (min(made, learners) * _A_SUBJECT + made * _A_SYNTHETIC_PHOTO)
        reading, learners = reading + core * made * _A_PHOTO, learners + made
    stages[READING] = reading
    if _has_base(job):
        from .basing import guesses_a_person  # Late: it brings in numba.

        stages[ASKING] = core * learners * guesses_a_person(learners) * _A_GUESS
    stages[STRUCTURE] = _A_STRUCTURE
    forests = _paper_seconds(job, learners) if job.recipe.is_paper else _boosted_seconds(job, learners)
    stages |= {stage: core * seconds for stage, seconds in forests.items()}
    if job.recipe.detector:
        from ..detect.training import STAGE, DetectorSettings

        _, positives, views = DetectorSettings().for_people(learners)
        stages[STAGE] = core * (positives * _A_DETECTOR_PERSON + views * _A_MINED_VIEW)
    if share:
        a_person = _A_PAPER_PERSON if job.recipe.is_paper else _A_SCORED_PERSON
        stages[VALIDATING] = core * people * share * (a_person + _has_base(job) * 2 * _A_GUESS)
    return Forecast(people, stages)


def _has_base(job: "Job") -> bool:
    return bool(job.start.base if job.start else job.base)


def _paper_seconds(job: "Job", people: int) -> dict[str, float]:
    settings = job.recipe.paper_settings()
    kept = job.start.paper.layers if job.start and job.start.paper else 0
    work = min(people, settings.views) * len(job.skeleton) * settings.trees * settings.depth
    return {
        layer_stage(index + 1): work
        * (index * settings.trees * _A_PAPER_MAP + (1 if index else 2) * _A_PAPER_LEVEL)
        for index in range(kept, settings.layers)
    }


def _boosted_seconds(job: "Job", people: int) -> dict[str, float]:
    settings, start, stages = job.settings(people), job.start, {}
    for index in range(len(start.layers) if start else 0, len(settings.layers)):
        costs = _LATER_LAYER if index or _has_base(job) else _FIRST_LAYER
        stages[layer_stage(index + 1)] = _forest_seconds(settings.layers[index], settings.upper_body, *costs)
    if not (start and start.limbs):
        stages[LIMBS] = _forest_seconds(settings.limbs, settings.upper_body, *_LIMB_FOREST)
    if not (start and start.offsets):
        stages[OFFSETS] = _forest_seconds(settings.offsets, settings.upper_body, *_OFFSET_FOREST)
    return stages


def _forest_seconds(forest: Boosting, upper_body: float, a_view: float, a_group: float) -> float:
    area = forest.views * (upper_body / 48) ** 2
    group = (a_group + area * _GROWING) * (forest.depth / 8) ** 2
    refits = forest.groups * (forest.rounds - 1) / 2
    return forest.rounds * (area * (a_view + refits * _REFITTING) + forest.groups * group)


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
