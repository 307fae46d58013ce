"""Trains the detector: a latent SVM for each component, on hard negatives mined round by round."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ..data.labels import LabelSet
from ..data.skeleton import Skeleton
from ..errors import PoseError
from ..features.skin import bundled_skin_table
from ..kernels.simd import LANES
from ..running.parallel import parallel_map, slices
from ..running.progress import Progress, no_progress
from ..training.augment import draw_evenly
from ..training.people import TrainingSet, gather
from .components import PARTS, STARTS, Components, find_components
from .detector import MEASURES, Detector
from .examples import MOVE_SCALE, Example, Positive, draw_negatives, draw_positive, posed, random_matrix
from .hog import UPPER_BODY, Floats
from .matching import PART, Filters
from .svm import Prior, fit_svm

Drawn = TypeVar("Drawn")

STAGE = "Training the detector"
_ROUNDS = ((0.1, True), (0.15, False), (0.3, False), (0.5, True), (0.7, False), (1.0, True), (1.0, False))
"""The share of the views that each round mines, and whether it draws the people anew."""
_FEATURE_SCALE = 1 / 600
_USUAL_COST, _LEAST_COST = 0.045, 0.004
"""Of a part's displacement by one cell."""
_POSITIVE_WEIGHT = 2.0
_KEPT_NEGATIVES = 6000
"""To a component."""
_STEPS_A_ROUND = 8


@dataclass(frozen=True)
class DetectorSettings:
    start: str = "poses"
    """What the components are clusters of: "poses" relative to the neck, or the boxes' "aspects"."""
    components: int | None = None
    """Each has a mirror image too. By default 2 to 8, by the number of people."""
    positives: int | None = None
    """Views of people at a time."""
    views: int | None = None
    """Photos that the last rounds mine for false alarms, each at one size."""
    cost: float = 8.0
    """The SVM's C, times the number of positives."""

    def for_people(self, people: int) -> tuple[int, int, int]:
        return (
            self.components or int(np.clip(round(people**0.5 / 7), 2, 8)),
            self.positives or int(np.clip(8 * people, 200, 1000 + min(1.5 * people, 7000))),
            self.views or int(np.clip(8 * people, 200, 800 + min(0.6 * people, 2400))),
        )


def train_detector(
    label_sets: Sequence[LabelSet],
    backgrounds: Sequence[Path] = (),
    settings: DetectorSettings | None = None,
    seed: int = 0,
    skeleton: Skeleton | None = None,
    progress: Progress = no_progress,
) -> Detector:
    """Learn from every photo not tagged validation or test, by `skeleton`'s joints or the first set's."""
    skeleton = skeleton or label_sets[0].skeleton
    data = gather(label_sets, skeleton, backgrounds, 8 * UPPER_BODY, progress, lambda note: None)
    return fit_detector(data, settings, seed, progress)


