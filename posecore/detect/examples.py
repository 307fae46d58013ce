"""What the detector's SVMs learn from: people where the model fits them best, and its false alarms."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ..data.pose import torso_ends
from ..features.stack import Bytes
from ..features.views import QUARTER_TURNS, Coordinates, Pyramid, rotation
from ..training.augment import bounds, random_colours
from ..training.people import Person, TrainingSet
from .boxes import overlaps, person_boxes
from .components import Components
from .detector import Detector, regressors
from .hog import MARGIN, UPPER_BODY, Level, level_of
from .matching import PART, REACH, Filters, Matches, last_places, match, mirrored, screen

MOVE_SCALE = 255 // REACH**2
"""A displacement's square is stored times this."""
_TILT = 7.0
"""Degrees."""
_FRAMED, _CUT, _HIDDEN = 0.1, 0.15, 0.15
"""The shares of people who are shown with their photo's edges, cut by the frame, and partly hidden."""
_LATENT_SIZES = (1.0, 0.86, 1.16)
_LATENT_FILTERS = 2
_SAME_PERSON = 0.3
"""A box that overlaps a person's more than this is no false alarm."""
_ALARMS_A_VIEW = 6


class Example(NamedTuple):
    component: int
    vector: Bytes
    """The root's cells, each part's, then the displacements' squares, as the unmirrored filter sees them."""
    score: float


class Positive(NamedTuple):
    example: Example
    regressors: NDArray[np.float64]
    measures: NDArray[np.float64]


