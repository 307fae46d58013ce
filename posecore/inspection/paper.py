"""The inside of an estimate by the paper's preset, whose scores come from votes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..estimation.reading import Reading
from ..features.channels import PAPER_CHANNELS
from ..features.stack import Bytes
from ..features.views import Coordinates, Pyramid
from ..models.model import Model
from ..paper.reading import PaperReading, Votes, pyramid_sizes, read_whole
from .inspection import CommonInspection, Inspection

NEAR = 0.1
"""Upper bodies."""
_OF_ONE_JOINT, _OF_EACH_JOINT = 300, 40
_ALL = 1 << 30


@dataclass(frozen=True, eq=False)
class Cast:
    by_joint: dict[int, Votes]
    point: Coordinates | None = None
    """With a point, they are all the votes of one joint that land within `radius` pixels of it."""
    radius: float = 0.0


class PaperInspection(CommonInspection):
    """`votes` and `votes_near` are for one thread at a time."""

    channels = PAPER_CHANNELS
    reading: PaperReading

    def __init__(self, model: Model, photo: Bytes, reading: PaperReading) -> None:
        super().__init__(model, photo, reading, pyramid_sizes(photo.shape[1], photo.shape[0]))

    def at_level(self, level: int) -> "PaperInspection":
        reading = read_whole(self.model, Pyramid(self._photo), self.levels[level])
        return PaperInspection(self.model, self._photo, reading)

    def votes(self, layer: int, joint: int | None = None) -> Cast:
        """The strongest votes for a joint, or fewer for each."""
        if joint is not None:
            return Cast({joint: self.reading.votes(layer, joint, _OF_ONE_JOINT)})
        joints = range(len(self.model.skeleton))
        return Cast({joint: self.reading.votes(layer, joint, _OF_EACH_JOINT) for joint in joints})

    def votes_near(self, point: ArrayLike, layer: int, joint: int | None = None) -> Cast | None:
        """Of a joint, by default the strongest one at `point`. None off the maps."""
        if (values := self.values_at(point)) is None:
            return None
        joint = int(values[layer].argmax()) if joint is None else joint
        place, radius = np.asarray(point, float), NEAR * self.model.size_in(self.reading.view)
        votes = self.reading.votes(layer, joint, _ALL)
        is_near = np.linalg.norm(votes.targets - place, axis=1) <= radius
        return Cast({joint: Votes(*(part[is_near] for part in votes))}, place, radius)


def inspect(model: Model, photo: Bytes, reading: Reading) -> Inspection | PaperInspection:
    """Whichever suits `model`, whose estimate of `photo` had this reading."""
    if isinstance(reading, PaperReading):
        return PaperInspection(model, photo, reading)
    return Inspection(model, photo, reading)