def fit_detector(
    data: TrainingSet,
    settings: DetectorSettings | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Detector:
    settings = settings or DetectorSettings()
    if settings.start not in STARTS:
        raise PoseError(f"A detector's components start from {' or '.join(STARTS)}, not {settings.start!r}.")
    return _Training(data, settings, seed, progress).run()


def fit_logistic(features: NDArray[np.float64], is_true: NDArray[np.bool_]) -> NDArray[np.float64]:
    """A weight for each column of `features` and a constant, with Platt's softened targets."""
    from scipy.optimize import minimize
    from scipy.special import expit

    inputs = np.column_stack([features, np.ones(len(features))])
    targets = np.where(is_true, 1 - 1 / (is_true.sum() + 2), 1 / ((~is_true).sum() + 2))

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        odds = (inputs * weights).sum(axis=1)
        gradient = (inputs.T * (expit(odds) - targets)).mean(axis=1)
        return (np.logaddexp(0, odds) - targets * odds).mean(), gradient

    return np.asarray(minimize(loss, np.zeros(inputs.shape[1]), jac=True).x)


class _Training:
    def __init__(self, data: TrainingSet, settings: DetectorSettings, seed: int, progress: Progress) -> None:
        self.data, self.cost, self.progress, self.steps = data, settings.cost, progress, 0
        self.rng = np.random.default_rng([seed, len(data.people)])
        count, self.positive_count, self.view_count = settings.for_people(len(data.people))
        poses = [
            posed(person, data, random_matrix(person.size, person.turns, self.rng))
            for person in (data.people[index] for index in self._people(min(self.positive_count, 3000)))
        ]
        self.components = find_components(np.array(poses), data.skeleton, count, settings.start, self.rng)
        self.detector = _blank(self.components, self.rng)
        self.positives: list[Positive] = []
        self.negatives: list[Example] = []

    def run(self) -> Detector:
        data = self.data
        for number, (share, draws_people) in enumerate(_ROUNDS):
            if draws_people:
                self._draw_positives(is_latent=number > 0)
                unlearnt_people = [positive.example.score for positive in self.positives]
            views = range(max(round(share * self.view_count), 50))
            mined = self._each(lambda _, rng: draw_negatives(data, self.detector, rng), views)
            alarms = [example for examples in mined for example in examples]
            self.negatives += alarms
            self._fit()
        # Both were scored before any SVM had learnt from them.
        scores = np.array([*unlearnt_people, *(alarm.score for alarm in alarms)])
        sigmoid = fit_logistic(scores[:, None], np.arange(len(scores)) < len(unlearnt_people))
        return replace(self.detector, sigmoid=sigmoid)

    def _people(self, count: int) -> list[int]:
        """Everyone in turn, those in unusual poses more often."""
        return draw_evenly(self.data.rarity**0.5, count, self.rng).tolist()

    def _each(self, draw: Callable[[int, np.random.Generator], Drawn], items: Sequence[int]) -> list[Drawn]:
        """On all cores, each item with a generator of its own."""
        jobs, drawn = list(zip(items, self.rng.spawn(len(items)), strict=True)), []
        total = _STEPS_A_ROUND * sum(1 + draws_people for _, draws_people in _ROUNDS)
        for part in slices(len(jobs), _STEPS_A_ROUND):
            drawn += parallel_map(lambda job: draw(*job), jobs[part])
            self.steps += 1
            self.progress(STAGE, self.steps, total)
        return drawn

    def _draw_positives(self, is_latent: bool) -> None:
        def draw(index: int, rng: np.random.Generator) -> Positive | None:
            person = self.data.people[index]
            return draw_positive(self.data, person, self.components, self.detector, is_latent, rng)

        self.positives = [found for found in self._each(draw, self._people(self.positive_count)) if found]
        if not self.positives:
            raise PoseError("No person lies well enough inside their photo for a detector to learn from.")
        regressions = self.detector.regressions.copy()
        for component in {positive.example.component for positive in self.positives}:
            own = [positive for positive in self.positives if positive.example.component == component]
            inputs, measures = np.array([p.regressors for p in own]), np.array([p.measures for p in own])
            # Parts that sit on their joints say more of the box than they will once they are on their own.
            ridge = np.diag([30.0 if is_latent else 1e9] * 2 * PARTS + [0.0])
            regressions[component] = np.linalg.solve(inputs.T @ inputs + ridge, inputs.T @ measures)
        self.detector = replace(self.detector, regressions=regressions)

    def _fit(self) -> None:
        filters = deepcopy(self.detector.components)
        jobs = enumerate(self.rng.spawn(len(filters.shapes)))
        kept = parallel_map(lambda job: self._fit_component(filters, *job), jobs)
        self.negatives = [example for examples in kept for example in examples]
        self.detector = replace(self.detector, components=filters)

    def _fit_component(self, filters: Filters, component: int, rng: np.random.Generator) -> list[Example]:
        """Writes the component's entries of `filters`, and returns the negatives that are still hard."""
        positives = [found.example for found in self.positives if found.example.component == component]
        negatives = [example for example in self.negatives if example.component == component]
        if not positives:
            filters.screens[component], filters.biases[component] = 0, -10
        if not (positives and negatives):
            return []
        vectors = np.array([example.vector for example in (*positives, *negatives)])
        signs = np.repeat(np.array([1, -1], np.float32), (len(positives), len(negatives)))
        costs = (np.where(signs > 0, _POSITIVE_WEIGHT, 1) * self.cost / self.positive_count).astype(
            np.float32
        )
        (width, height), moves = filters.shapes[component], 2 * PARTS
        root, prior = width * height * LANES, _prior(vectors.shape[1])
        whole = fit_svm(vectors, signs, costs, prior, rng)
        alone = fit_svm(vectors, signs, costs, Prior(*(array[:root] for array in prior)), rng)
        filters.screens[component, :height, :width] = alone.weights.reshape(height, width, LANES)
        filters.roots[component, :height, :width] = whole.weights[:root].reshape(height, width, LANES)
        filters.parts[component] = whole.weights[root:-moves].reshape(filters.parts.shape[1:])
        filters.costs[component] = -MOVE_SCALE * whole.weights[-moves:].reshape(PARTS, 2)
        filters.biases[component] = alone.bias, whole.bias
        hardness = np.maximum(whole.scores, alone.scores)[len(positives) :]
        hardest = np.argsort(-hardness, kind="stable")[:_KEPT_NEGATIVES]
        return [negatives[index] for index in hardest if hardness[index] > -1.15]


def _prior(length: int) -> Prior:
    def per_weight(of_cells: float, of_moves: float) -> Floats:
        return np.repeat(np.array([of_cells, of_moves], np.float32), (length - 2 * PARTS, 2 * PARTS))

    return Prior(
        per_weight(0, -_USUAL_COST / MOVE_SCALE),
        per_weight(_FEATURE_SCALE, _FEATURE_SCALE / 2),
        per_weight(np.inf, -_LEAST_COST / MOVE_SCALE),
    )


def _blank(components: Components, rng: np.random.Generator) -> Detector:
    """Filters of faint noise, whose false alarms are a random sample."""
    count, (width, height) = len(components.shapes), components.shapes.max(axis=0)
    roots = np.zeros((count, height, width, LANES), np.float32)
    filters = Filters(
        components.shapes,
        np.asarray(rng.normal(0, 1e-6, roots.shape), np.float32),
        roots,
        rng.normal(0, 1e-6, (count, PARTS, PART, PART, LANES)).astype(np.float32),
        components.anchors,
        np.full((count, PARTS, 2), 1e-4, np.float32),
        np.zeros((count, 2), np.float32),
    )
    regressions = np.zeros((count, 2 * PARTS + 1, MEASURES))
    return Detector(filters, regressions, np.zeros(2), bundled_skin_table())
