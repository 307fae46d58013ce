"""Opening whatever the user chose, a folder, a label file or a photo, for labelling."""

import os
from dataclasses import dataclass
from pathlib import Path

from ..errors import PoseError
from ..running.progress import Progress, no_progress
from .files import absolute, is_file, naming_errors
from .formats import read_label_file
from .formats.detection import POSE_SUFFIX, label_sources, sniff, sources_near, store_for
from .formats.loading import unimported_notes
from .importing import ImportPlan, plan_import, source_hashes
from .labels import LabelSet
from .photos import is_overlay, is_photo, photo_names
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
        if is_photo(path.name) and is_overlay(path.name):
            raise PoseError(f"{path}: is a saved overlay; open the photo that it was drawn on")
        if sniff(path) == "labelme":  # Opened alone, its first edit would make a store without the rest.
            path = path.parent
        chosen = None
        if path.is_dir():
            folder, own = _folder_and_labels(path, notes, progress)
        elif path.name == STORE_NAME:
            folder, own = path.parent, None
        elif is_photo(path.name):
            folder = _folder_of_photo(path)
            own = _labels_near(folder, notes, progress)
        else:
            chosen = read_label_file(path, suggestions=True, progress=progress)
            folder = _photo_folder(chosen, path.parent)
            # A saved pose or a file of estimates adds to the folder's labels.
            is_extra = path.name.endswith(POSE_SUFFIX) or not any(photo.accepted for photo in chosen.photos)
            own = _labels_near(folder, notes, progress) if is_extra else None
        subfolders = not is_photo(path.name) or path.is_dir() or folder != path.parent
        label_sets = [labels for labels in (own, chosen) if labels]
        if current and current.folder == folder.resolve():
            current.subfolders |= subfolders
            return _with_labels(Opened(current, notes + current.rescan(progress)), label_sets)
        store = LabelStore(folder, subfolders, progress)
        try:
            opened = _with_labels(Opened(store, notes + store.notes + _other_stores(store)), label_sets)
            if existing_store(store.folder) and not opened.pending:
                opened.notes += unimported_notes(store)
            return opened
        except BaseException:
            store.close()
            raise


def _folder_of_photo(photo: Path) -> Path:
    """A photo in a data set's `images/train` belongs to `images`."""
    folder, above = photo.parent, photo.parent.parent
    if above.name != "images" or existing_store(folder) or sources_near(folder):
        return folder
    return above if existing_store(above) or sources_near(above) else folder


def _labels_near(folder: Path, notes: list[str], progress: Progress) -> LabelSet | None:
    """The labels that a first store in `folder` must start with, since it takes their file's place."""
    if store_for(folder) or (folder.name == "images" and existing_store(folder.parent)):
        return None
    labels = _read_sole(sources_near(folder), notes, progress)
    photos = labels.photos if labels else []
    return labels if any(absolute(photo.path).is_relative_to(folder) for photo in photos) else None


def _folder_and_labels(folder: Path, notes: list[str], progress: Progress) -> tuple[Path, LabelSet | None]:
    if existing_store(folder):
        return folder, None
    sources = label_sources(folder)
    if folder.name == "images" and any(source.parent != folder != source for source in sources_near(folder)):
        return folder, _labels_near(folder, notes, progress)
    if len(sources) > 1 and store_for(folder):
        return folder / "images", None
    if (labels := _read_sole(sources, notes, progress)) is None:
        return folder, None
    photos = _photo_folder(labels, folder)
    return (photos if photos == folder / "images" or not photo_names(folder) else folder), labels


def _read_sole(sources: list[Path], notes: list[str], progress: Progress) -> LabelSet | None:
    if len(sources) > 1:
        notes.append(f"To see labels, open or import one of {', '.join(file.name for file in sources[:6])}.")
    if len(sources) != 1:
        return None
    try:
        return read_label_file(sources[0], suggestions=True, progress=progress)
    except PoseError as error:  # The photos are still worth opening.
        notes.append(f"Labels not loaded: {error}")
        return None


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


def _with_labels(opened: Opened, label_sets: list[LabelSet]) -> Opened:
    store = opened.store
    is_new = not existing_store(store.folder) and not store.posed()
    for labels in label_sets:
        if all(store.imported.get(name) == digest for name, digest in source_hashes(store, labels).items()):
            continue  # The store has this very file, and the user's corrections to it.
        plan = plan_import(store, labels)
        if is_new and not plan.conflicts:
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
    below.add(store.folder / "images")
    others = [folder for folder in (*store.folder.parents, *sorted(below)) if is_file(folder / STORE_NAME)]
    return [f"{other} has labels of its own; open that folder to see them." for other in others[:3]]
