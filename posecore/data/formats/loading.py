"""Reading labels from any file or folder."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...errors import PoseError
from ...running.progress import Progress, no_progress
from ..files import absolute, naming_errors, relative_path
from ..labels import LabelledPhoto, LabelSet, Status, counted
from ..photos import photo_size
from ..store import read_store
from ..store.stored import StoredLabels
from .detection import STORE, format_of, label_sources, sources_below, sources_near, store_for
from .reading import Source, blaming
from .registry import FORMATS

SIZES_CHECKED = 50


def read_labels(
    path: Path | str,
    photos: Path | str | None = None,
    suggestions: bool = False,
    progress: Progress = no_progress,
    size: tuple[int, int] | None = None,
) -> LabelSet:
    """Read a label file, or a folder: its store, or else the label files in it.

    photos: a further folder in which to look for the photos.
    suggestions: keep the poses that nobody has accepted, which include every estimate in a file.
    size: the width and height for YOLO labels whose photos are missing.
    """
    path = absolute(path)
    with naming_errors(path):
        store = store_for(path) if path.is_dir() else None
        source = store or (_sole_source(path) if path.is_dir() else path)
    labels = read_label_file(source, absolute(photos) if photos else None, suggestions, progress)
    if store and store.parent != path:
        labels.notes.insert(0, f"These are the labels as edited in the window, from {store}.")
    if size:
        labels.photos = [photo.in_pixels(size) if photo.in_fractions else photo for photo in labels.photos]
    if any(photo.in_fractions for photo in labels.photos):
        labels.notes.append("Where a photo is missing, coordinates are fractions of its size, not pixels.")
    return labels


def _sole_source(folder: Path) -> Path:
    sources = label_sources(folder)
    if len(sources) > 1:
        names = ", ".join(file.name for file in sources[:6])
        raise PoseError(f"{folder}: holds several label files; choose one of {names}")
    if not sources and (below := sources_below(folder)):
        names = ", ".join(relative_path(file, folder) for file in below[:6])
        raise PoseError(f"{folder}: has label files only in its subfolders; choose one, such as {names}")
    if not sources:
        raise PoseError(f"{folder}: this folder has no labels")
    return sources[0]


def read_label_file(
    path: Path, photos: Path | None = None, suggestions: bool = False, progress: Progress = no_progress
) -> LabelSet:
    """Read one file, or a labelme or YOLO folder, whether or not its photos have a store."""
    with naming_errors(path):
        if not (path.is_dir() or path.is_file()):
            cause = "not a regular file; save the labels first" if path.exists() else "no such file or folder"
            raise PoseError(f"{path}: {cause}")
        name = format_of(path)
        if name == STORE:
            stored = read_store(path, progress)
            labels = stored.labels(suggestions)
            labels.notes += stored.notes + unimported_notes(stored)
            return labels
        source = Source(path, photos, progress)
        with blaming(path):
            labels = FORMATS[name].read(source)
    labels.photos = _merged(labels.photos)
    labels.notes += source.notes() + _size_notes(labels.photos)
    if not labels.photos:
        labels.notes.append(f"{path.name} holds no labels.")
    if not suggestions:
        _leave_out_suggestions(labels, path)
    labels.sources.append(path)
    return labels


def unimported_notes(store: StoredLabels) -> list[str]:
    """A store takes the place of the label files beside it, so name those that hold labels which it lacks."""
    notes = []
    for source in sources_near(store.folder):
        if store.imported.get(relative_path(source, store.folder)):
            continue
        with suppress(PoseError):
            names = [store.name_of(photo.path) for photo in read_label_file(source).photos if photo.poses]
            waiting = (Status.UNLABELLED, Status.SUGGESTED)
            if count := sum(name is None or store.summary(name).status in waiting for name in names):
                notes.append(
                    f"Left out the labels of {counted(count, 'photo')} in {source}, "
                    "which was never imported. File > Import labels in the window adds them."
                )
    return notes


def _leave_out_suggestions(labels: LabelSet, path: Path) -> None:
    if count := sum(pose.suggested for photo in labels.photos for pose in photo.poses):
        labels.photos = [replace(photo, poses=photo.accepted) for photo in labels.photos]
        labels.notes.append(f"Left out {counted(count, 'unaccepted suggestion')} in {path.name}.")


def _merged(photos: list[LabelledPhoto]) -> list[LabelledPhoto]:
    """One entry a photo, where a file has one a person."""
    merged: dict[Path, LabelledPhoto] = {}
    for photo in photos:
        if (first := merged.setdefault(photo.path, photo)) is not photo:
            first.poses += photo.poses
            first.nobody &= photo.nobody
    return list(merged.values())


def _size_notes(photos: list[LabelledPhoto]) -> list[str]:
    """Labels made on a resized photo, or by a tool that ignores EXIF rotation, do not fit."""
    for photo in photos[:: max(1, len(photos) // SIZES_CHECKED)]:
        with suppress(PoseError):
            if photo.size and photo.size != (size := photo_size(photo.path)):
                stated, real = (f"{width}x{height}" for width, height in (photo.size, size))
                return [
                    f"{photo.path.name} is {real} as displayed, not {stated} as its labels say: check them."
                ]
    return []
