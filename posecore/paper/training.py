"""Trains the paper's preset: the structures, and then each layer, eight trees a forest at a time."""

import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..data.skeleton import Skeleton
from ..features.skin import bundled_skin_table
from ..features.stack import CELL, Bytes
from ..features.views import View, rotation
from ..forest.trees import GROUP, Forest
from ..models.model import Model
from ..running.messages import Growth
from ..running.parallel import slices
from ..running.progress import Progress
from ..running.workers import Workers
from ..settings import PaperSettings
from ..structure.fitting import cluster_poses, fit_structures
from ..structure.mixture import COMPONENTS, Mixture
from ..training.augment import bounds
from ..training.checkpoint import save_checkpoint
from ..training.job import Job
from ..training.people import Person
from ..training.preparation import prepare
from ..training.stage_names import STRUCTURE, layer_stage
from ..training.validation import accuracy_so_far, validated, watched
from .forests import DEPENDENT, INPUTS, LAYERS, TEMPLATES, Forests
from .growing import Batch, Lesson, grow_batch
from .voting import input_maps

_FREQUENCY_POWER = 0.1
"""Alpha in equation 15."""
_NARROWNESS = 0.4
"""Without it the structure with the broadest clusters tends to win, and a mixture gains little."""
_VARIANCE = 10.0
"""In cells squared. A cluster alone allows less than the maps' peaks are off by."""
_STRUCTURE_PEOPLE = 4000
_TRAINING_STRIDE = 2
"""For the maps that a later layer learns from. Smoothed, they are nearly those of four times the patches."""
_MARGIN, _LARGEST_VIEW = 1.2, 8.0
"""Upper bodies around a person's joints, and to a view's side."""


def _view_of(
    person: Person, skeleton: Skeleton, settings: PaperSettings, is_mirrored: bool, rng: np.random.Generator
) -> tuple[View, NDArray[np.float64]]:
    """The person at about the model's size, and everyone's joints in that view's cells."""
    unit, is_mirrored = settings.upper_body / CELL, is_mirrored and skeleton.can_mirror
    scale = unit / person.size * np.exp(rng.normal(0, settings.size_jitter))
    matrix = np.diag([-scale if is_mirrored else scale, scale])
    if settings.tilt:
        matrix = rotation(rng.normal(0, settings.tilt)) @ matrix
    poses = (person.poses[:, skeleton.mirror] if is_mirrored else person.poses) @ matrix.T
    first, last = bounds(person.pixels, matrix)
    low = np.clip(np.fmin.reduce(poses[0]) - _MARGIN * unit, first, last)
    high = np.clip(np.fmax.reduce(poses[0]) + _MARGIN * unit, first, last)
    view = View.covering(matrix, low, np.minimum(high, low + _LARGEST_VIEW * unit))
    return view, poses + view.shift


