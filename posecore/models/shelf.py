"""A folder's own models."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ..data.files import naming_errors
from ..data.labels import counted
from ..data.photos import natural_key
from ..data.store.location import writable_store
from ..errors import PoseError
from ..settings import PRESET_NAMES

if TYPE_CHECKING:
    from .model import Model

SHELF_NAME = "posestudio-models"
MODEL_SUFFIX = ".posemodel"
MODEL_SUFFIXES = (MODEL_SUFFIX, ".onnx")
"""A network serves as a model too."""


@dataclass(frozen=True)
class Entry:
    """What a list shows of a model."""

    path: Path | None
    """None is the bundled model."""
    settings: str
    people: int | None = None
    accuracy: float | None = None
    scored_people: int = 0

    @property
    def name(self) -> str:
        return model_name(self.path)


def model_name(path: Path | None) -> str:
    return path.stem if path else "bundled"


class Shelf:
    """New models go where the folder's labels go: beside the photos, unless that is read-only."""

    def __init__(self, folder: Path) -> None:
        self._own = folder / SHELF_NAME
        with naming_errors(folder):
            store = writable_store(folder)
        self.place = self._own if store.parent == folder else store.with_suffix(".models")
        self.checkpoint = self.place / "training.unfinished"
        self.learnt = self.place / f"learnt-as-you-label{MODEL_SUFFIX}"
        """Each better model that is learnt during labelling takes the last one's place."""

    def models(self) -> list[Path]:
        """Newest first."""
        found = {path for place in (self._own, self.place) for path in place.glob(f"[!.]*{MODEL_SUFFIX}")}
        return sorted(found, key=lambda path: natural_key(path.name), reverse=True)

    def new_path(self) -> Path:
        numbers = (re.fullmatch(r"model-([0-9]{1,9})", path.stem.lower()) for path in self.models())
        return self.place / f"model-{max((int(n[1]) for n in numbers if n), default=0) + 1}{MODEL_SUFFIX}"


def read_entry(path: Path | None) -> Entry:
    """A file that is no model is listed too, with the reason."""
    from .file import load_model  # Late: it brings in numba.

    try:
        model = load_model(path)
    except PoseError as error:
        return Entry(path, str(error).removeprefix(f"{path}: "))
    try:
        record = model.settings
        score = record.get("validation")
        scores = (float(score["accuracy"]), int(score["people"])) if score else ()
        return Entry(path, ", ".join([*_forests(model), *_choices(record)]), int(record["people"]), *scores)
    except (LookupError, TypeError, ValueError, AttributeError):  # The record is free-form.
        return Entry(path, ", ".join(_forests(model)))


def _forests(model: "Model") -> list[str]:
    """From the trees themselves, which is right for kept and half-grown layers too."""
    from ..forest.trees import GROUP

    if model.network:
        return ["a pretrained network"]
    forests = [joints[0] for joints in model.paper.by_unary.values()] if model.paper else []
    shapes = [forest.tests.shape for forest in forests or [layer.forest for layer in model.layers]]
    depths = dict.fromkeys(str((nodes // GROUP).bit_length() - 1) for _, nodes, _ in shapes)
    return [
        " + ".join(str(groups * GROUP) for groups, _, _ in shapes) + " trees",
        f"depth {'/'.join(depths)}",
        *([f"on {_base_name(model.base.model)}"] if model.base else []),
        *(["detector"] if model.detector else []),
    ]


def _base_name(base: "Model") -> str:
    """A forest base is a copy, whose file's name is not kept."""
    if base.network:
        return base.network.name
    if set(base.photo_hashes) == _bundled_photos():
        return "the bundled model"
    return f"a model of {counted(len(base.photo_hashes), 'photo')}"


@cache
def _bundled_photos() -> set[str]:
    from .file import load_model

    return set(load_model().photo_hashes)


def _choices(record: dict) -> list[str]:
    recipe, kept = record.get("recipe", {}), record.get("kept_layers")
    shown = ("patch_size", "views", "components", "clusters", "seed")
    return [
        *([str(recipe["preset"])] if recipe.get("preset") in PRESET_NAMES else []),
        *(f"{name.replace('_', ' ')} {recipe[name]:g}" for name in shown if recipe.get(name)),
        *([f"{counted(kept, 'layer')} kept"] if kept else []),
        *(["stopped early"] if record.get("stopped") else []),
    ]
