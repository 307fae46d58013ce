"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

ModelFile = Annotated[Path | None, Option(metavar="FILE", help="A model to use instead of the bundled one.")]
UpperBody = Annotated[
    float | None,
    Option(metavar="PX", help="The distance from hips to shoulders. Skips the search over scales."),
]
Scheduler = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Run on the workers of this dask scheduler, such as tcp://HOST:8786."),
]
