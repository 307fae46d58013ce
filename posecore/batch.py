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
from typing import Any

import numpy as np

from .data.files import absolute, read_json, write_atomically
from .data.formats import read_labels, write_labels
from .data.labels import LabelledPhoto, LabelSet
from .data.photos import OVERLAY_SUFFIX, find_photos, is_photo, load_photo, photo_size
from .errors import PoseError
from .estimator import Estimator
from .model import Model
from .model_file import load_model
from .outputs import check_file, check_folder, check_not_inputs, has_content
from .overlay import draw_overlay, save_picture
from .parallel import parallel_map
from .progress import Progress, no_progress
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


def predict(
    photos: Path | str | Iterable[Path | str],
    model: Model | Path | str | None = None,
    *,
    out: Path | str | None = None,
    upper_body: float | None = None,
    overlay: Path | str | None = None,
    maps: Path | str | None = None,
    each: Callable[[Path, Estimate], object] | None = None,
    progress: Progress = no_progress,
) -> Predictions:
    """Estimate a pose in each of `photos`: files, folders, or the photos that a label file lists.

    model: the bundled one, unless given.
    out: a COCO keypoints file to write.
    upper_body: the distance from hips to shoulders in pixels, which skips the search over scales.
    overlay, maps: folders for each photo's picture with its skeleton, and for its raw maps.
    each: called with every photo's whole estimate, from several threads.
    """
    if upper_body is not None and not 0 < upper_body < math.inf:
        raise PoseError(f"the upper body must be a positive number of pixels, not {upper_body:g}")
    given = [Path(photos)] if isinstance(photos, str | Path) else [Path(path) for path in photos]
    paths, label_files, notes = collect_photos(given)
    overlays, map_files = (
        _result_files(paths, overlay, OVERLAY_SUFFIX),
        _result_files(paths, maps, MAPS_SUFFIX),
    )
    inputs = [*given, *paths, *label_files, *([Path(model)] if isinstance(model, str | Path) else [])]
    check_not_inputs([*overlays.values(), *map_files.values(), *([Path(out)] if out else [])], inputs)
    if out:
        _check_predictions_file(Path(out))

    model = model if isinstance(model, Model) else load_model(model)
    if not kernels_are_cached():
        compile_kernels(progress)
    estimator = Estimator(model)

    def estimate_photo(path: Path) -> LabelledPhoto | str:
        try:
            pixels = load_photo(path)
        except PoseError as error:
            return str(error)
        try:
            estimate = estimator.estimate(pixels, upper_body=upper_body)
        except PoseError as error:
            return f"{path}: {error}"
        # A failure to write is not the photo's fault, and stops the batch.
        if overlays:
            save_picture(draw_overlay(pixels, estimate), overlays[path])
        if map_files:
            save_maps(estimate, map_files[path])
        if each:
            each(path, estimate)
        poses = [replace(pose, suggested=True) for pose in estimate.poses]
        return LabelledPhoto(path, poses, size=(pixels.shape[1], pixels.shape[0]))

    finished, reporting = itertools.count(1), threading.Lock()

    def estimate_and_report(path: Path) -> LabelledPhoto | str:
        result = estimate_photo(path)
        with reporting:
            progress("Estimating", next(finished), len(paths))
        return result

    # Each core decodes and estimates a photo of its own, and keeps nothing of it but the poses.
    progress("Estimating", 0, len(paths))
    predictions = Predictions(model.skeleton, [], notes)
    for path, result in zip(paths, parallel_map(estimate_and_report, paths), strict=True):
        if isinstance(result, str):
            predictions.failures[path] = result
        else:
            predictions.photos.append(result)
    if not predictions.photos:
        others = f" (nor could any of the other {len(paths) - 1:,} be used)" if len(paths) > 1 else ""
        raise PoseError(predictions.failures[paths[0]] + others)
    if out:
        write_labels(predictions, Path(out), "coco")
    return predictions


def collect_photos(given: list[Path]) -> tuple[list[Path], list[Path], list[str]]:
    """The photos that `given` stands for, each once; the label files read; and what was passed over."""
    photos: list[Path] = []
    label_files: list[Path] = []
    notes = []
    for path in given:
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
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


def save_maps(estimate: Estimate, path: Path) -> None:
    arrays: dict[str, Any] = {"joints": estimate.skeleton.joints, "upper_body": estimate.upper_body}
    for number, maps in enumerate(estimate.layers, 1):
        name = f"layer{number}"
        arrays |= {name: maps.values, f"{name}_origin": maps.origin, f"{name}_step": maps.step}
    encoded = io.BytesIO()
    np.savez(encoded, **arrays)
    write_atomically(path, encoded.getvalue())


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
    shared = len(os.path.commonprefix(parents))  # noqa: RUF071 (it compares whole parts here)
    files, taken = {}, set()
    for photo, parent in zip(photos, parents, strict=True):
        name = os.fsencode(photo.name)[:MAX_NAME_BYTES].decode(errors="ignore")
        file, copy = Path(folder, *parent[shared:], name + suffix), 1
        while str(file).casefold() in taken:
            copy += 1
            file = file.with_name(f"{name}-{copy}{suffix}")
        taken.add(str(file).casefold())
        files[photo] = file
    return files


def _check_predictions_file(path: Path) -> None:
    """Earlier predictions may be replaced. Anything else, such as labels, may be someone's only copy."""
    check_file(path)
    if has_content(path):
        with suppress(PoseError, KeyError, TypeError):
            if all("keypoint_scores" in person for person in read_json(path)["annotations"]):
                return
        raise PoseError(f"{path}: exists and does not hold predictions; choose another name or delete it")
