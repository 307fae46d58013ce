"""Puts a model on a base: asks the base about every person, and learns where it differs from the labels."""

from dataclasses import replace

import numpy as np

from ..bases.adapter import fit_adapter
from ..bases.finding import remember
from ..bases.guess import Guess
from ..data.pose import match_joints
from ..estimation.estimator import Estimator
from ..models.model import Base, Model
from ..running.parallel import map_with_progress
from ..running.progress import Progress
from .people import Person, TrainingSet
from .screening import Note
from .stage_names import ASKING

_GUESSES, _MOST_A_PERSON = 64, 4
"""A small set is asked about several times, up to this many guesses in all. More delay the first trees."""
_ROUGH_PLACE, _ROUGH_SIZE = 0.08, 0.06
"""The spread of a search's joints in upper bodies, and of the log of its size."""
_USELESS_ERROR = 0.5
"""In upper bodies: a base whose joints are usually this far off does not know these subjects."""


def guesses_a_person(people: int) -> int:
    return min(max(_GUESSES // max(people, 1), 1), _MOST_A_PERSON)


def _ask(model: Model, data: TrainingSet, seed: int, progress: Progress) -> list[list[Guess]]:
    """Several guesses for each person, from places that are as rough as a search's."""
    estimator, repeats = Estimator(model), guesses_a_person(len(data.people))

    def ask(entry: tuple[int, Person]) -> list[Guess]:
        rng, person = np.random.default_rng([seed, entry[0]]), entry[1]
        points = person.poses[0][~np.isnan(person.poses[0][:, 0])]
        return [
            estimator.guess_near(
                person.pixels,
                points + rng.normal(0, _ROUGH_PLACE * person.size, points.shape),
                person.size * np.exp(rng.normal(0, _ROUGH_SIZE)),
                person.turns,
            )
            for _ in range(repeats)
        ]

    return map_with_progress(ask, list(enumerate(data.people)), ASKING, progress)


def stand_on(
    base: Base | Model, data: TrainingSet, seed: int, progress: Progress, note: Note
) -> tuple[Base | None, TrainingSet]:
    """The base with its adapter, which a kept one has already, and the people with its guesses."""
    model = base.model if isinstance(base, Base) else base
    guesses = _ask(model, data, seed, progress)
    if not isinstance(base, Base):
        every = [guess for own in guesses for guess in own]
        truths = np.repeat([person.poses[0] for person in data.people], len(guesses[0]), axis=0)
        sizes = np.repeat([person.size for person in data.people], len(guesses[0]))
        guessed = np.array([match_joints(guess.points, model.skeleton, data.skeleton) for guess in every])
        errors = np.linalg.norm(guessed - truths, axis=2) / sizes[:, None]
        if not (errors < _USELESS_ERROR).sum() > np.isfinite(errors).sum() / 2:
            note("The base misses most of these joints, so the model was trained from nothing.")
            return None, data
        base = Base(model, fit_adapter(data.skeleton, every, truths, len(guesses[0])))
    if network := model.deepest.network:
        remember(network)
    people = [
        replace(person, guesses=tuple(map(base.adapter.apply, own)))
        for person, own in zip(data.people, guesses, strict=True)
    ]
    return base, replace(data, people=people, photo_hashes=data.photo_hashes | model.photo_hashes)
