"""Estimating the poses in many photos."""

import io
import itertools
import math
import os
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..data.files import absolute, is_folder, path_key, read_bytes, shared_depth, write_atomically
from ..data.formats import read_labels, write_labels
from ..data.labels import LabelledPhoto, LabelSet
from ..data.outputs import check_folder, check_not_inputs, check_predictions_file
from ..data.photos import OVERLAY_SUFFIX, find_photos, is_photo, load_photo, photo_size
from ..data.pose import Pose
from ..errors import PoseError
from ..models.file import as_model
from ..models.model import Model
from ..running.cluster import connect
from ..running.progress import Progress, no_progress
from .estimator import Estimator
from .everyone import check_for_everyone, find_everyone
from .overlay import draw_overlay, draw_people, encode_picture
from .results import Estimate
from .warmup import compile_kernels, kernels_are_cached

MAPS_SUFFIX = ".maps.npz"
MAX_NAME_BYTES = 230
"""Leaves room for a suffix within the 255 that file systems allow."""


@dataclass
class Predictions(LabelSet):
    """Every photo that could be read, in the order given. One without poses shows no person."""

    failures: dict[Path, str] = field(default_factory=dict)
    """For each photo that could not be read or estimated, one line that says why."""


@dataclass(frozen=True, eq=False)
class _Request:
    """What is wanted of every photo."""

    model: Model
    upper_body: float | None
    people: bool
    min_score: float | None
    overlay: bool
    maps: bool
    whole_estimates: bool


class _SentPhoto(NamedTuple):
    name: str
    content: bytes | PoseError


class _Found(NamedTuple):
    poses: list[Pose]
    size: tuple[int, int]
    overlay: bytes | None
    maps: bytes | None
    estimates: list[Estimate]


def predict(
    photos: Path | str | Iterable[Path | str],
    model: Model | Path | str | None = None,
    *,
    out: Path | str | None = None,
    upper_body: float | None = None,
    people: bool = False,
    min_score: float | None = None,
    overlay: Path | str | None = None,
    maps: Path | str | None = None,
    scheduler: str | None = None,
    each: Callable[[Path, Estimate], object] | None = None,
    progress: Progress = no_progress,
) -> Predictions:
    """Estimate a pose in each of `photos`: files, folders, or the photos that a label file lists.

    model: the bundled one, unless given.
    out: a COCO keypoints file to write.
    upper_body: the distance from hips to shoulders in pixels, which skips the search over scales.
    people: find everyone, not only the most prominent person.
    min_score: the score, from 0 to 1, below which a person is not reported.
    overlay, maps: folders for each photo's picture with its skeleton, and for its raw maps.
    scheduler: the address of a dask scheduler, whose workers then do the estimating.
    each: called with every photo's whole estimate, or with `people` every person's, from several threads.
    """
    if upper_body is not None and not 0 < upper_body < math.inf:
        raise PoseError(f"the upper body must be a positive number of pixels, not {upper_body:g}")
    if min_score is not None and not 0 <= min_score <= 1:
        raise PoseError(f"the lowest score must be from 0 to 1, not {min_score:g}")
    given = [Path(photos)] if isinstance(photos, str | Path) else [Path(path) for path in photos]
    paths, label_files, notes = collect_photos(given)
    overlays = _result_files(paths, overlay, OVERLAY_SUFFIX)
    map_files = _result_files(paths, maps, MAPS_SUFFIX)
    inputs = [*given, *paths, *label_files, *([Path(model)] if isinstance(model, str | Path) else [])]
    outputs = [*overlays.values(), *map_files.values(), *([] if out is None else [Path(out)])]
    check_not_inputs(outputs, inputs)
    if out is not None:
        check_predictions_file(Path(out))

    model = as_model(model)
    if people:
        check_for_everyone(model)
    request = _Request(
        model, upper_body, people, min_score, bool(overlays), bool(map_files), each is not None
    )
    finished, reporting = itertools.count(1), threading.Lock()

    def keep(path: Path, found: _Found | str) -> LabelledPhoto | str:
        # A failure to write is not the photo's fault, and stops the batch.
        if isinstance(found, _Found):
            if found.overlay:
                write_atomically(overlays[path], found.overlay)
            if found.maps:
                write_atomically(map_files[path], found.maps)
            if each:
                for estimate in found.estimates:
                    each(path, estimate)
        with reporting:
            progress("Estimating", next(finished), len(paths))
        return found if isinstance(found, str) else LabelledPhoto(path, found.poses, size=found.size)

    # Each core decodes and estimates a photo of its own, and nothing of it is kept but the poses.
    with connect(scheduler) as workers:
        if scheduler is None and not kernels_are_cached():
            compile_kernels(progress, everyone=people)
        progress("Estimating", 0, len(paths))
        results = workers.map(_estimate_photo, request, paths, keep, _read_for_sending)
    predictions = _gathered(model, paths, results, notes)
    if out is not None:
        write_labels(predictions, Path(out), "coco")
    return predictions


