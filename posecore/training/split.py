"""Holds out photos for validation, so that no shot is on both sides."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..data.labels import HELD_OUT, LabelledPhoto, LabelSet
from ..data.photos import content_hash
from ..running.progress import Progress, no_progress
from ..synth.lineage import held_out_photos, without_copies_of
from .duplicates import group_signatures, signature
from .screening import FEWEST_PEOPLE, Note, each_readable
from .stage_names import CHECKING


class _Look(NamedTuple):
    path: Path
    signature: NDArray[np.float32]
    is_learnt: bool


def _look_at(learnt: Collection[str], path: Path) -> _Look:
    return _Look(path, signature(path), bool(learnt) and content_hash(path) in learnt)


def hold_out(
    label_sets: Sequence[LabelSet],
    share: float,
    learnt: Collection[str] = (),
    progress: Progress = no_progress,
    note: Note = lambda _: None,
) -> tuple[list[LabelSet], list[LabelSet]]:
    """The labels to train on and to validate on. Unreadable photos, and those tagged test, are in neither.

    Photos tagged validation take the place of the share, and take their near-duplicates with them.
    Synthetic photos are never validated on, and those made from a held-out photo are in neither.
    learnt: the hashes of photos that kept layers have seen. They and their like are never scored.
    """
    entries: defaultdict[Path, list[LabelledPhoto]] = defaultdict(list)
    for labels in label_sets:
        for photo in labels.photos:
            entries[photo.path.resolve()].append(photo)
    tags = {path: {photo.split for photo in photos} for path, photos in entries.items()}
    people = {path: sum(len(photo.accepted) for photo in photos) for path, photos in entries.items()}
    copies = {path for path, photos in entries.items() if any(photo.synthetic_from for photo in photos)}
    real = [path for path in entries if people[path] and "test" not in tags[path] and path not in copies]
    looks = each_readable(partial(_look_at, learnt), real, CHECKING, progress, note)
    paths, seen = [look.path for look in looks], {look.path for look in looks if look.is_learnt}
    groups: defaultdict[int, list[Path]] = defaultdict(list)
    numbers = group_signatures(np.array([look.signature for look in looks]), progress)
    for path, number in zip(paths, numbers, strict=True):
        groups[number].append(path)

    unseen = [group for group in groups.values() if seen.isdisjoint(group)]
    tagged = {path for path in paths if "validation" in tags[path]}
    if tagged:
        held = {path for group in unseen if not tagged.isdisjoint(group) for path in group}
    else:
        spare = sum(people[path] for path in paths) - FEWEST_PEOPLE
        held = _draw(unseen, max(1, round(share * len(paths))), people, spare)
    kept = (set(paths) - held - tagged) | {path for path in copies if tags[path].isdisjoint(HELD_OUT)}
    barred = [*held, *held_out_photos(label_sets)]
    return without_copies_of(_only(label_sets, kept), barred), _only(label_sets, held)


def _draw(groups: list[list[Path]], wanted: int, people: dict[Path, int], spare: int) -> set[Path]:
    """Whole groups, in an order set by file names alone: scores stay comparable as labels are added."""
    held: set[Path] = set()
    for group in sorted(groups, key=lambda group: min(map(_lot, group))):
        size = sum(people[path] for path in group)
        if len(held) < wanted and len(held) + len(group) <= 2 * wanted and size <= spare:
            held.update(group)
            spare -= size
    return held


def _lot(path: Path) -> bytes:
    return hashlib.sha256(ascii(path.name).encode()).digest()


def _only(label_sets: Sequence[LabelSet], paths: set[Path]) -> list[LabelSet]:
    return [
        replace(labels, photos=[replace(p, split=None) for p in labels.photos if p.path.resolve() in paths])
        for labels in label_sets
    ]
