"""What the writers share."""

import shutil
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path, PurePosixPath

from PIL import Image

from ...errors import PoseError
from ...running.progress import Progress
from ..files import is_stream, path_key, relative_path, shared_depth
from ..labels import LabelledPhoto, counted
from ..photos import is_plain_jpeg, load_photo, photo_size
from ..skeleton import Skeleton

PORTABLE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp")
"""The photos that labelme and Ultralytics both open."""


@dataclass
class Export:
    skeleton: Skeleton
    photos: list[LabelledPhoto]
    target: Path
    """The file to write, or the empty folder to fill."""
    progress: Progress
    notes: list[str] = field(default_factory=list)
    not_copied: list[str] = field(default_factory=list)

    def each_photo(self) -> Iterator[LabelledPhoto]:
        for done, photo in enumerate(self.photos):
            self.progress("Exporting", done, len(self.photos))
            yield photo
        self.progress("Exporting", len(self.photos), len(self.photos))

    def note(self, number: int, one: str, text: str, many: str = "") -> None:
        """Add `text` with `{}` as "3 photos", unless there are none."""
        if number:
            self.notes.append(text.format(counted(number, one, many)))

    def path_to(self, path: Path, start: Path | None = None) -> str:
        """How the exported file names `path`: from `start`, by default its own folder. In a pipe, in full."""
        return path.as_posix() if is_stream(self.target) else relative_path(path, start or self.target.parent)

    def copy_photo(self, photo: Path, name: str, plain_jpeg: bool = False) -> bool:
        """Copy a photo into the export, as an upright JPEG if other tools could misread it."""
        target = self.target / name
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            photo_size(photo)  # Whatever else a label file points at stays out of the export.
            if is_plain_jpeg(photo) if plain_jpeg else photo.suffix.lower() in PORTABLE_SUFFIXES:
                shutil.copyfile(photo, target)
            else:
                Image.fromarray(load_photo(photo)).save(target, "JPEG", quality=95)
        except PoseError:
            self.not_copied.append(photo.name)
            return False
        return True


def size_of(photo: LabelledPhoto) -> tuple[int, int] | None:
    """The size that the coordinates refer to."""
    with suppress(PoseError):
        return photo.size or photo_size(photo.path)
    return None


def plain_name(name: str) -> str:
    """Refuse a file name that a line of text or XML cannot hold."""
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise PoseError(f"{name!r}: this format cannot hold the file's name; rename the photo or export COCO")
    return name


def path_in_text(path: str) -> str:
    """The path such that no reader takes it for a comment, and no spreadsheet for a formula."""
    return path if plain_name(path)[0].isalnum() or path[0] in "./" else f"./{path}"


def short_names(photos: list[LabelledPhoto]) -> dict[Path, str]:
    """Each photo's path below the folder that they all share, which therefore never leads upwards."""
    shared = shared_depth(photo.path.parent.parts for photo in photos)
    return {photo.path: "/".join(photo.path.parts[max(shared, 1) :]) for photo in photos}


def copy_names(photos: list[LabelledPhoto]) -> dict[Path, PurePosixPath]:
    """Names for copies. Their stems differ, because each gets a label file of the same stem."""
    names, taken, numbers = {}, set(), count(2)
    for path, short in short_names(photos).items():
        # A copy must not be hidden, and Ultralytics gives a meaning to folders of these two names.
        parts = [
            f"_{part}" if part[:1] in "." or part in ("images", "labels") else part
            for part in short.split("/")
        ]
        name = PurePosixPath(*parts)
        stems = chain([name.stem], (f"{name.stem}_{number}" for number in numbers))
        stem = next(stem for stem in stems if path_key(f"{name.parent}/{stem}") not in taken)
        taken.add(path_key(f"{name.parent}/{stem}"))
        names[path] = name.parent / (
            stem + (name.suffix if name.suffix.lower() in PORTABLE_SUFFIXES else ".jpg")
        )
    return names
