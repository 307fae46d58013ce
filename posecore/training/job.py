"""All that one training needs, and what it may take over from another model."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..data.labels import LabelSet
from ..data.skeleton import Skeleton, load_skeleton
from ..errors import PoseError
from ..models.file import MAX_BYTES, as_model
from ..models.model import MAX_BASES, Model
from ..paper.forests import forest_bytes
from ..running.messages import Growth
from ..settings import RETRAINED, PaperSettings, Settings
from ..synth import require_extra
from .linking import lacks_links, linked_by
from .recipe import Recipe
from .screening import Note, labelled_photos, require_enough


def shares_joints(one: Skeleton, other: Skeleton) -> bool:
    return any(other.find(name) is not None for name in one.joints)


def _never() -> bool:
    return False


@dataclass(frozen=True, eq=False)
class Job:
    label_sets: Sequence[LabelSet]
    recipe: Recipe = field(default_factory=Recipe)
    chosen_skeleton: Skeleton | None = None
    backgrounds: Sequence[Path] = ()
    start: Model | None = None
    """The forests of this model are taken as they are, and only the rest is trained."""
    checkpoint: Path | None = None
    """Where each finished forest is saved."""
    sources: Sequence[Path] = ()
    """Where the labels are. Only a checkpoint records this, so no finished model names a user's files."""
    note: Note = field(default_factory=lambda: logging.getLogger("posecore").warning)
    """Told of each thing that training leaves out."""
    scheduler: str | None = None
    """The address of a dask scheduler. No model records it."""
    base: Model | None = None
    """What the model is to stand on. With `start`, that one's base stays."""
    observe: Callable[[Growth], object] | None = None
    """Told after every eight trees."""
    wants_stop: Callable[[], bool] = _never
    """Once this is true, training ends with what it has."""

    def __post_init__(self) -> None:
        if not self.label_sets:
            raise PoseError("Training needs at least one set of labels.")
        if self.start and self.chosen_skeleton not in (None, self.start.skeleton):
            raise PoseError(f"The kept layers know only their own skeleton, {self.start.skeleton.name}.")
        if self.recipe.is_paper:
            self._check_paper()
        if self.start and self.recipe.is_paper != bool(self.start.paper):
            raise PoseError(
                "The paper preset keeps the layers of its own models only, and no other preset can."
            )
        if self.scheduler is not None and not self.recipe.is_paper:
            raise PoseError("Boosting stays on one machine: a scheduler can train only the paper preset.")
        if self.start and self.start.network:
            raise PoseError("A network has no layers to keep. Choose it as the base instead.")
        if self.base:
            self._check_base(self.base)
        if self.recipe.synthetic:
            require_extra()
        if len(self.skeleton) < 2:
            raise PoseError(f"The {self.skeleton.name} skeleton has one joint; a model needs at least two.")

    def _check_base(self, base: Model) -> None:
        if self.recipe.is_paper:
            raise PoseError("The paper preset takes no base.")
        if base.paper:
            raise PoseError("A model of the paper preset can't be a base. Choose another, or none.")
        if self.start:
            raise PoseError(
                "Kept layers stay on the base that they were trained on, so no other can be chosen."
            )
        if not shares_joints(self.skeleton, base.skeleton):
            raise PoseError(f"The base has no joint of the {self.skeleton.name} skeleton. Train without one.")
        if base.bases >= MAX_BASES:
            raise PoseError(f"That model already stands on {MAX_BASES} others, which is the limit.")

    def _check_paper(self) -> None:
        if self.backgrounds:
            raise PoseError("The paper preset assumes a person in every photo, and takes no backgrounds.")
        if (size := forest_bytes(self.recipe.paper_settings(), len(self.skeleton))) > 0.95 * MAX_BYTES:
            raise PoseError(
                f"These forests would take {size >> 20:,} MB, and a model's limit is {MAX_BYTES >> 20} MB. "
                "Choose fewer trees or a smaller depth."
            )

    @cached_property
    def skeleton(self) -> Skeleton:
        if given := self.start.skeleton if self.start else self.chosen_skeleton:
            return given
        own = self.label_sets[0].skeleton
        photos = labelled_photos(self.label_sets, own) if lacks_links(own) else []
        return linked_by(np.concatenate([poses for _, poses in photos]), own) if photos else own

    def photos(self) -> tuple[list[Path], int]:
        """The photos that may be learnt from, and the people in them. Too few are an error."""
        photos = labelled_photos(self.label_sets, self.skeleton)
        people = sum(len(poses) for _, poses in photos)
        require_enough(people)
        return [path for path, _ in photos], people

    def settings(self, people: int) -> Settings:
        settings = self.recipe.settings(people)
        return replace(settings, upper_body=self.start.upper_body) if self.start else settings

    def record(self, people: int, settings: Settings | PaperSettings) -> dict[str, Any]:
        """How a model was trained, as it keeps it."""
        kept = self.start.settings.get("kept_layers", 0) if self.start else 0
        return {"recipe": self.recipe.record(), "people": people, "kept_layers": kept, **asdict(settings)}

    def standing_on(self, base: Model | Path | str | None = None) -> "Job":
        """base: "none", "bundled", a model, its file or a network's. By default bundled, where it fits."""
        if base is None:
            fits = not (self.recipe.is_paper or self.start) and shares_joints(self.skeleton, load_skeleton())
            base = "bundled" if fits else "none"
        return replace(self, base=None if base == "none" else as_model(base))

    def keeping(self, model: Model, retrain: str = "layer2") -> "Job":
        """This job on `model`'s layer 1, or for the structure alone, on its layers."""
        if retrain not in RETRAINED:
            raise PoseError(f"What is retrained must be {' or '.join(RETRAINED)}, not {retrain!r}.")
        if retrain == "layer2" and self.recipe.layers == 1:
            raise PoseError("A model of one layer has no layer 2 to retrain. Retrain the structure instead.")
        if paper := model.paper:
            count = 1 if retrain == "layer2" else min(self.recipe.layers or paper.layers, paper.layers)
            start = replace(
                model, paper=paper.first_layers(count), settings=model.settings | {"kept_layers": count}
            )
            job = replace(self, start=start)
            return job if retrain == "layer2" else replace(job, recipe=replace(self.recipe, layers=count))
        layers = model.layers[: 1 if retrain == "layer2" else self.recipe.layers]
        recipe = self.recipe if retrain == "layer2" else replace(self.recipe, layers=len(layers))
        # Offsets read the last layer's maps, and limb scores are a part of the structure.
        offsets = model.offsets if retrain == "structure" and len(layers) == len(model.layers) else None
        record = model.settings | {"kept_layers": len(layers)}
        start = replace(model, layers=layers, limbs=None, offsets=offsets, settings=record)
        return replace(self, recipe=recipe, start=start, base=None)
