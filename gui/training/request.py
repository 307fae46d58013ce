"""From what was chosen in the window to a job. This reads files, so it runs on a thread."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from posecore.data.formats import read_labels
from posecore.data.labels import LabelSet, counted
from posecore.data.outputs import check_folder
from posecore.errors import PoseError
from posecore.models.shelf import Shelf
from posecore.training.recipe import Recipe
from posecore.training.timing import Forecast, forecast

from ..document.document import Document

if TYPE_CHECKING:
    from posecore.training.job import Job

THIS_FOLDER = Path()


@dataclass(frozen=True)
class Request:
    sources: tuple[Path, ...]
    recipe: Recipe
    retrain: str | None = None
    kept: Path | None = None
    """The model to retrain on. None is the bundled one."""
    scheduler: str | None = None
    base: Path | str | None = None
    """As for `Job.standing_on`."""


@dataclass(frozen=True, eq=False)
class Plan:
    job: "Job"
    forecast: Forecast
    folder: Path
    shelf: Shelf
    notes: list[str]


class Planner:
    """Reads each source once, so a training learns from the labels as they were when it was asked for."""

    def __init__(self, document: Document, shelf: Shelf) -> None:
        self._document, self._shelf = document, shelf
        self._read: dict[Path, LabelSet] = {}

    def plan(self, request: Request) -> Plan:
        from posecore.models.file import load_model  # Late, like the others: they bring in numba.

        job = self._job(request)
        if request.retrain:
            return self._plan(job.keeping(load_model(request.kept), request.retrain))
        plan = self._plan(job.standing_on(request.base))
        if request.base is None and not (plan.job.base or request.recipe.is_paper):
            plan.notes.insert(
                0, "The bundled model has none of these joints, so training starts from nothing."
            )
        return plan

    def resume(self) -> Plan:
        from posecore.training.checkpoint import load_checkpoint

        checkpoint = load_checkpoint(self._shelf.checkpoint)
        job = self._job(Request(tuple(checkpoint.sources), checkpoint.recipe))
        return self._plan(replace(job, start=checkpoint.model))

    def _job(self, request: Request) -> "Job":
        from posecore.training.job import Job

        if not request.sources:
            raise PoseError("Tick the labels to learn from.")
        label_sets = [self._labels(source) for source in request.sources]
        # A folder with no labels yet has only a default skeleton, which must not be the one learnt.
        label_sets.sort(key=lambda labels: not labels.photos)
        return Job(
            label_sets,
            request.recipe,
            checkpoint=self._shelf.checkpoint,
            sources=request.sources,
            scheduler=request.scheduler,
        )

    def _plan(self, job: "Job") -> Plan:
        expected = forecast(job)
        check_folder(self._shelf.place)
        notes = [note for labels in job.label_sets for note in labels.notes]
        return Plan(job, expected, self._document.store.folder, self._shelf, notes)

    def _labels(self, source: Path) -> LabelSet:
        if source not in self._read:
            self._read[source] = own_labels(self._document) if source == THIS_FOLDER else read_labels(source)
        return self._read[source]


def own_labels(document: Document) -> LabelSet:
    labels, store = document.labels(suggestions=False), document.store
    missing = {store.path(name) for name in store.missing}
    photos = [photo for photo in labels.photos if photo.path not in missing]
    if left_out := len(labels.photos) - len(photos):
        labels.notes.append(f"Left out {counted(left_out, 'missing photo')}.")
    return replace(labels, photos=photos)
