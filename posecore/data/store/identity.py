"""Recognising labelled photos after they were renamed, moved, retouched or replaced."""

import os
import struct
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np
from PIL import Image

from ...errors import PoseError
from ...running.progress import Progress
from ..photos import content_hash, load_photo, natural_key, photo_size

LOOK_SIDE = 24
SAME_LOOK = 0.98
"""The correlation of two thumbnails above which one is a retouched copy of the other."""
IN_FILE = b""
"""Stands for a look that was left in the store's file: they are large, and seldom needed."""
_SIZE = struct.Struct("<II")


class Identity(NamedTuple):
    length: int
    modified: int
    """Nanoseconds. Renaming keeps it, so with the length it stands in until the hash is known."""
    sha256: str | None = None
    look: bytes | None = None
    """The size as displayed and a tiny grey thumbnail."""


@dataclass
class Recognition:
    moves: dict[str, str] = field(default_factory=dict)
    """Labels whose photo is now at another path, or that must give way to another photo."""
    identities: dict[str, Identity] = field(default_factory=dict)
    """Those that changed, by new name."""
    missing: set[str] = field(default_factory=set)
    retouched: list[str] = field(default_factory=list)


def glance(folder: Path, name: str) -> Identity | None:
    """What is known without opening the file. None if there is none."""
    try:
        stat = os.stat(f"{folder}/{name}")  # noqa: PTH116 (a Path costs more than the call)
    except (OSError, ValueError):
        return None
    return Identity(stat.st_size, stat.st_mtime_ns)


def examine(folder: Path, name: str, glanced: Identity) -> Identity:
    """Add the hash and the look, unless the file is no longer the one glanced at."""
    with suppress(PoseError):
        examined = glanced._replace(sha256=content_hash(folder / name), look=_look(folder / name))
        if glance(folder, name) == Identity(*glanced[:2]):
            return examined
    return glanced


def recognise(
    folder: Path,
    labelled: Collection[str],
    known: dict[str, Identity],
    present: list[str],
    read_look: Callable[[str], bytes | None],
    progress: Progress,
) -> Recognition:
    """Find each labelled photo among those present. Only files that may have changed are read."""

    @cache
    def hashed(name: str) -> str | None:
        with suppress(PoseError):
            return content_hash(folder / name)
        return None

    hashes = defaultdict(set)
    for identity in known.values():
        hashes[identity[:2]].add(identity.sha256)
    result, displaced = Recognition(), []
    for done, name in enumerate(labelled):
        if done % 256 == 0:
            progress("Checking photos", done, len(labelled))
        then, now = known.get(name), glance(folder, name)
        if then is None:
            if now is None:
                result.missing.add(name)
            else:
                result.identities[name] = now
        elif now and now[:2] == then[:2] and (not then.sha256 or len(hashes[now[:2]] - {None}) == 1):
            continue
        elif now and now.length == then.length and then.sha256 and then.sha256 == hashed(name):
            if now.modified != then.modified:
                result.identities[name] = then._replace(modified=now.modified)
        else:
            displaced.append(name)
    if displaced:
        settled = set(labelled).difference(displaced)
        lost = {name: known[name] for name in sorted(displaced, key=natural_key)}
        lost |= {
            name: then._replace(look=read_look(name)) for name, then in lost.items() if then.look == IN_FILE
        }
        _follow(folder, lost, [name for name in present if name not in settled], hashed, result)
        _keep_or_set_aside(folder, lost, {*present, *labelled}, result)
    return result


def _follow(
    folder: Path,
    lost: dict[str, Identity],
    free: list[str],
    hashed: Callable[[str], str | None],
    result: Recognition,
) -> None:
    """Move labels to files with the same content. Among identical files, the same file name wins."""
    lengths = {identity.length for identity in lost.values()}
    hashed_lengths = {identity.length for identity in lost.values() if identity.sha256}
    found = {name: now for name in free if (now := glance(folder, name)) and now.length in lengths}
    for by_name in (True, False):
        candidates: dict[object, list[str]] = defaultdict(list)
        for name, now in reversed(found.items()):
            file_name = by_name and name.rpartition("/")[2]
            candidates[file_name, now[:2]].append(name)
            if now.length in hashed_lengths:
                candidates[file_name, hashed(name)].append(name)
        for name, then in list(lost.items()):
            alike = candidates[by_name and name.rpartition("/")[2], then.sha256 or then[:2]]
            while alike and alike[-1] not in found:
                alike.pop()
            if alike and (then.sha256 or len(alike) == 1):
                result.moves[name] = new_name = alike.pop()
                result.identities[new_name] = then._replace(modified=found.pop(new_name).modified)
                del lost[name]


def _keep_or_set_aside(folder: Path, lost: dict[str, Identity], names: set[str], result: Recognition) -> None:
    """Labels stay on a retouched photo, but never pass to another one that took its name."""
    taken = set(result.moves.values())
    for name, then in lost.items():
        now = glance(folder, name)
        if now is None:
            result.missing.add(name)
        elif name not in taken and looks_alike(then.look, folder / name):
            result.identities[name] = now._replace(look=then.look)
            if then.sha256 or then.length != now.length:
                result.retouched.append(name)
        else:
            path = PurePosixPath(name)
            asides = (str(path.with_stem(f"{path.stem} (missing {number})")) for number in count(1))
            result.moves[name] = aside = next(aside for aside in asides if aside not in names)
            result.identities[aside] = then
            result.missing.add(aside)


def _look(path: Path) -> bytes | None:
    with suppress(PoseError):
        grey = Image.fromarray(load_photo(path, 4 * LOOK_SIDE)).convert("L")
        thumbnail = grey.resize((LOOK_SIDE, LOOK_SIDE), Image.Resampling.BOX)
        return _SIZE.pack(*photo_size(path)) + thumbnail.tobytes()
    return None


def looks_alike(then: bytes | None, path: Path) -> bool:
    """True also where there is nothing to compare."""
    if then is None or (now := _look(path)) is None or now == then:
        return True
    if len(now) != len(then) or now[: _SIZE.size] != then[: _SIZE.size]:
        return False
    a, b = (np.frombuffer(look, np.uint8, offset=_SIZE.size).astype(float) for look in (then, now))
    a, b = a - a.mean(), b - b.mean()
    return bool(a @ b > SAME_LOOK * np.linalg.norm(a) * np.linalg.norm(b))
