"""Random views of the training photos. No layer sees the same view twice."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from ..bases.guess import Guess
from ..data.skeleton import Skeleton
from ..features.stack import CELL, Bytes
from ..features.views import QUARTER_TURNS, Coordinates, Pyramid, View, rotation
from ..settings import Settings
from .people import Person, TrainingSet
from .screening import Poses

_LARGEST_VIEW = 7.0
"""Upper bodies to a side. A stray label far from its person must not blow up every stack."""
_UNGUESSED, _ASTRAY = 0.1, 0.04
"""The share of views that a base is withheld from, and of its joints that are moved far."""
_GUESS_NOISE, _ASTRAY_BY = 0.02, 0.3
"""In upper bodies."""


@dataclass(frozen=True, eq=False)
class Cover:
    """A piece of another photo in front of the person, as a table or a passer-by would be."""

    source: Bytes
    outline: NDArray[np.int32]
    """In the view's pixels."""

    def draw_on(self, pixels: Bytes) -> None:
        mask = cv2.fillConvexPoly(np.zeros(pixels.shape[:2], np.uint8), self.outline, 1)
        cv2.copyTo(cv2.resize(self.source, pixels.shape[1::-1]), mask, pixels)


@dataclass(frozen=True, eq=False)
class Example:
    pixels: Pyramid
    view: View
    poses: Poses
    """In cells of the view; empty where nobody is to be found."""
    colours: NDArray[np.float64]
    """(3, 4): an affine change of RGB."""
    guess: Guess | None = None
    cover: Cover | None = None
    blur: float = 0.0

    def render(self) -> Bytes:
        pixels = self.pixels.render(self.view)
        if self.cover:
            self.cover.draw_on(pixels)
        if self.blur:
            cv2.GaussianBlur(pixels, (5, 5), self.blur, pixels)
        return np.asarray(cv2.transform(pixels, self.colours))


def random_colours(rng: np.random.Generator) -> NDArray[np.float64]:
    grey = np.full((3, 3), 1 / 3)
    spin = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]) / np.sqrt(3)
    hue = rng.normal(0, 0.22)
    saturation = 0.0 if rng.random() < 0.04 else np.exp(rng.normal(0, 0.38))
    mixing = grey + saturation * (np.cos(hue) * (np.eye(3) - grey) + np.sin(hue) * spin)
    contrast = np.exp(rng.normal(-0.05, 0.25))
    return np.column_stack(
        [contrast * mixing, 110 * (1 - contrast) + rng.normal(0, 18) + rng.normal(0, 6, 3)]
    )


def _random_matrix(scale: float, skeleton: Skeleton, rng: np.random.Generator) -> NDArray[np.float64]:
    turn = rotation(rng.normal(0, 36 if rng.random() < 0.1 else 12))
    stretch = np.eye(2) + rng.normal(0, 0.05, (2, 2))
    scale *= np.exp(rng.normal(0, 0.08))
    return turn @ stretch * (scale * np.array([rng.choice((-1, 1)) if skeleton.can_mirror else 1, 1]))


