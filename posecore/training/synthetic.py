"""Synthetic photos that are made for one training, from the photos that it may learn from."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..data.labels import LabelSet, counted
from ..running.progress import Progress
from ..synth import Unusable
from .job import Job
from .screening import labelled_photos

MOST = 12_000
"""No preset shows a forest many more views than this, and each photo takes about 0.1 MB of memory."""
_MOVED = 0.5
"""The share that is put on the job's backgrounds, if it has any."""
_DETAIL = 1.25
"""Of the views' size."""
_SKIPS_NAMED = 10


def synthetic_count(job: Job, people: int) -> int:
    return min(round((job.recipe.synthetic or 0) * people), MOST)


@contextmanager
def synthetic_sets(
    job: Job, label_sets: Sequence[LabelSet], view_size: float, progress: Progress
) -> Iterator[list[LabelSet]]:
    """The photos exist until the block ends."""
    if not job.recipe.synthetic:
        yield []
        return
    from ..synth.run import synthesize

    people = [_real_people(labels) for labels in label_sets]
    total, made, problems = synthetic_count(job, sum(people)), [], []
    with tempfile.TemporaryDirectory(prefix="pose-studio-") as folder:
        for index, labels in enumerate(label_sets):
            before, after = (total * sum(people[:end]) // max(sum(people), 1) for end in (index, index + 1))
            if before == after:
                continue
            try:
                made.append(
                    synthesize(
                        labels,
                        Path(folder, str(index)),
                        after - before,
                        animate=True,
                        swing=True,
                        recolour=True,
                        backgrounds=job.backgrounds,
                        moved=_MOVED,
                        largest=_DETAIL * view_size,
                        seed=job.recipe.seed,
                        scheduler=job.scheduler,
                        progress=partial(_report, progress, before, total),
                    )
                )
            except Unusable as error:
                problems.append(str(error))
        if problems and not made:
            raise Unusable(problems[0])
        skipped = [f"Made no synthetic photo of {person}" for result in made for person in result.skipped]
        for text in problems + skipped[:_SKIPS_NAMED]:
            job.note(text)
        if more := len(skipped[_SKIPS_NAMED:]):
            job.note(f"Nor of {counted(more, 'other')}: `posecore synthesize` lists them all.")
        yield list(made)


def _real_people(labels: LabelSet) -> int:
    real = replace(labels, photos=[photo for photo in labels.photos if not photo.synthetic_from])
    return sum(len(poses) for _, poses in labelled_photos([real], labels.skeleton))


def _report(progress: Progress, before: int, total: int, stage: str, done: int, _: int) -> None:
    progress(stage, before + done, total)
