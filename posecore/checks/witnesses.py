"""For each photo, a model that never saw it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..data.labels import LabelledPhoto, LabelSet, counted
from ..data.pose import ABSENT, matching_order
from ..data.skeleton import Skeleton
from ..errors import PoseError
from ..models.shelf import model_name
from ..running.progress import Progress
from ..settings import Settings
from ..training.duplicates import group_alike
from ..training.screening import Note

if TYPE_CHECKING:
    from ..models.model import Model

FOLDS = 3
CROSS_VALIDATION = "cross-validation"
CHECKING_POSES = "Checking poses"
_MOST_LEARNT = 1000
"""Photos to a fold's training. The quick preset gains little from more."""


@dataclass(frozen=True, eq=False)
class Witness:
    name: str
    model: "Model | None"
    """None leaves these photos to the labels' own statistics."""
    photos: list[int]


def witnesses(
    labels: LabelSet,
    hashes: Sequence[str],
    skeleton: Skeleton,
    chosen: "Model | Path | str | None",
    preset: str | Settings,
    progress: Progress,
    note: Note,
) -> Iterator[Witness]:
    """Each photo is in exactly one. skeleton: the joints that are checked."""
    waiting = list(range(len(hashes)))
    for name, model in _existing(chosen):
        unseen = [
            i for i in waiting if model.photo_hashes.isdisjoint((hashes[i], labels.photos[i].synthetic_from))
        ]
        shared = (matching_order(model.skeleton, skeleton) != ABSENT).sum()
        # The paper's forests cannot be pointed at one person.
        if unseen and 2 * shared >= len(skeleton) and not model.paper:
            yield Witness(name, model, unseen)
            waiting = sorted(set(waiting).difference(unseen))
        if not waiting:
            return
    yield from _cross_validated(
        labels, _folds(labels, hashes, progress), waiting, skeleton, preset, progress, note
    )


def _existing(chosen: "Model | Path | str | None") -> Iterator[tuple[str, "Model"]]:
    """The chosen model, what it stands on, and the bundled one."""
    from ..models.file import as_model

    model = as_model(chosen)
    name = model_name(Path(chosen)) if isinstance(chosen, Path | str) else "the given model"
    yield name if chosen else model_name(None), model
    while model.base:
        model, name = model.base.model, f"the base of {name}"
        yield name, model
    if chosen:
        yield model_name(None), as_model(None)


def _folds(labels: LabelSet, hashes: Sequence[str], progress: Progress) -> NDArray[np.intp]:
    """Near-duplicates and synthetic copies share a photo's fold, or a model would know it by its twin."""
    groups = group_alike([photo.path for photo in labels.photos], progress)
    by_hash = dict(zip(hashes, groups.tolist(), strict=True))
    for index, photo in enumerate(labels.photos):
        if photo.synthetic_from:
            groups[index] = by_hash.setdefault(photo.synthetic_from, groups[index])
    return np.unique(groups, return_inverse=True)[1] % FOLDS


def _cross_validated(
    labels: LabelSet,
    folds: NDArray[np.intp],
    waiting: list[int],
    skeleton: Skeleton,
    preset: str | Settings,
    progress: Progress,
    note: Note,
) -> Iterator[Witness]:
    from ..training.train import train

    left, cause = list[int](), ""
    for fold in range(FOLDS):
        if not (own := [index for index in waiting if folds[index] == fold]):
            continue
        others: list[LabelledPhoto] = [
            replace(labels.photos[i], split=None) for i in np.flatnonzero(folds != fold)
        ]
        learnt = replace(labels, photos=others[:: 1 + len(others) // _MOST_LEARNT])

        def report(stage: str, done: int, total: int, fold: int = fold) -> None:
            progress(f"Model {fold + 1} of {FOLDS}: {stage.lower()}", done, total)

        try:
            model = train(learnt, preset, skeleton, progress=report, base="none")
        except PoseError as error:
            progress(CHECKING_POSES, 0, len(own))  # If `progress` raised this to cancel, it does so again.
            left, cause = left + own, str(error)
        else:
            yield Witness(CROSS_VALIDATION, model, own)
    if left:
        note(f"For {counted(len(left), 'photo')}, only labels were compared, as no model fits. {cause}")
        yield Witness("", None, left)
