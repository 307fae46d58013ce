"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from ..models.model import Model

Labels = Annotated[Path, Argument(metavar="LABELS", help="A label file or a labelled folder.")]
ModelFile = Annotated[
    str | None, Option(metavar="FILE", help="A model or an .onnx network, instead of the bundled model.")
]
UpperBody = Annotated[
    float | None,
    Option(metavar="PX", help="The distance from hips to shoulders. Skips the search over scales."),
]
MinScore = Annotated[
    float | None, Option(metavar="SCORE", help="Report nobody who scores less than this, from 0 to 1.")
]
Scheduler = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Run on the workers of this dask scheduler, such as tcp://HOST:8786."),
]
Unary = Annotated[
    str | None, Option(metavar="NAME", help="For a paper model: templates, independent, dependent or third.")
]
Structure = Annotated[str | None, Option(metavar="NAME", help="For a paper model: none, single or mixture.")]


def chosen_model(path: str | None, unary: str | None, structure: str | None) -> "Model | str | None":
    if unary is None and structure is None:
        return path
    from ..models.file import as_model

    return as_model(path).choosing(unary, structure)


def output_name(name: str) -> str:
    return "/dev/stdout" if name == "-" else name
