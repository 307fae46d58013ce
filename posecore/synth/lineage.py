"""Keeps synthetic copies of held-out photos out of training. Needs no extra."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..data.labels import HELD_OUT, LabelSet
from ..data.photos import content_hash
from ..errors import PoseError
from ..running.parallel import parallel_map


def held_out_photos(label_sets: Sequence[LabelSet]) -> list[Path]:
    return [photo.path for labels in label_sets for photo in labels.photos if photo.split in HELD_OUT]


def hashes_of(paths: Iterable[Path]) -> set[str]:
    """Of those that can be read."""

    def digest(path: Path) -> str | None:
        with suppress(PoseError):
            return content_hash(path)
        return None

    return set(filter(None, parallel_map(digest, paths)))


def without_copies_of(label_sets: Sequence[LabelSet], originals: Iterable[Path]) -> list[LabelSet]:
    """Leave out the synthetic photos that were made from any of `originals`, under whatever name."""
    has_copies = any(photo.synthetic_from for labels in label_sets for photo in labels.photos)
    barred = hashes_of(originals) if has_copies else set()
    return [
        replace(labels, photos=[photo for photo in labels.photos if photo.synthetic_from not in barred])
        for labels in label_sets
    ]
