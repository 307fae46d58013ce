"""Checks on where results will go, made before the long work that produces them."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from ..errors import PoseError
from .files import is_stream, naming_errors
from .formats import FORMATS, coco
from .formats.detection import is_own_export
from .photos import is_photo


def check_folder(folder: Path) -> None:
    """Refuse a folder that cannot be made or written to. Leaves nothing behind."""
    with naming_errors(folder):
        existing = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
        tempfile.TemporaryFile(dir=existing).close()


def check_file(path: Path) -> None:
    """Refuse a file that cannot be written."""
    with naming_errors(path):
        if path.is_dir():
            raise PoseError(f"{path}: is a folder; give the name of a file")
        if path.exists() and not os.access(path, os.W_OK):
            raise PoseError(f"{path}: is read-only")
        if not is_stream(path) and (path.is_file() or not path.exists()):  # A pipe is written in place.
            check_folder(Path(os.path.realpath(path)).parent)


def check_predictions_file(path: Path) -> None:
    """Earlier predictions may be replaced. Anything else, such as labels, may be someone's only copy."""
    check_file(path)
    if has_content(path) and not (is_own_export(path, "coco") and coco.lacks_labels(path)):
        raise PoseError(f"{path}: exists and does not hold predictions; choose another name or delete it")
    if is_photo(path.name):
        raise PoseError(f"{path}: the poses are written as JSON; for pictures, add --overlay DIR")


def check_export_file(path: Path, to: str) -> None:
    """An earlier export in the same format may be replaced. Swapped arguments must not cost any labels."""
    check_file(path)
    if has_content(path) and not is_own_export(path, to):
        form = FORMATS[to]
        cause = (
            f"is not an earlier {form.title} export" if form.signature else "may hold someone's own labels"
        )
        raise PoseError(f"{path}: exists and {cause}; choose another name or delete it")


def check_not_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse an output that is an input, under whatever name or link."""
    existing = {identity: path for path in outputs if (identity := _identity(path))}
    for source in inputs if existing else ():
        if (identity := _identity(source)) in existing:
            raise PoseError(f"{existing[identity]}: is one of the inputs; write the result somewhere else")


def has_content(path: Path) -> bool:
    return not is_stream(path) and path.is_file() and path.stat().st_size > 0


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino
