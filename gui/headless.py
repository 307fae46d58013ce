"""With no display, estimate one photo and write the picture that the window would have shown."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from posecore.assist.people import everyone_with, prominent
from posecore.cli.terminal import progress_bars, say
from posecore.data.files import naming_errors
from posecore.data.formats import read_labels
from posecore.data.photos import OVERLAY_SUFFIX, find_photos, is_photo, load_photo
from posecore.demo import demo_folder
from posecore.errors import PoseError
from posecore.estimation.estimator import Estimator
from posecore.estimation.overlay import draw_stages, save_picture
from posecore.estimation.warmup import compile_kernels, kernels_are_cached
from posecore.models.file import load_model


def write_overlay(source: Path | None, model: Path | None) -> int:
    """Return the exit status."""
    say("There is no display, so the window cannot open. Writing the overlay picture instead.")
    try:
        path = _first_photo(source or demo_folder())
        photo, loaded = load_photo(path), load_model(model)
        if not kernels_are_cached():
            with progress_bars() as progress:
                compile_kernels(progress)
        estimator = Estimator(loaded)
        people = everyone_with(estimator, photo, prominent(estimator, photo))
        estimate = replace(people[0], poses=[pose for person in people for pose in person.poses])
        target = _claim(path.name)
        save_picture(draw_stages(photo, estimate), target)
    except PoseError as error:
        say(str(error))
        return 1
    if not estimate.poses:
        say(f"{path}: no person found")
    say(f"Wrote {target}: layer 1, layer 2 and the skeleton of {path.name}, side by side.")
    return 0


def _first_photo(source: Path) -> Path:
    if source.is_dir():
        photos = find_photos(source)
    else:
        photos = [source] if is_photo(source.name) else [photo.path for photo in read_labels(source).photos]
    if not photos:
        raise PoseError(f"{source}: holds no photos")
    return photos[0]


def _claim(stem: str) -> Path:
    """Create a file in the working folder, under a name that was free."""
    number = 1
    while True:
        path = Path.cwd() / f"{stem}{f'-{number}' if number > 1 else ''}{OVERLAY_SUFFIX}"
        with naming_errors(path), suppress(FileExistsError):
            path.touch(exist_ok=False)
            return path
        number += 1
