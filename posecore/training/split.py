"""Holds out photos for validation, so that no shot is on both sides."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from ..data.labels import HELD_OUT, LabelledPhoto, LabelSet
from ..data.photos import content_hash
from ..parallel import parallel_map
from ..progress import Progress, no_progress
from ..synth.lineage import held_out_photos, without_copies_of
from .duplicates import group_alike
from .screening import FEWEST_PEOPLE


def hold_out(
    label_sets: Sequence[LabelSet],
    share: float,
    learnt: Collection[str] = (),
    progress: Progress = no_progress,
) -> tuple[list[LabelSet], list[LabelSet]]:
    """The labels to train on, and those to validate on. Photos tagged test are in neither.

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
    paths = [path for path in entries if people[path] and "test" not in tags[path] and path not in copies]
    groups: defaultdict[int, list[Path]] = defaultdict(list)
    for path, number in zip(paths, group_alike(paths, progress), strict=True):
        groups[number].append(path)

    seen = (
        {p for p, digest in zip(paths, parallel_map(content_hash, paths), strict=True) if digest in learnt}
        if learnt
        else set()
    )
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