def fit_paper_structures(
    people: Sequence[Person], skeleton: Skeleton, settings: PaperSettings, seed: int
) -> tuple[Mixture, tuple[Mixture, ...]]:
    """The single structure and the mixture, from the poses and their mirror images."""
    rng = np.random.default_rng([seed, *STRUCTURE.encode()])
    poses = np.array([
        _view_of(person, skeleton, settings, is_mirrored, rng)[1][0]
        for person in people[:: 1 + (len(people) - 1) // _STRUCTURE_PEOPLE]
        for is_mirrored in (False, True)
    ])  # fmt: skip

    def fitted(groups: Sequence[NDArray[np.float64]]) -> Mixture:
        shape = _FREQUENCY_POWER, settings.bins, _NARROWNESS, _VARIANCE
        return Mixture(skeleton, fit_structures(skeleton, poses, groups, settings.clusters, rng, *shape))

    single = fitted([poses])
    if settings.components == 1:
        return single, (single,)
    groups = cluster_poses(skeleton, poses, settings.components, rng)
    return single, tuple(
        fitted(groups[first : first + COMPONENTS]) for first in range(0, len(groups), COMPONENTS)
    )


@dataclass(frozen=True, eq=False)
class _Layers:
    people: Sequence[Person]
    skeleton: Skeleton
    settings: PaperSettings
    skin: Bytes
    seed: int
    workers: Workers
    progress: Progress

    def _lesson(self, earlier: Forests, unary: str, group: int, done: Callable[[Any, Any], Any]) -> Lesson:
        """Layer 2 learns from the mirror images, on which layer 1 errs as it does on new photos."""
        rng = np.random.default_rng([self.seed, *unary.encode(), group])
        people = [self.people[index] for index in rng.permutation(len(self.people))[: self.settings.views]]
        views, poses = zip(
            *(_view_of(person, self.skeleton, self.settings, unary == DEPENDENT, rng) for person in people),
            strict=True,
        )
        pixels = [person.pixels.render(view) for person, view in zip(people, views, strict=True)]
        maps: list[Sequence[Bytes]] = [()] * len(pixels)
        if inputs := INPUTS[unary]:
            by_unary = {name: earlier.by_unary[name] for name in inputs}
            needed = replace(earlier, by_unary=by_unary, unary=TEMPLATES, stride=_TRAINING_STRIDE)
            parts = [pixels[part] for part in slices(len(pixels), len(self.skeleton))]
            maps = list(
                itertools.chain(*self.workers.map(input_maps, (needed, self.skin, unary), parts, done))
            )
        return Lesson(self.settings, self.skin, pixels, poses, maps)

    def grow(self, earlier: Forests, stage: str) -> Iterator[tuple[Forests, float]]:
        """After each eight trees of the next layer: all forests so far, and those trees' loss."""
        unaries, joints = LAYERS[earlier.layers], range(len(self.skeleton))
        groups, finished, reporting = self.settings.trees // GROUP, itertools.count(), threading.Lock()
        grown: dict[tuple[str, int], list[Forest]] = {key: [] for key in itertools.product(unaries, joints)}

        def done(item: Any = None, result: Any = None) -> Any:
            """A group has two tasks a joint: two unaries, or a share of the input maps and one unary."""
            with reporting:
                self.progress(stage, next(finished), 2 * groups * len(joints))
            return result

        done()
        for group in range(groups):
            batches = [Batch(unary, joint, group, self.seed) for unary, joint in grown]
            results = self.workers.map(
                grow_batch, self._lesson(earlier, unaries[0], group, done), batches, done
            )
            for trees, result in zip(grown.values(), results, strict=True):
                trees.append(result.trees)
            new = {unary: tuple(Forest.joined(grown[unary, joint]) for joint in joints) for unary in unaries}
            loss = float(np.mean([result.loss for result in results]))
            yield replace(earlier, by_unary=earlier.by_unary | new, unary=unaries[-1]), loss


def train_paper(job: Job, progress: Progress, workers: Workers) -> Model:
    """The model is the same whichever `workers` grow its trees."""
    start, settings, seed = job.start, job.recipe.paper_settings(), job.recipe.seed
    if start:
        settings = replace(settings, upper_body=start.upper_body)
    data, held = prepare(job, settings.upper_body, progress)
    progress(STRUCTURE, 0, 1)
    single, mixture = fit_paper_structures(data.people, job.skeleton, settings, seed)
    progress(STRUCTURE, 1, 1)
    kept = start.paper.by_unary if start and start.paper else {}
    forests = Forests(kept, mixture, unary=[TEMPLATES, *kept][-1])
    model = Model(
        skeleton=job.skeleton,
        upper_body=settings.upper_body,
        proportions=data.proportions,
        skin=start.skin if start else bundled_skin_table(),
        layers=(),
        mixture=single,
        limbs=None,
        offsets=None,
        settings=job.record(len(data.people), settings),
        photo_hashes=data.photo_hashes,
        paper=forests,
    )
    layers = _Layers(data.people, job.skeleton, settings, model.skin, seed, workers, progress)
    for number in range(forests.layers + 1, settings.layers + 1):
        stage, earlier = layer_stage(number), forests
        for group, (forests, loss) in enumerate(layers.grow(earlier, stage), 1):
            model = replace(model, paper=forests)
            if job.observe:
                job.observe(Growth(stage, group * GROUP, loss, accuracy_so_far(model, watched(held)), model))
            if job.wants_stop():
                return validated(model, held, True, progress)
        if job.checkpoint and number < settings.layers:
            save_checkpoint(model, job.sources, job.checkpoint)
    return validated(model, held, False, progress)