def example_at(level: Level, filters: Filters, matches: Matches, row: int) -> Example:
    (index, x, y), moves = matches.places[row].tolist(), matches.moves[row]
    width, height = filters.shapes[index].tolist()
    corners = (filters.anchors[index] + moves + (2 * x + MARGIN, 2 * y + MARGIN)).tolist()
    root = level.coarse[y : y + height, x : x + width].astype(np.uint8)
    parts = np.array([level.fine[top : top + PART, left : left + PART] for left, top in corners], np.uint8)
    cells = [mirrored(root), mirrored(parts)] if index % 2 else [root, parts]
    vector = np.concatenate([*cells, (MOVE_SCALE * moves**2).astype(np.uint8)], axis=None)
    return Example(index // 2, vector, float(matches.scores[row]))


def random_matrix(size: float, turns: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """From a photo with an upper body of `size` to part cells: tilted, stretched and maybe mirrored."""
    tilt = rotation(rng.normal(0, _TILT))
    stretch = np.exp(rng.normal(0, (0.09, 0.04))) * (1 - 2 * rng.integers(2), 1)
    return tilt * stretch @ QUARTER_TURNS[turns] * (UPPER_BODY / size)


def posed(person: Person, data: TrainingSet, matrix: NDArray[np.float64]) -> Coordinates:
    """The person's joints after `matrix`, with the observer's sides."""
    points = person.poses[0] @ matrix.T
    return points[list(data.skeleton.mirror)] if np.linalg.det(matrix) < 0 else points


def _recoloured(photo: Bytes, rng: np.random.Generator) -> Pyramid:
    """Beyond its edges it is reflected: the streaks of a repeated edge would give the people away."""
    return Pyramid(np.asarray(cv2.transform(photo, random_colours(rng))), cv2.BORDER_REFLECT)


def _partly_hidden(person: Person, data: TrainingSet, rng: np.random.Generator) -> Bytes:
    """The person's photo with a piece of another over one of their joints."""
    joints = person.poses[0][~np.isnan(person.poses[0, :, 0])]
    sources = data.backgrounds or [other.pixels for other in data.people[:: 1 + len(data.people) // 100]]
    photo, other = person.pixels.photo.copy(), sources[rng.integers(len(sources))].photo
    sides = rng.uniform(0.6, 1.5, 2) * person.size
    left, top = np.maximum(rng.choice(joints) - sides * rng.random(2), 0).astype(int)
    width, height = np.minimum(sides, other.shape[1::-1]).astype(int)
    x, y = rng.integers(np.array(other.shape[1::-1]) - (width, height) + 1)
    covered = photo[top : top + height, left : left + width]
    covered[:] = other[y : y + covered.shape[0], x : x + covered.shape[1]]
    return photo


def _frame(box: Coordinates, limits: Coordinates, rng: np.random.Generator) -> Coordinates:
    """A view around the box, which sometimes cuts off the legs, the head or a side."""
    frame = box + np.array([[-1.2], [1.2]]) * UPPER_BODY
    # Training photos fit their people closely. If their edges always showed, edges would pass for people.
    if rng.random() < _FRAMED:
        frame = frame.clip(*limits)
    if rng.random() < _CUT:
        end, axis, deepest = [(1, 1, 0.48), (1, 1, 0.3), (1, 1, 0.48), (0, 1, 0.2), (0, 0, 0.35)][
            rng.integers(5)
        ]
        cut = box[end, axis] + (box[1 - end, axis] - box[end, axis]) * rng.uniform(0.05, deepest)
        frame[end, axis] = np.clip(cut, *frame[:, axis])
    return frame


def draw_positive(
    data: TrainingSet,
    person: Person,
    components: Components,
    detector: Detector,
    is_latent: bool,
    rng: np.random.Generator,
) -> Positive | None:
    """A new view of the person. If `is_latent`, the detector chooses the size, the filter and every place."""
    skeleton, filters = data.skeleton, detector.filters
    matrix = random_matrix(person.size, person.turns, rng)
    pixels = _recoloured(
        _partly_hidden(person, data, rng) if rng.random() < _HIDDEN else person.pixels.photo, rng
    )
    pose = posed(person, data, matrix)
    frame = _frame(person_boxes(pose, skeleton, UPPER_BODY), np.array(bounds(pixels, matrix)), rng)
    if np.ptp(frame, axis=0).max() > 12 * UPPER_BODY:  # A stray label, far from its person.
        return None
    indices = components.nearest(pose)[: _LATENT_FILTERS if is_latent else 1]
    centres, wholes = map(np.array, zip(*(components.fitted(pose, index) for index in indices), strict=True))
    shapes, tries = filters.shapes[indices], []
    for zoom in _LATENT_SIZES if is_latent else _LATENT_SIZES[:1]:
        level = level_of(pixels, matrix * zoom, frame[0] * zoom, frame[1] * zoom, detector.skin)
        corners = np.rint((centres * zoom + level.grid.shift - shapes) / 2).astype(np.int64)
        fits = ((corners >= 0) & (corners <= last_places(level, shapes))).all(axis=1)
        places = np.column_stack([indices, corners])[fits]
        matches = match(level, filters, places) if is_latent else _on_joints(places, wholes[fits], components)
        for row, choice in enumerate(np.flatnonzero(fits)):
            tries.append((matches.scores[row], zoom, level, matches, row, choice))
    if not tries:
        return None
    _, zoom, level, matches, row, choice = max(tries, key=lambda tried: tried[0])
    error = centres[choice] * zoom + level.grid.shift - 2 * matches.places[row, 1:] - shapes[choice]
    joints = wholes[choice] * zoom + error * (1 - 2 * (indices[choice] % 2), 1)
    box, torso = (
        person_boxes(joints, skeleton, UPPER_BODY * zoom),
        np.nan_to_num(torso_ends(joints, skeleton)),
    )
    measures = np.concatenate([box, torso, np.log([zoom])], axis=None)
    return Positive(example_at(level, filters, matches, row), regressors(matches)[row], measures)


def _on_joints(places: NDArray[np.int64], wholes: Coordinates, components: Components) -> Matches:
    """Each part as near to its own joint as it can get."""
    own = places[:, 0] // 2
    joints = np.take_along_axis(
        wholes - components.means[own], components.part_joints[own][..., None], axis=1
    )
    moves = np.rint(joints).astype(np.int64).clip(-REACH, REACH)
    moves[..., 0] *= 1 - 2 * (places[:, :1] % 2)
    return Matches(places, moves, np.zeros(len(places), np.float32))


def draw_negatives(data: TrainingSet, detector: Detector, rng: np.random.Generator) -> list[Example]:
    """The worst false alarms, of the screens and of the whole model, in one photo at one size.

    Besides backgrounds, people's own photos serve: away from them, or at a size that is not theirs.
    """
    if rng.random() < min(len(data.backgrounds) / 40, 0.5):
        pixels, people = data.backgrounds[rng.integers(len(data.backgrounds))], np.empty((0, 2, 2))
        matrix = random_matrix(max(pixels.size) / np.exp(rng.uniform(np.log(2), np.log(24))), 0, rng)
    else:
        person = data.people[rng.integers(len(data.people))]
        # Much smaller sizes would find the onlookers, whom nobody labels.
        pixels, matrix = (
            person.pixels,
            random_matrix(person.size * np.exp(rng.uniform(-1, 0.6)), person.turns, rng),
        )
        unit = person.size * abs(np.linalg.det(matrix)) ** 0.5
        labelled = person.poses[~np.isnan(person.poses).all(axis=(1, 2))]
        people = person_boxes(labelled @ matrix.T, data.skeleton, unit)
    low, high = bounds(pixels, matrix)
    sides = np.minimum(high - low, 30 * UPPER_BODY) * rng.uniform(0.6, 1.2, 2).clip(max=1)
    low = low + rng.random(2) * (high - low - sides)
    level = level_of(_recoloured(pixels.photo, rng), matrix, low, low + sides, detector.skin)
    matches = match(level, detector.filters, screen(level, detector.filters, -1.3, 48)[0])
    boxes, people = (
        detector.measure(matches)[0].clip(*level.frame),
        (people + level.grid.shift).clip(*level.frame),
    )
    false = np.flatnonzero((overlaps(boxes, people)[0] < _SAME_PERSON).all(axis=1))
    worst = false[np.argsort(-matches.scores[false], kind="stable")[:_ALARMS_A_VIEW]]
    rows = np.union1d(worst[matches.scores[worst] > -1.05], false[: _ALARMS_A_VIEW // 2])
    return [example_at(level, detector.filters, matches, row) for row in rows]
