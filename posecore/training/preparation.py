"""From a job to the people that it learns from, and those that it is scored on."""

from dataclasses import replace

from ..data.labels import LabelSet
from ..running.progress import Progress, no_progress
from ..synth.lineage import hashes_of, held_out_photos, without_copies_of
from .job import Job
from .people import Person, TrainingSet, gather, read_people
from .screening import labelled_photos, measured
from .split import hold_out
from .synthetic import synthetic_sets

UNMIRRORED = (
    "Photos are not mirrored, as the joints' names don't say which are twins. "
    "Pairs named as in left_wrist and right_wrist give a better model."
)


def prepare(job: Job, view_size: float, progress: Progress) -> tuple[TrainingSet, list[Person]]:
    """The set's hashes include those of the photos that kept layers learnt from."""
    share, skeleton = job.recipe.validation, job.skeleton
    earlier = job.start or job.base
    learnt = earlier.photo_hashes if earlier else frozenset()
    job.photos()  # Too few are refused before any is read.
    if not skeleton.can_mirror:
        job.note(UNMIRRORED)
    labels, held = list(job.label_sets), list[LabelSet]()
    if share:
        labels, held = hold_out(labels, share, learnt, progress, job.note)
    tagged = held_out_photos(job.label_sets)
    with synthetic_sets(job, labels, view_size, progress) as made:
        labels, barred = without_copies_of([*labels, *made], tagged), hashes_of(tagged)
        data = gather(labels, skeleton, job.backgrounds, view_size, progress, job.note, earlier, barred)
    photos = measured(labelled_photos(held, skeleton), no_progress, job.note)
    read = read_people(photos, skeleton, data.proportions, view_size, no_progress, job.note)
    scored = [person for photo in read for person in photo.people]
    return replace(data, photo_hashes=data.photo_hashes | learnt) if job.start else data, scored
