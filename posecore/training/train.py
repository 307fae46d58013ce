"""Trains a model from labels. The command, the window's worker and scripts all come through here."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..data.files import naming_errors
from ..data.formats import read_labels
from ..data.labels import LabelSet, counted
from ..data.photos import find_backgrounds
from ..data.skeleton import Skeleton, load_skeleton
from ..detect.training import fit_detector
from ..features.skin import bundled_skin_table
from ..forest.boosting import Samples
from ..forest.trees import GROUP, Forest
from ..layers.limbs import LimbScorer
from ..layers.map_layer import MapLayer
from ..layers.offsets import OffsetRegressor
from ..models.file import as_model, save_model
from ..models.model import Model
from ..paper.training import train_paper
from ..running.cluster import connect
from ..running.messages import Growth
from ..running.progress import Progress, no_progress
from ..settings import PaperSettings, Settings
from .basing import stand_on
from .checkpoint import save_checkpoint
from .job import Job
from .preparation import prepare
from .recipe import Recipe
from .stages import Stages
from .threshold import with_threshold
from .validation import accuracy_so_far, validated, watched

Labels = LabelSet | Path | str


def train(
    label_sets: Labels | Sequence[Labels],
    preset: str | Settings | PaperSettings = "balanced",
    skeleton: Skeleton | Path | str | None = None,
    seed: int = 0,
    backgrounds: Sequence[Path] | Path | str = (),
    progress: Progress = no_progress,
    *,
    base: Model | Path | str | None = None,
    keep: Model | Path | str | None = None,
    retrain: str = "layer2",
    scheduler: str | None = None,
    **changes: Any,
) -> Model:
    """Learn `skeleton`, by default the first label set's, from every photo not tagged validation or test.

    backgrounds: photos without people, or their folder. They teach the model to say that it found nobody.
    base: "bundled" (the default, if it shares joints with `skeleton`), "none", a model, or an .onnx network.
    keep: a model on whose layers to `retrain` "layer2" or the "structure".
    scheduler: the address of a dask scheduler, whose workers then grow the paper preset's trees.
    changes: fields of `Recipe`, such as `validation`, `trees` and `depth`.
    """
    given = [label_sets] if isinstance(label_sets, LabelSet | Path | str) else label_sets
    job = Job(
        [labels if isinstance(labels, LabelSet) else read_labels(labels) for labels in given],
        Recipe(preset, seed, **changes),
        load_skeleton(skeleton) if isinstance(skeleton, Path | str) else skeleton,
        find_backgrounds(backgrounds) if isinstance(backgrounds, Path | str) else backgrounds,
        scheduler=scheduler,
    )
    if keep:
        job = job.keeping(as_model(keep), retrain)
    return _train(job.standing_on(base), progress)


def train_to_file(job: Job, out: Path, progress: Progress) -> Model:
    model = _train(job, progress)
    save_model(model, out)
    if job.checkpoint:
        with naming_errors(job.checkpoint):
            job.checkpoint.unlink(missing_ok=True)
    return model


def _train(job: Job, progress: Progress) -> Model:
    if job.recipe.is_paper:
        with connect(job.scheduler) as workers:
            return train_paper(job, progress, workers)
    return _Training(job, progress).run()


def describe_validation(record: dict[str, Any]) -> str:
    """A sentence on the score in a new model's `settings`."""
    if (score := record["validation"]) is not None:
        people = counted(score["people"], "person", "people")
        base = f"; the base alone, {score['base_accuracy']:.1f}%" if "base_accuracy" in score else ""
        return f"Validation: {score['accuracy']:.1f}% on {people}{base}."
    if record["recipe"]["validation"]:
        return (
            "No photo could be held out for validation: they are too few, too alike, or known to the base or "
            "to kept layers."
        )
    return ""


class _Stopped(Exception):
    pass


class _Training:
    def __init__(self, job: Job, progress: Progress) -> None:
        self.job, self.progress = job, progress
        self.is_stopped = False
        start, size = job.start, job.settings(1).upper_body
        data, self.held = prepare(job, size, progress)
        base = None
        if under := start.base if start else job.base:
            base, data = stand_on(under, data, job.recipe.seed, progress, job.note)
        self.watched = watched(self.held, base) if job.observe else []
        settings = job.settings(len(data.people))
        skin = start.skin if start else bundled_skin_table()
        self.stages = Stages(data, settings, skin, job.recipe.seed, progress, self._watch)
        record = job.record(len(data.people), settings)
        if start:
            kept = start.settings.get("layers", ())[: len(start.layers)]
            record["layers"] = (*kept, *record["layers"][len(kept) :])
        # The structure needs no layer, and with it the first eight trees already give a pose.
        self.model = Model(
            skeleton=job.skeleton,
            upper_body=size,
            proportions=data.proportions,
            skin=skin,
            layers=start.layers if start else (),
            mixture=self.stages.mixture(),
            limbs=start.limbs if start else None,
            offsets=start.offsets if start else None,
            settings=record,
            photo_hashes=data.photo_hashes,
            base=base,
            detector=start.detector if start else None,
        )

    def run(self) -> Model:
        while not self.is_stopped and (forest := self._grow_next()):
            self.model = self._with(forest)
            if self.job.checkpoint and not (self.is_stopped or self._is_complete):
                save_checkpoint(self.model, self.job.sources, self.job.checkpoint)
        if not self.is_stopped:
            try:
                self._finish()
            except _Stopped:
                self.is_stopped = True
        return validated(self.model, self.held, self.is_stopped, self.progress)

    def _finish(self) -> None:
        """Half a detector or threshold is of no use, so a stop drops the one under way."""

        def progress(stage: str, done: int, total: int) -> None:
            if done < total and self.job.wants_stop():
                raise _Stopped
            self.progress(stage, done, total)

        data = self.stages.data
        if self.job.recipe.detector:
            detector = fit_detector(data, seed=self.job.recipe.seed, progress=progress)
            self.model = replace(self.model, detector=detector)
        self.model = with_threshold(self.model, data.backgrounds, progress)

    @property
    def _lacks_layers(self) -> bool:
        return len(self.model.layers) < len(self.stages.settings.layers)

    @property
    def _is_complete(self) -> bool:
        return not self._lacks_layers and bool(self.model.limbs and self.model.offsets)

    def _grow_next(self) -> Forest | None:
        model, stages = self.model, self.stages
        if self._lacks_layers:
            return stages.layer(model.layers).forest
        if model.limbs is None:
            return stages.limbs(model.layers, model.mixture).forest
        return stages.offsets(model.layers).forest if model.offsets is None else None

    def _with(self, forest: Forest) -> Model:
        """The model with `forest` as the first part that it lacks."""
        model = self.model
        if self._lacks_layers:
            return replace(model, layers=(*model.layers, MapLayer(forest)))
        if model.limbs is None:
            return replace(model, limbs=LimbScorer(model.skeleton, forest))
        return replace(model, offsets=OffsetRegressor(forest))

    def _watch(self, stage: str, groups: Sequence[Forest], samples: Samples) -> bool:
        if self.job.observe:
            model = self._with(Forest.joined(groups))
            score = accuracy_so_far(model, self.watched)
            self.job.observe(Growth(stage, len(groups) * GROUP, samples.mean_loss(), score, model))
        self.is_stopped = self.job.wants_stop()
        return self.is_stopped