def _random_cover(data: TrainingSet, view: View, unit: float, rng: np.random.Generator) -> Cover:
    if data.backgrounds:
        source = data.backgrounds[rng.integers(len(data.backgrounds))].photo
    else:  # A strip from the side, since the middle would show joints without their labels.
        photo = data.people[rng.integers(len(data.people))].pixels.photo
        source = photo[:, : photo.shape[1] // 5 + 1]
    centre, sides = rng.random(2) * view.shape[::-1] * CELL, rng.uniform(0.5, 1.7, 2) * unit * CELL
    return Cover(source, cv2.boxPoints((centre.tolist(), sides.tolist(), rng.normal(0, 25))).astype(np.int32))


def _random_guess(person: Person, rng: np.random.Generator) -> Guess | None:
    """The base errs alike each time it sees a photo. With no new errors, trees would learn those by heart."""
    if not person.guesses or rng.random() < _UNGUESSED:
        return None
    guess = person.guesses[rng.integers(len(person.guesses))]
    joints = len(guess.points)
    is_astray = rng.random(joints) < _ASTRAY
    noise = rng.normal(0, 1, (joints, 2)) * np.where(is_astray, _ASTRAY_BY, _GUESS_NOISE)[:, None]
    return replace(
        guess,
        points=guess.points + noise * person.size,
        confidences=guess.confidences
        * np.where(is_astray, rng.uniform(0.2, 1, joints), rng.uniform(0.85, 1, joints)),
    )


def bounds(pixels: Pyramid, matrix: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    centre, half = matrix @ (pixels.low + pixels.high) / 2, np.abs(matrix) @ (pixels.high - pixels.low) / 2
    return centre - half, centre + half


def _cut(corners: Coordinates, pose: Coordinates, unit: float, rng: np.random.Generator) -> Coordinates:
    """A box without the person's head, or more of their top, or their bottom, as catalogues frame photos."""
    (left, top), (right, bottom) = np.fmin.reduce(pose), np.fmax.reduce(pose)
    spare, kind = max(bottom - top - 0.9 * unit, 0), rng.random()
    cut = corners.copy()
    if kind < 0.5:
        cut[0, 1] = top + rng.random() * (min(0.55 * unit, spare) if kind < 0.35 else 0.7 * spare)
        spare -= cut[0, 1] - top + 0.5 * unit
    if kind >= 0.5 or rng.random() < 0.25:
        cut[1, 1] = bottom - rng.random() * max(spare, 0)
    if rng.random() < 0.25:
        side = rng.integers(2)
        cut[side, 0] = (left, right)[side] + (1 - 2 * side) * rng.uniform(0, 0.35) * (right - left)
    return np.clip(cut, *corners)


def view_of_person(
    data: TrainingSet, person: Person, settings: Settings, rng: np.random.Generator
) -> Example:
    unit = settings.upper_body / CELL
    matrix = _random_matrix(unit / person.size, data.skeleton, rng) @ QUARTER_TURNS[person.turns]
    poses = person.poses @ matrix.T
    if np.linalg.det(matrix) < 0:
        poses = poses[:, data.skeleton.mirror]
    margins = rng.uniform(0.3, 1.1, (2, 2)) * unit
    first, last = bounds(person.pixels, matrix)
    low = np.clip(np.fmin.reduce(poses[0]) - margins[0], first, last)
    high = np.clip(np.fmax.reduce(poses[0]) + margins[1], first, last)
    if rng.random() < settings.cut_views:
        low, high = _cut(np.array([low, high]), poses[0], unit, rng)
    view = View.covering(matrix, low, np.minimum(high, low + _LARGEST_VIEW * unit))
    return Example(
        person.pixels,
        view,
        poses + view.shift,
        random_colours(rng),
        _random_guess(person, rng),
        _random_cover(data, view, unit, rng) if rng.random() < settings.spoilt_views else None,
        rng.uniform(0.5, 1.3) if rng.random() < settings.spoilt_views / 2 else 0.0,
    )


def view_of_nobody(data: TrainingSet, view_size: float, rng: np.random.Generator) -> Example:
    """A background, or a person at a size that must not respond, so that scales can be compared."""
    unit = view_size / CELL
    if data.backgrounds and rng.random() < 0.6:
        pixels, scale = (
            data.backgrounds[rng.integers(len(data.backgrounds))],
            np.exp(rng.uniform(-1.5, 0.3)) / CELL,
        )
    else:
        person = data.people[rng.integers(len(data.people))]
        pixels, scale = (
            person.pixels,
            unit / person.size * np.exp(rng.choice((-1, 1)) * rng.uniform(0.7, 1.1)),
        )
    matrix = _random_matrix(scale, data.skeleton, rng)
    first, last = bounds(pixels, matrix)
    size = np.minimum(last - first, np.array([4, 5]) * unit)
    low = first + rng.random(2) * (last - first - size)
    return Example(
        pixels,
        View.covering(matrix, low, low + size),
        np.empty((0, len(data.skeleton), 2)),
        random_colours(rng),
    )


def draw_evenly(weights: NDArray[np.float64], count: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """Indices in proportion to `weights`. Unlike in independent draws, each gets its share to within one."""
    shares = np.cumsum(weights)
    return np.searchsorted(shares / shares[-1], (np.arange(count) + rng.random()) / count)


def draw_examples(
    data: TrainingSet, count: int, share_of_nobody: float, settings: Settings, rng: np.random.Generator
) -> list[Example]:
    """People in turn, those in unusual poses more often, and then the views of nobody."""
    empty = round(count * share_of_nobody)
    order = rng.permutation(len(data.people))
    chosen = order[draw_evenly(data.rarity[order] ** settings.rare_poses, count - empty, rng)]
    people = [view_of_person(data, data.people[index], settings, rng) for index in chosen]
    return people + [view_of_nobody(data, settings.upper_body, rng) for _ in range(empty)]
