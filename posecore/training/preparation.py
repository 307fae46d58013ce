"""From a job to the people that it learns from, and those that it is scored on."""

from dataclasses import replace

from ..progress import Progress, no_progress
from ..synth.lineage import held_out_photos, without_copies_of
from .job import Job
from .people import Person, TrainingSet, gather, read_people
from .screening import labelled_photos, without_unreadable
from .split import hold_out
from .synthetic import synthetic_sets


def prepare(job: Job, view_size: float, progress: Progress) -> tuple[TrainingSet, list[Person]]:
    """The set's hashes include those of the photos that kept layers or the base learnt from."""
    share, skeleton = job.recipe.validation, job.skeleton
    earlier = job.start or job.base
    learnt = earlier.photo_hashes if earlier else frozenset()
    job.photos()  # Too few are refused before any is read.
    labels = without_unreadable(job.label_sets, job.note, progress)
    labels, held = hold_out(labels, share, learnt, progress) if share else (labels, [])
    with synthetic_sets(job, labels, view_size, progress) as made:
        labels = without_copies_of([*labels, *made], held_out_photos(job.label_sets))
        data = gather(labels, skeleton, job.backgrounds, view_size, progress, job.note)
    scored = read_people(labelled_photos(held, skeleton), skeleton, data.proportions, view_size, no_progress)
    return replace(data, photo_hashes=data.photo_hashes | learnt), scored
