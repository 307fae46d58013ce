"""Opening whatever the user chose, a folder, a label file or a photo, for labelling."""

import os
from dataclasses import dataclass
from pathlib import Path

from ..errors import PoseError
from ..progress import Progress, no_progress
from .files import absolute, is_file, naming_errors
from .formats import read_label_file
from .formats.detection import label_sources, sniff, store_for
from .importing import ImportPlan, plan_import, source_hashes
from .labels import LabelSet
from .photos import is_photo, photo_names
from .store import STORE_NAME, LabelStore, existing_store


@dataclass
class Opened:
    store: LabelStore
    notes: list[str]
    pending: ImportPlan | None = None
    """A label file was opened over a store with other labels, so the user has to choose."""


def open_labels(
    path: Path | str, progress: Progress = no_progress, current: LabelStore | None = None
) -> Opened:
    """Open the store of the photos that `path` means. Nothing is written before the first edit.

    `current`, the caller's open store, is returned again if it is the one meant.
    """
    path = absolute(path)
    with naming_errors(path):
        path.stat()
        notes: list[str] = []
        labels, subfolders = None, True
        if _is_one_of_a_set(path):  # Opened alone, its first edit would make a store without the rest.
            path = path.parent
        if path.is_dir():
            folder, labels = _folder_and_labels(path, notes, progress)
        elif is_photo(path.name) or path.name == STORE_NAME:
            folder, subfolders = path.parent, path.name == STORE_NAME
        else:
            labels = read_label_file(path, progress=progress)
            folder = _photo_folder(labels, path.parent)
        if current and current.folder == folder.resolve():
            current.subfolders |= subfolders
            return _with_labels(Opened(current, notes + current.rescan(progress)), labels)
        store = LabelStore(folder, subfolders, progress)
        try:
            return _with_labels(Opened(store, notes + store.notes + _other_stores(store)), labels)
        except BaseException:
            store.close()
            raise


def _is_one_of_a_set(path: Path) -> bool:
    """A labelme file, or a photo with its labelme or YOLO file beside it."""
    files = [path.with_suffix(".json"), path.with_suffix(".txt")] if is_photo(path.name) else []
    return sniff(path) == "labelme" or any(sniff(file) in ("labelme", "yolo") for file in files)


def _folder_and_labels(folder: Path, notes: list[str], progress: Progress) -> tuple[Path, LabelSet | None]:
    if existing_store(folder):
        return folder, None
    sources = label_sources(folder)
    if len(sources) > 1 and store_for(folder):
        return folder / "images", None
    if len(sources) > 1:
        notes.append(f"To see labels, open or import one of {', '.join(file.name for file in sources[:6])}.")
    if len(sources) != 1:
        return folder, None
    try:
        labels = read_label_file(sources[0], progress=progress)
    except PoseError as error:  # The photos are still worth opening.
        notes.append(f"Labels not loaded: {error}")
        return folder, None
    photos = _photo_folder(labels, folder)
    return (photos if photos == folder / "images" or not photo_names(folder) else folder), labels


def _photo_folder(labels: LabelSet, beside: Path) -> Path:
    """The folder that holds the labelled photos, such that each way of opening them finds one store."""
    folders = [folder for folder in {photo.path.parent for photo in labels.photos} if folder.is_dir()]
    if not folders:
        return beside
    try:
        common = Path(os.path.commonpath(folders))
    except ValueError:  # On several drives.
        return beside
    if common == Path(common.anchor):
        return beside
    upwards = [
        folder for folder in (common, *common.parents) if folder == common or folder.is_relative_to(beside)
    ]
    if labelled := next((folder for folder in upwards if existing_store(folder)), None):
        return labelled
    if common.is_relative_to(beside / "images"):
        return beside / "images"
    return beside if common.is_relative_to(beside) else common


def _with_labels(opened: Opened, labels: LabelSet | None) -> Opened:
    if labels is None:
        return opened
    store = opened.store
    sources = source_hashes(store, labels)
    if all(store.imported.get(name) == digest for name, digest in sources.items()):
        return opened  # The store has this very file, and the user's corrections to it.
    plan = plan_import(store, labels)
    if not existing_store(store.folder) and not store.posed():
        store.apply(plan.edit(), commit=False)
        opened.notes += plan.notes
    elif plan.new or plan.conflicts:
        opened.pending = plan
    return opened


def _other_stores(store: LabelStore) -> list[str]:
    """Labels belong to the folder that was opened, which surprises whoever opens the one above or below."""
    if existing_store(store.folder):
        return []
    below = {store.folder / folder for folder in {name.rpartition("/")[0] for name in store.names} if folder}
    others = [folder for folder in (*store.folder.parents, *sorted(below)) if is_file(folder / STORE_NAME)]
    return [f"{other} has labels of its own; open that folder to see them." for other in others[:3]]
