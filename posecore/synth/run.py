"""Synthesizing a folder of labelled photos."""

import os
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..body.bank import load_bank
from ..body.variation import SIGMAS, Sampling
from ..data.files import absolute, folder_atomically
from ..data.formats import read_labels, write_labels
from ..data.labels import HELD_OUT, LabelledPhoto, LabelSet, counted
from ..data.photos import content_hash, find_backgrounds, load_photo, photo_size
from ..errors import PoseError
from ..running.cluster import connect
from ..running.parallel import parallel_map, slices
from ..running.progress import Progress, no_progress
from ..running.workers import Workers
from . import Unusable, require_extra
from .lineage import hashes_of, held_out_photos
from .subject import LARGEST
from .task import Batch, Drawn, Options, draw_batch, with_contents

MAX_COUNT = 1_000_000
_LARGEST_BATCH = 200
"""Samples. A person who needs more is prepared again, which keeps every core busy and memory small."""
_BACKGROUNDS_A_BATCH = 12
_FEWEST_BACKGROUNDS, _MOST_BACKGROUNDS = 50, 2000
"""Of a large folder, as many are read as there are photos to make, within these limits."""
_STEM_BYTES = 100


class Skipped(NamedTuple):
    path: Path
    person: int
    """Counted from 0 among the photo's accepted poses."""
    reason: str

    def __str__(self) -> str:
        return f"{self.path}, person {self.person + 1}: {self.reason}"


@dataclass
class Synthesis(LabelSet):
    """The photos that were written."""

    people: int = 0
    """How many they were made from."""
    skipped: list[Skipped] = field(default_factory=list)


