"""A model's accuracy on the people that were held out."""

from collections.abc import Sequence

import numpy as np

from ..data.pose import upper_body
from ..data.sides import facing_camera
from ..estimator import Estimator
from ..evaluation.metrics import percent_within
from ..evaluation.pairs import distances
from ..model import Model
from ..parallel import parallel_map
from .people import Person

WITHIN = 0.2
"""Upper bodies."""


def accuracy(model: Model, people: Sequence[Person]) -> float | None:
    """The percentage of labelled joints found within WITHIN, given each person's place and size."""
    estimator, skeleton = Estimator(model), model.skeleton

    def errors(person: Person) -> np.ndarray:
        pixels, _ = person.pixels.level_for(1)
        (found,) = estimator.estimate(pixels, person.size, min_score=0).poses
        torso = upper_body(person.poses[0], skeleton)
        return distances(person.poses[0], facing_camera(found.points, skeleton)) / (
            torso if torso > 0 else person.size
        )

    return percent_within(np.array(parallel_map(errors, people)), WITHIN)
