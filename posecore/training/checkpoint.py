"""A checkpoint is an ordinary model of the finished forests, with what is needed to train the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import PoseError
from ..models.file import load_model, save_model
from ..models.model import Model
from .recipe import Recipe


@dataclass(frozen=True, eq=False)
class Checkpoint:
    model: Model
    recipe: Recipe
    sources: list[Path]


def checkpoint_for(out: Path) -> Path:
    return out.with_name(f"{out.name}.unfinished")


def save_checkpoint(model: Model, sources: Sequence[Path], path: Path) -> None:
    save_model(replace(model, settings=model.settings | {"sources": list(map(str, sources))}), path)


def load_checkpoint(path: Path) -> Checkpoint:
    model = load_model(path)
    try:
        return Checkpoint(
            model, Recipe(**model.settings["recipe"]), list(map(Path, model.settings["sources"]))
        )
    except (KeyError, TypeError, PoseError) as error:
        raise PoseError(f"{path}: not a training that can be resumed") from error
