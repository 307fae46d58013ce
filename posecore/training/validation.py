"""A model's accuracy on the people that were held out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..data.pose import match_joints, upper_body
from ..data.sides import facing_camera
from ..data.skeleton import Skeleton
from ..estimation.estimator import Estimator, ask_base
from ..evaluation.metrics import percent_within
from ..evaluation.pairs import distances
from ..models.model import Base, Model
from ..running.parallel import parallel_map
from ..running.progress import Progress
from .people import Person
from .stage_names import VALIDATING

WITHIN = 0.2
"""Upper bodies."""
_WATCHED_PEOPLE = 40
"""The curves score no more than this many, so that watching costs little. The final score takes all."""


def accuracy(model: Model, people: Sequence[Person], skeleton: Skeleton) -> float | None:
    """The percentage of labelled joints found within WITHIN, given each person's place and size.

    skeleton: that of `people`. A joint that the model lacks is missed.
    """
    estimator = Estimator(model)

    def errors(person: Person) -> np.ndarray:
        truth, pixels = person.poses[0], person.pixels
        if person.guesses:
            reading = estimator.read_guess(pixels, person.guesses[0], person.size)
            poses = estimator.report(pixels, reading, min_score=0).poses
        else:
            poses = estimator.estimate(pixels.photo, person.size, min_score=0).poses
        found = np.full_like(truth, np.nan)
        if poses:
            found = match_joints(facing_camera(poses[0].points, model.skeleton), model.skeleton, skeleton)
        torso = upper_body(truth, skeleton)
        return distances(truth, found) / (torso if torso > 0 else person.size)

    return percent_within(np.array(parallel_map(errors, people)), WITHIN)


def watched(people: Sequence[Person], base: Base | None = None) -> list[Person]:
    """Those whom the curves score. The base doesn't change in training, so it runs only once on each."""
    few = list(people[:: 1 + max(len(people) - 1, 0) // _WATCHED_PEOPLE])
    if base is None:
        return few

    def with_guess(person: Person) -> Person:
        guess = ask_base(base, lambda under: under.guess(person.pixels, person.size))
        return replace(person, guesses=(guess,))

    return parallel_map(with_guess, few)


def accuracy_so_far(model: Model, people: Sequence[Person]) -> float | None:
    """people: from `watched`."""
    return accuracy(model, people, model.skeleton) if people else None


def validated(model: Model, people: Sequence[Person], is_stopped: bool, progress: Progress) -> Model:
    """The model, with a record of how its training ended."""
    score = None
    if people:
        progress(VALIDATING, 0, 1)
        score = {"people": len(people), "accuracy": accuracy(model, people, model.skeleton)}
        if model.base:
            score["base_accuracy"] = accuracy(model.base.model, people, model.skeleton)
        progress(VALIDATING, 1, 1)
    return replace(model, settings=model.settings | {"validation": score, "stopped": bool(is_stopped)})
