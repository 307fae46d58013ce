"""The work of a core or a worker: prepare one person, and draw some samples of them."""

import io
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from ..body.bank import PoseBank
from ..body.fitting import fit_body
from ..body.variation import Sampling
from ..data.files import read_bytes
from ..data.photos import load_photo
from ..data.pose import Pose
from ..data.skeleton import Skeleton
from ..errors import PoseError
from .bones import unit_of
from .crop import Crop, Pixels
from .placing import in_crop
from .subject import prepare

BACKGROUND_SIDE = 960


@dataclass(frozen=True, eq=False)
class Options:
    """What is wanted of every person."""

    skeleton: Skeleton
    sampling: Sampling
    bank: PoseBank | None
    swing: bool
    recolour: bool
    seed: int
    largest: float
    """The upper body in a sample, in pixels."""
    moved: float
    """The share of the samples that leave their photo, if there are backgrounds."""


class Batch(NamedTuple):
    photo: Path
    digest: str
    size: tuple[int, int]
    poses: list[Pose]
    person: int
    serial: int = 0
    """The person's number in the whole set, which keeps file names apart."""
    numbers: range = range(0)
    """Which of the person's samples. Each has its own random numbers, wherever it is drawn."""
    backgrounds: tuple[Path, ...] = ()
    contents: dict[Path, bytes] | None = None
    """The files, for a worker that can't read them."""


class Drawn(NamedTuple):
    jpeg: bytes
    size: tuple[int, int]
    poses: list[Pose]


def with_contents(batch: Batch) -> Batch:
    return batch._replace(contents={path: read_bytes(path) for path in (batch.photo, *batch.backgrounds)})


def draw_batch(options: Options, batch: Batch) -> list[Drawn] | str:
    """A person who can't be used gives the reason."""
    try:
        return _draw(options, batch)
    except PoseError as error:
        return str(error).removeprefix(f"{batch.photo}: ")


def _draw(options: Options, batch: Batch) -> list[Drawn]:
    def load(path: Path, max_side: int | None) -> Pixels:
        return load_photo(path, max_side, batch.contents[path] if batch.contents else None)

    poses, fit = batch.poses, fit_body(batch.poses[batch.person], options.skeleton)
    zoom = 1.5 * options.largest / unit_of(fit)
    photo = load(batch.photo, int(max(batch.size) * zoom) + 1 if zoom < 0.5 else None)
    if is_shrunk := photo.shape[1::-1] != batch.size:
        whole = Crop(np.zeros(2, np.int64), np.array(batch.size), (photo.shape[1], photo.shape[0]))
        poses = [replace(in_crop(pose, whole), mask=pose.mask) for pose in poses]
    subject = prepare(
        photo,
        poses,
        batch.person,
        options.skeleton,
        None if is_shrunk else fit,
        options.bank,
        options.largest,
    )
    backgrounds = [load(path, BACKGROUND_SIDE) for path in batch.backgrounds]
    drawn = []
    for number in batch.numbers:
        rng = np.random.default_rng([options.seed, int(batch.digest[:16], 16), batch.person, number])
        is_moved = bool(backgrounds) and rng.random() < options.moved
        background = backgrounds[number % len(backgrounds)] if is_moved else None
        sample = subject.sample(rng, options.sampling, background, options.swing, options.recolour)
        encoded = io.BytesIO()
        Image.fromarray(sample.pixels).save(encoded, "JPEG", quality=95, subsampling=0)
        drawn.append(Drawn(encoded.getvalue(), subject.crop.size, sample.poses))
    return drawn
