"""What was opened lately and where the user left off, and the user's own copy of the demo set."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QSettings, QStandardPaths

from posecore.data.files import naming_errors
from posecore.data.formats import read_labels, write_labels
from posecore.data.photos import is_photo
from posecore.demo import demo_folder

RECENT_PLACES = 8


def own_folder() -> Path:
    """Where the window keeps files of its own."""
    return Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation))


def recent_places() -> dict[Path, str]:
    """Latest first, each with the photo that was open."""
    return {Path(path): name for path, name in json.loads(str(QSettings().value("places", "{}"))).items()}


def remember_place(path: Path, name: str, instead_of: Path | None = None) -> None:
    """A folder has one entry, whichever of its photos it was opened by."""
    replaced = (_folder_of(path), instead_of)
    others = [(str(old), at) for old, at in recent_places().items() if _folder_of(old) not in replaced]
    QSettings().setValue("places", json.dumps(dict([(str(path), name), *others][:RECENT_PLACES])))


def _folder_of(path: Path) -> Path:
    return path.parent if is_photo(path.name) else path


def demo_copy() -> Path:
    """The demo set in a folder that may be labelled. Its first third is left for the user to do."""
    folder = own_folder() / "Demo set"
    if not (folder / "labels.json").exists():
        labels = read_labels(demo_folder() / "labels.json")
        photos = [replace(photo, path=folder / photo.path.name) for photo in labels.photos]
        with naming_errors(folder):
            folder.mkdir(parents=True, exist_ok=True)
            for photo in labels.photos:
                shutil.copyfile(photo.path, folder / photo.path.name)
        write_labels(replace(labels, photos=photos[len(photos) // 3 :]), folder / "labels.json")
    return folder
