"""posecore convert: labels from one format to another."""

import re
from pathlib import Path
from typing import Annotated, Literal

import typer

from .terminal import progress_bars, say, say_all

FormatName = Literal["coco", "fashionpose", "lsp", "yolo", "cvat", "labelme", "deeplabcut"]


def convert(
    source: Annotated[Path, typer.Argument(help="A label file of any format, or a labelled folder.")],
    target: Annotated[Path, typer.Argument(help="A file; for lsp, yolo and labelme a new or empty folder.")],
    to: Annotated[FormatName, typer.Option(case_sensitive=False, help="The format to write.")],
    sides: Annotated[
        Literal["person", "observer"],
        typer.Option(help="The person's own left and right, or as if everybody faced the camera."),
    ] = "person",
    photos: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="Where the photos are, if not where SOURCE says."),
    ] = None,
    photo_size: Annotated[
        str | None,
        typer.Option(metavar="WxH", help="The size of the photos, for YOLO labels whose photos are missing."),
    ] = None,
    suggestions: Annotated[
        bool, typer.Option("--suggestions", help="Also write estimates that nobody has accepted.")
    ] = False,
) -> None:
    """Convert labels to another format, and say what it could not hold."""
    from ..data.formats import read_labels, write_labels
    from ..data.formats.exporting import export_path
    from ..data.labels import counted

    size = _parse_size(photo_size) if photo_size else None
    with progress_bars() as progress:
        labels = read_labels(source, photos, suggestions, progress)
        if size:
            labels.photos = [
                photo.in_pixels(size) if photo.in_fractions else photo for photo in labels.photos
            ]
        notes = write_labels(labels, target, to, sides, progress)
    say_all(labels.notes + notes)
    people = counted(sum(len(photo.poses) for photo in labels.photos), "person", "people")
    say(f"Converted {people} in {counted(len(labels.photos), 'photo')} to {export_path(target, to)}")


def _parse_size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([1-9]\d{0,5})\s*[xX,]\s*([1-9]\d{0,5})", text.strip())):
        raise typer.BadParameter("give a width and a height, as 640x480", param_hint="--photo-size")
    return int(match[1]), int(match[2])
