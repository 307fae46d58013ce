"""posecore convert: labels from one format to another."""

import re
from pathlib import Path
from typing import Annotated, Literal

import typer

from ..errors import PoseError
from .options import output_name
from .terminal import progress_bars, say, say_all

FormatName = Literal["coco", "fashionpose", "lsp", "yolo", "cvat", "labelme", "deeplabcut"]
ONLY_WITH_SUGGESTIONS = "Estimates are converted only with --suggestions."


def convert(
    source: Annotated[
        Path, typer.Argument(metavar="SOURCE", help="A label file of any format, or a labelled folder.")
    ],
    target: Annotated[
        str,
        typer.Argument(
            metavar="TARGET", help="A file, or - for stdout. For lsp, yolo and labelme, a new folder."
        ),
    ],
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
    """Convert labels to another format. It says what that format cannot hold."""
    from ..data.files import EXPORT_STAMP, is_file, is_folder
    from ..data.formats import FORMATS, read_labels, write_labels
    from ..data.formats.exporting import export_path
    from ..data.labels import counted
    from ..data.outputs import check_export_file, has_content

    size = _parse_size(photo_size) if photo_size else None
    path = export_path(output_name(target), to)
    with progress_bars() as progress:
        labels = read_labels(source, photos, suggestions, progress, size)
        if FORMATS[to].suffix:
            check_export_file(path, to)
            if is_folder(target) and has_content(path):
                raise PoseError(f"{path}: exists; to replace it, give the file itself as the target")
        is_empty = not any(photo.poses or photo.nobody for photo in labels.photos)
        if is_empty and (has_content(path) or is_file(path / EXPORT_STAMP)):
            hint = "" if suggestions else f". {ONLY_WITH_SUGGESTIONS}"
            raise PoseError(f"{source}: holds no labels, so {path} is left as it is{hint}")
        notes = write_labels(labels, path, to, sides, progress)
    say_all(labels.notes + notes)
    people = sum(len(photo.poses) for photo in labels.photos)
    if not (people or suggestions):
        say(ONLY_WITH_SUGGESTIONS)
    say(f"Read {counted(people, 'person', 'people')} in {counted(len(labels.photos), 'photo')}. Wrote {path}")


def _parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([1-9]\d{0,5})\s*[xX\N{MULTIPLICATION SIGN},]\s*([1-9]\d{0,5})", text.strip())
    if not match:
        raise typer.BadParameter("give a width and a height, as 640x480", param_hint="--photo-size")
    return int(match[1]), int(match[2])
