"""Locates the most prominent person with a model's own layers, whatever it stands on."""

from collections.abc import Sequence
from functools import partial
from operator import attrgetter

import numpy as np

from ..features.views import Coordinates, Pyramid, View
from ..models.model import Model
from ..running.parallel import parallel_map
from .reading import Reading, read_view
from .search import Sighting, least_size, prominence, sight, sizes_to_search

_UNSURE = -3.5
"""Below this raw score, three more sizes are read after the best two."""
_SMALL_SIZES = 3
"""These take four fifths of the search's time, and are left out when a clearly larger person is sure."""
_DOUBTFUL = -5.0
"""Below this raw score, the photo is also tried on its sides and upside down."""
_UPRIGHT, _TURNED = (0,), (1, 2, 3)
_UPRIGHT_ONLY = 2
"""The smallest sizes that a turned search leaves out. They would take two thirds of its time."""
_TURN_HANDICAP = 0.8
_TIGHT_PHOTO = 40
"""A photo of at most this many upper bodies squared is read whole, without looking for the person first."""
_NO_SEARCH_ALLOWANCE = 0.5
"""How much lower such a photo scores when it holds nobody, than a photo searched at every size."""
_PROMINENCE_WEIGHT = 2.5
"""Beside 1 for layer 1's score: the whole pipeline's scores spread wider."""
_MARGIN = 0.9
"""Upper bodies around a person's joints that the layers see."""


def locate(model: Model, pyramid: Pyramid, upper_body: float | None) -> tuple[Reading, float]:
    """A first reading of the person, and the presence at which it is as likely as not right."""
    even_score = model.even_score
    if upper_body is None:
        read = partial(_search, model, pyramid, sizes_to_search(*pyramid.size))
    elif np.prod(pyramid.size) > _TIGHT_PHOTO * upper_body**2:
        read = partial(_search, model, pyramid, [upper_body])
    else:
        read = partial(_read_whole, model, pyramid, upper_body)
        even_score -= _NO_SEARCH_ALLOWANCE
    best = read(_UPRIGHT)
    if best.score < _DOUBTFUL:
        turned = read(_TURNED)
        best = turned if turned.score > best.score + _TURN_HANDICAP else best
    return best, even_score


def view_around(model: Model, pyramid: Pyramid, points: Coordinates, size: float, turns: int) -> View:
    corners = (points.min(axis=0) - _MARGIN * size, points.max(axis=0) + _MARGIN * size)
    low, high = np.clip(corners, pyramid.low, pyramid.high)
    return View.of_box(low, high, model.upper_body / max(size, least_size(*(high - low))), turns)


def _read_whole(model: Model, pyramid: Pyramid, size: float, turnings: Sequence[int]) -> Reading:
    views = [View.of_box(pyramid.low, pyramid.high, model.upper_body / size, turns) for turns in turnings]
    return max(parallel_map(partial(read_view, model, pyramid), views), key=attrgetter("score"))


def _search(model: Model, pyramid: Pyramid, sizes: list[float], turnings: Sequence[int]) -> Reading:
    """Layer 1 proposes a pose at each size and turn, and the whole pipeline decides between the best."""
    readings: dict[tuple[float, int], Reading] = {}

    def read(seen: Sighting) -> tuple[float, Reading]:
        if (way := (seen.upper_body, seen.turns)) not in readings:
            readings[way] = read_view(model, pyramid, view_around(model, pyramid, seen.points, *way))
        return seen.upper_body, readings[way]

    def best_of(count: int) -> tuple[float, Reading]:
        best = sorted(sightings, key=lambda seen: -seen.score)[:count]
        parallel_map(read, [seen for seen in best if (seen.upper_body, seen.turns) not in readings])
        return max(map(read, best), key=lambda own: own[1].score + _PROMINENCE_WEIGHT * prominence(own[0]))

    has_many = len(sizes) > 2 * _SMALL_SIZES
    if turnings == _TURNED:
        sightings = sight(model, pyramid, sizes[_UPRIGHT_ONLY * has_many :], turnings)
        return best_of(3)[1]
    put_off = _SMALL_SIZES * has_many
    sightings = sight(model, pyramid, sizes[put_off:])
    size, best = best_of(2)
    if put_off and (best.score < _UNSURE or size == sizes[put_off]):
        sightings += sight(model, pyramid, sizes[:put_off])
        _, best = best_of(2)
    return best_of(5)[1] if best.score < _UNSURE else best