def synthesize(
    labels: LabelSet | Path | str,
    out: Path | str,
    count: int,
    *,
    animate: bool = False,
    reshape: bool = True,
    swing: bool = False,
    recolour: bool = False,
    sigmas: float = SIGMAS,
    gaussian: bool = False,
    backgrounds: Sequence[Path] | Path | str | None = None,
    moved: float = 1.0,
    clips: Iterable[Path | str] = (),
    largest: float = LARGEST,
    seed: int = 0,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Synthesis:
    """Write `count` changed copies of the labelled people into the folder `out`, with `labels.json`.

    Photos tagged validation or test are never copied. The same seed gives the same photos.
    swing, recolour: also turn free limbs at random in the picture's plane, and dye the clothes.
    sigmas, gaussian: shapes lie within this many standard deviations, drawn uniformly or from a Gaussian.
    backgrounds: photos without people, or their folder. The share `moved` of the copies is put on them.
    clips: motion capture, as files or folders, whose poses `animate` adds to the bundled ones.
    largest: the upper body in pixels, to which larger people are shrunk.
    scheduler: the address of a dask scheduler, whose workers then do the work.
    """
    require_extra()
    clip_paths = list(map(Path, clips))
    _check_options(count, moved, seed)
    if clip_paths and not animate:
        raise PoseError("Motion clips are used only to animate; turn that on, or leave them out.")
    if not (reshape or animate or swing or recolour or backgrounds):
        raise PoseError("With the shape kept and no other change, nothing would change.")
    labels = labels if isinstance(labels, LabelSet) else read_labels(labels)
    result = Synthesis(labels.skeleton, [], list(labels.notes))
    if isinstance(backgrounds, Path | str):
        backgrounds = find_backgrounds(backgrounds)
    _check_apart(
        Path(out), [*labels.sources, *(p.path for p in labels.photos), *(backgrounds or ()), *clip_paths]
    )
    sampling = Sampling(sigmas=sigmas, gaussian=gaussian, reshape=reshape, animate=animate)
    bank = load_bank(clip_paths) if clip_paths else None
    options = Options(labels.skeleton, sampling, bank, swing, recolour, seed, largest, moved)
    with connect(scheduler) as workers, folder_atomically(Path(out)) as draft:
        rng = np.random.default_rng(seed)
        people = _people(labels, result)
        empty = _readable(backgrounds, count, rng, result.notes) if backgrounds else []
        _Run(options, empty, draft, count, rng, result, progress).draw(people, workers)
        write_labels(result, draft / "labels.json", "coco")
    result.photos = [replace(photo, path=Path(out, photo.path.name)) for photo in result.photos]
    return result


def _check_options(count: int, moved: float, seed: int) -> None:
    for name, value, low, high in (
        ("count", count, 1, MAX_COUNT),
        ("share of moved people", moved, 0, 1),
        ("seed", seed, 0, 2**32 - 1),
    ):
        if not low <= value <= high:
            raise PoseError(f"The {name} must be from {low} to {high:,}, not {value}.")


def _check_apart(out: Path, inputs: Iterable[Path]) -> None:
    """An earlier output is replaced whole, so it must hold nothing that this run reads."""
    if out.is_file():
        raise PoseError(f"{out}: is a file; give the name of a new or empty folder")
    if out.is_dir() and any(path.resolve().is_relative_to(out.resolve()) for path in inputs):
        raise PoseError(f"{out}: holds the inputs; choose a new or empty folder")


def _people(labels: LabelSet, result: Synthesis) -> list[Batch]:
    """Everyone who may be copied, with no sample yet."""
    tagged = held_out_photos([labels])
    barred = hashes_of(tagged)
    photos = [p for p in labels.photos if p.split not in HELD_OUT and not p.synthetic_from and p.accepted]

    def read(photo: LabelledPhoto) -> list[Batch | Skipped]:
        poses, path = photo.accepted, absolute(photo.path)
        people = [index for index, pose in enumerate(poses) if pose.labelled.any() and not pose.crowd]
        try:
            digest, size = content_hash(path), photo_size(path)
        except PoseError as error:
            return [Skipped(path, index, str(error).removeprefix(f"{path}: ")) for index in people]
        if digest in barred:
            return [Skipped(path, index, "the same photo is tagged validation or test") for index in people]
        return [Batch(path, digest, size, poses, index) for index in people]

    found = [person for people in parallel_map(read, photos) for person in people]
    result.skipped += [person for person in found if isinstance(person, Skipped)]
    if tagged:
        result.notes.append(f"Left out {counted(len(tagged), 'photo')} tagged validation or test.")
    if copies := sum(bool(photo.synthetic_from) for photo in labels.photos):
        result.notes.append(f"Left out {counted(copies, 'synthetic photo')}.")
    if not found:
        raise PoseError(
            "Synthesis needs a labelled person in a real photo that is not tagged validation or test."
        )
    people = (person for person in found if isinstance(person, Batch))
    return [person._replace(serial=serial) for serial, person in enumerate(people, 1)]


def _readable(
    backgrounds: Sequence[Path], count: int, rng: np.random.Generator, notes: list[str]
) -> list[Path]:
    def problem(path: Path) -> str | None:
        try:
            load_photo(path, max_side=16)
        except PoseError as error:
            return str(error)
        return None

    wanted = min(max(count, _FEWEST_BACKGROUNDS), _MOST_BACKGROUNDS)
    paths = [backgrounds[index] for index in rng.permutation(len(backgrounds))[:wanted]]
    problems = parallel_map(problem, paths)
    if all(problems):
        raise PoseError(f"No background can be read. {problems[0]}")
    notes += [f"Left out {text}" for text in problems if text]
    return [path for path, text in zip(paths, problems, strict=True) if not text]


@dataclass(eq=False)
class _Run:
    options: Options
    backgrounds: list[Path]
    folder: Path
    count: int
    rng: np.random.Generator
    result: Synthesis
    progress: Progress
    _written: int = 0
    _reporting: threading.Lock = field(default_factory=threading.Lock)

    def draw(self, people: list[Batch], workers: Workers) -> None:
        """Share the count out evenly, and then the shares of those who were skipped among a few others."""
        result = self.result
        served = dict.fromkeys(self.rng.permutation(len(people)).tolist(), 0)
        share = max(self.count // max(len(people), 1), 1)
        self.progress("Synthesizing", 0, self.count)
        while missing := self.count - len(result.photos):
            if not served:
                raise Unusable(f"Nobody could be used for synthesis. {result.skipped[0]}")
            chosen = sorted(served, key=served.__getitem__)[: max(missing // share, 1)]
            owners, batches = [], []
            for index, part in sorted(zip(chosen, slices(missing, len(chosen)), strict=True)):
                numbers = range(served[index], served[index] + part.stop - part.start)
                served[index] = numbers.stop
                for start in range(0, len(numbers), _LARGEST_BATCH):
                    owners.append(index)
                    batches.append(self._batch(people[index], numbers[start : start + _LARGEST_BATCH]))
            outcomes = workers.map(draw_batch, self.options, batches, self._keep, with_contents)
            for index, outcome in zip(owners, outcomes, strict=True):
                if not isinstance(outcome, str):
                    result.photos += outcome
                elif served.pop(index, None) is not None:
                    result.skipped.append(Skipped(people[index].photo, people[index].person, outcome))
        result.skipped.sort()
        result.people = sum(map(bool, served.values()))

    def _batch(self, person: Batch, numbers: range) -> Batch:
        wanted = min(len(numbers), len(self.backgrounds), _BACKGROUNDS_A_BATCH)
        chosen = self.rng.choice(len(self.backgrounds), wanted, replace=False)
        return person._replace(
            numbers=numbers, backgrounds=tuple(self.backgrounds[index] for index in chosen)
        )

    def _keep(self, batch: Batch, drawn: list[Drawn] | str) -> list[LabelledPhoto] | str:
        photos = []
        if not isinstance(drawn, str):
            stem = os.fsencode(batch.photo.stem)[:_STEM_BYTES].decode(errors="ignore").lstrip(".")
            for number, sample in zip(batch.numbers, drawn, strict=True):
                path = self.folder / f"{stem}-{batch.serial}-{number + 1}.jpg"
                path.write_bytes(sample.jpeg)
                photos.append(
                    LabelledPhoto(path, sample.poses, size=sample.size, synthetic_from=batch.digest)
                )
        with self._reporting:
            self._written += len(photos)
            self.progress("Synthesizing", self._written, self.count)
        return drawn if isinstance(drawn, str) else photos
