"""Learn as I label: a quick retraining, kept only if it beats the model in use on unseen photos."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..assist.suggestions import suggest
from ..data.labels import LabelledPhoto, LabelSet, counted
from ..data.pose import Points, upper_body
from ..data.skeleton import Skeleton
from ..errors import PoseError
from ..evaluation.pairs import distances
from ..running.parallel import map_with_progress
from ..running.progress import Progress, no_progress
from ..settings import Settings
from ..synth.lineage import hashes_of
from ..training.screening import FEWEST_PEOPLE
from ..training.split import hold_out
from .shapes import Floats, namings
from .sighting import sight_people, size_for

if TYPE_CHECKING:
    from ..models.model import Model

FEWEST_PHOTOS, FEWEST_JOINTS = 3, 10
"""That a comparison rests on."""
MISSED = 0.5
"""Upper bodies. No error counts for more, and a joint that a model lacks counts for this."""
_SHARE, _MOST_PHOTOS = 0.2, 60
_TOLERATED = 0.15
"""Upper bodies: about how far off a joint may be and still be accepted."""


@dataclass(frozen=True, eq=False)
class Verdict:
    summary: str
    model: "Model | None" = None
    """The new one, if it is the better."""
    errors: tuple[float, float] | None = None
    """The old and the new model's mean, in upper bodies, on the joints that were placed or imported."""
    photos: tuple[Path, ...] = ()
    """Those that both were scored on."""


def learn(
    labels: LabelSet,
    model: "Model | Path | str | None" = None,
    *,
    preset: str | Settings = "quick",
    progress: Progress = no_progress,
) -> Verdict:
    """Train on `labels` and on `model`'s base, and compare the result with `model`."""
    from ..models.file import as_model
    from ..training.train import train

    old = as_model(model)
    if old.paper:
        raise PoseError("A model of the paper preset is not retrained while you label. Choose another.")
    base = _base_after(old, labels)
    learnt, held = _split(labels, old.photo_hashes.union(base.photo_hashes if base else ()), progress)
    stated = sum(int(pose.stated.sum()) for photo in held for pose in photo.accepted)
    people = sum(len(photo.accepted) for photo in learnt.photos)
    if len(held) < FEWEST_PHOTOS or stated < FEWEST_JOINTS or people < FEWEST_PEOPLE:
        return Verdict(
            f"Waiting for more labels: {FEWEST_PEOPLE} people to learn from, and {FEWEST_PHOTOS} other new "
            f"photos in which you placed {FEWEST_JOINTS} joints in all, to compare the models on."
        )
    new = train(learnt, preset, progress=progress, base=base or "none")
    if old.detector:  # It may be the user's own, and takes too long to train again.
        new = replace(new, detector=old.detector, photo_hashes=new.photo_hashes | old.photo_hashes)
    return compare(old, new, held, labels.skeleton, progress)


def _base_after(old: "Model", labels: LabelSet) -> "Model | None":
    """The old model's, or else training's default."""
    from ..training.job import Job

    return old.base.model if old.base else old if old.network else Job([labels]).standing_on().base


def learn_to_file(
    labels: LabelSet, model: Path | None, out: Path, progress: Progress, preset: str | Settings = "quick"
) -> tuple[str, bool]:
    """The verdict in words, and whether the new model won and is in `out`."""
    from ..models.file import save_model

    verdict = learn(labels, model, preset=preset, progress=progress)
    if verdict.model:
        save_model(verdict.model, out)
    return verdict.summary, verdict.model is not None


def compare(
    old: "Model",
    new: "Model",
    held: Sequence[LabelledPhoto],
    skeleton: Skeleton,
    progress: Progress = no_progress,
) -> Verdict:
    """Accepted joints never count for the new model, but it must not lose more there than it gains.

    A person corrects just the joints that the old model got wrong, where even a worse model would win.
    """

    def errors(photo: LabelledPhoto) -> Floats:
        sizes = [_unit(pose.points, skeleton, new) for pose in photo.accepted]
        return np.array([_errors(model, photo, np.array(sizes), skeleton) for model in (old, new)])

    both = np.concatenate(map_with_progress(errors, held, "Comparing the models", progress), axis=1)
    is_stated = np.array([pose.stated for photo in held for pose in photo.accepted])
    is_scored = np.isfinite(both).all(axis=0)
    stated, accepted = both[:, is_scored & is_stated], both[:, is_scored & ~is_stated]
    if not stated.size:
        return Verdict("No joint that you placed could be scored.")
    (before, after), gain = stated.mean(axis=1).tolist(), (stated[0] - stated[1]).sum()
    loss = np.diff(np.maximum(accepted, _TOLERATED), axis=0).sum()
    tried = f"{counted(len(held), 'photo')} that neither had seen"
    verdict = partial(Verdict, errors=(before, after), photos=tuple(photo.path for photo in held))
    if gain > max(loss, 0):
        return verdict(f"The new model is better on {tried}: {1 - after / before:.0%} less error.", new)
    if gain > 0:
        return verdict("The new model was worse on the joints that you had accepted, so the old one stays.")
    return verdict(f"The new model was no better on {tried}, so the old one stays.")


def _split(
    labels: LabelSet, seen: frozenset[str], progress: Progress
) -> tuple[LabelSet, list[LabelledPhoto]]:
    """Photos to learn from, and others with stated joints that neither model has `seen`, nor their like."""
    photos = [photo for photo in labels.photos if photo.accepted and photo.split != "test"]
    unfit = [photo.path for photo in photos if not any(pose.stated.any() for pose in photo.accepted)]
    wanted = min(max(_SHARE * len(photos), FEWEST_PHOTOS), _MOST_PHOTOS)
    barred = seen.union(hashes_of(unfit))
    (learnt,), (held,) = hold_out([labels], wanted / max(len(photos), 1), barred, progress)
    return learnt, [photo for photo in held.photos if photo.accepted]


def _unit(points: Points, skeleton: Skeleton, model: "Model") -> float:
    return size_for(model, points, skeleton) or float(np.nan_to_num(upper_body(points, skeleton)))


def _errors(model: "Model", photo: LabelledPhoto, sizes: Floats, skeleton: Skeleton) -> Floats:
    """(people, joints), NaN where there is nothing to score."""
    poses = np.array([pose.points for pose in photo.accepted])
    errors, people = np.full(poses.shape[:2], np.nan), np.flatnonzero(sizes > 0)
    if not len(people):
        return errors
    if len(poses) == 1:
        found = [_suggestion(model, photo.path, skeleton)]
    else:
        sightings = sight_people(model, photo.path, poses[people], sizes[people], skeleton)
        found = [seen.pose.points if seen else np.full_like(poses[0], np.nan) for seen in sightings]
    for person, points in zip(people, found, strict=True):
        # No model is asked to tell front from back.
        named = np.minimum(
            distances(poses[person], points[np.array(namings(skeleton))]) / sizes[person], MISSED
        )
        errors[person] = named[np.nansum(named, axis=1).argmin()]
    return errors


def _suggestion(model: "Model", path: Path, skeleton: Skeleton) -> Points:
    """What the user would be offered, so that a model that fails to find people loses."""
    from ..estimation.estimator import Estimator

    poses = suggest(Estimator(model), path, skeleton, everyone=False)
    return poses[0].points if poses else np.full((len(skeleton), 2), np.nan)