def _gathered(
    model: Model, paths: list[Path], results: list[LabelledPhoto | str], notes: list[str]
) -> Predictions:
    photos = [result for result in results if not isinstance(result, str)]
    failures = {path: result for path, result in zip(paths, results, strict=True) if isinstance(result, str)}
    if not photos:
        others = f" (nor could any of the other {len(paths) - 1:,} be used)" if len(paths) > 1 else ""
        raise PoseError(failures[paths[0]] + others)
    return Predictions(model.skeleton, photos, notes, failures=failures)


def collect_photos(given: list[Path]) -> tuple[list[Path], list[Path], list[str]]:
    """The photos that `given` stands for, each once; the label files read; and what was passed over."""
    photos: list[Path] = []
    label_files: list[Path] = []
    notes = []
    for path in given:
        if is_folder(path):
            photos += find_photos(path)
        elif is_photo(path.name) or not os.path.lexists(path) or _opens_as_photo(path):
            photos.append(path)
        else:
            try:
                labels = read_labels(path, suggestions=True)
            except PoseError as error:
                if len(given) == 1:
                    raise
                notes.append(f"Passed over {error}")
            else:
                photos += [photo.path for photo in labels.photos]
                label_files += labels.sources
    if not photos:
        raise PoseError(f"{given[0]}: no photos found" if len(given) == 1 else "no photos found")
    return list({absolute(photo): photo for photo in photos}.values()), label_files, notes


def _read_for_sending(path: Path) -> _SentPhoto:
    try:
        return _SentPhoto(str(path), read_bytes(path))
    except PoseError as error:
        return _SentPhoto(str(path), error)


def _estimate_photo(request: _Request, photo: Path | _SentPhoto) -> _Found | str:
    """The task of a core or a worker. A photo that can't be used gives the reason."""
    name, content = photo if isinstance(photo, _SentPhoto) else (str(photo), None)
    if isinstance(content, PoseError):
        return str(content)
    try:
        pixels = load_photo(name, content=content)
    except PoseError as error:
        return str(error)
    try:
        estimator, options = Estimator(request.model), (pixels, request.upper_body, request.min_score)
        estimates = find_everyone(estimator, *options) if request.people else [estimator.estimate(*options)]
    except PoseError as error:
        return f"{name}: {error}"
    overlay = maps = None
    if request.overlay:
        picture = draw_people(pixels, estimates) if request.people else draw_overlay(pixels, estimates[0])
        overlay = encode_picture(picture, ".jpg")
    if request.maps:
        maps = _encode_maps(request, estimates)
    return _Found(
        [replace(pose, suggested=True) for estimate in estimates for pose in estimate.poses],
        (pixels.shape[1], pixels.shape[0]),
        overlay,
        maps,
        estimates if request.whole_estimates else [],
    )


def _map_arrays(estimate: Estimate) -> dict[str, Any]:
    arrays: dict[str, Any] = {"upper_body": estimate.upper_body}
    for number, maps in enumerate(estimate.layers, 1 - estimate.has_base):
        name = f"layer{number}" if number else "base"
        arrays |= {name: maps.values, f"{name}_origin": maps.origin, f"{name}_step": maps.step}
    if detection := estimate.detection:
        arrays |= {"root_box": detection.root, "part_boxes": detection.parts}
    return arrays


def _encode_maps(request: _Request, estimates: list[Estimate]) -> bytes:
    arrays: dict[str, Any] = {"joints": request.model.skeleton.joints}
    for number, estimate in enumerate(estimates, 1):
        prefix = f"person{number}_" if request.people else ""
        arrays |= {prefix + name: array for name, array in _map_arrays(estimate).items()}
    encoded = io.BytesIO()
    np.savez(encoded, **arrays)
    return encoded.getvalue()


def _opens_as_photo(path: Path) -> bool:
    with suppress(PoseError):
        return bool(photo_size(path))
    return False


def _result_files(photos: list[Path], folder: Path | str | None, suffix: str) -> dict[Path, Path]:
    """A file in `folder` for each photo, in subfolders like the photos' own.

    No two are the same, even on a file system that ignores case.
    """
    if folder is None:
        return {}
    check_folder(Path(folder))
    parents = [absolute(photo).parent.parts[1:] for photo in photos]
    shared = shared_depth(parents)
    files, taken = {}, set()
    for photo, parent in zip(photos, parents, strict=True):
        name = os.fsencode(photo.name)[:MAX_NAME_BYTES].decode(errors="ignore")
        file, copy = Path(folder, *parent[shared:], name + suffix), 1
        while path_key(str(file)) in taken:
            copy += 1
            file = file.with_name(f"{name}-{copy}{suffix}")
        taken.add(path_key(str(file)))
        files[photo] = file
    return files
