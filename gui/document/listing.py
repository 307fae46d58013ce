"""Which photos the browser lists."""

from collections.abc import Callable
from functools import partial

from posecore.data.labels import SPLITS, Status

from .document import Document

ALL = "All photos"


def _has_status(status: Status, document: Document, name: str) -> bool:
    return document.summary(name).status is status


def _has_split(split: str, document: Document, name: str) -> bool:
    return document.summary(name).split == split


FILTERS: dict[str, Callable[[Document, str], bool]] = {
    ALL: lambda document, name: True,
    **{status.capitalize(): partial(_has_status, status) for status in Status},
    "Sides assumed": lambda document, name: document.summary(name).sides_assumed,
    **{f"Tagged {split}": partial(_has_split, split) for split in SPLITS},
    "Missing photo": lambda document, name: name in document.store.missing,
}


def list_photos(document: Document, shown: str = ALL, search: str = "") -> list[str]:
    """The photos that pass the filter `shown` and whose paths hold every word of `search`."""
    names = document.store.names
    for word in search.replace("\\", "/").casefold().split():
        names = [name for name in names if word in name.casefold()]
    return names if shown == ALL else [name for name in names if FILTERS[shown](document, name)]


def next_to_review(document: Document, names: list[str], row: int) -> str | None:
    """The first photo after `row` with a suggestion or no label. It wraps around."""
    others = [name for name in names[row + 1 :] + names[: max(row, 0)] if name not in document.store.missing]
    waiting = (Status.SUGGESTED, Status.UNLABELLED)
    return next((name for name in others if document.summary(name).status in waiting), None)
