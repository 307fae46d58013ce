"""Finding the photos that a label file names, on a machine that may not be the one it was made on."""

import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from ..files import absolute, is_file, path_key, shared_depth
from ..labels import counted
from ..photos import is_photo

MAX_DEPTH = 8
"""How many folders of a foreign path may have come along with its photo."""


class Locator:
    def __init__(self, photos: Path | None) -> None:
        self._extra = [absolute(photos), absolute(photos) / "images"] if photos else []
        self._listings: dict[str, dict[str, str]] = {}
        self._elsewhere: list[Path] = []
        self._missing: list[str] = []

    def locate(
        self, names: list[str], base: Path, also: tuple[Path, ...] = (), stems: bool = False
    ) -> list[Path]:
        """Each name's photo, or where it ought to be. With `stems`, the names have no suffix.

        A name is tried as it stands from `base`, then by its ever shorter endings in the usual places.
        """
        places = [str(place) for place in (*self._extra, base, base / "images", *also) if place.is_dir()]
        found: dict[str, tuple[Path, int]] = {}
        for name in dict.fromkeys(names):
            if match := self._find(name, base, places, stems):
                found[name] = match
        _drop_rival_guesses(found)
        lost = [name for name in dict.fromkeys(names) if name not in found]
        self._missing += lost
        self._elsewhere += [path for name, (path, depth) in found.items() if depth < len(_parts(name))]
        paths = {name: path for name, (path, _) in found.items()} | _expected(lost, base, ".jpg" * stems)
        return [paths[name] for name in names]

    def beside(self, file: Path) -> Path | None:
        """The photo with the same folder and stem as a label file."""
        found = self._walk(str(file.parent), [file.stem], stems=True)
        return Path(found) if found else None

    def notes(self) -> list[str]:
        notes = []
        if found := self._elsewhere:
            notes.append(f"Found {counted(len(found), 'photo')} by the end of the path, such as {found[0]}.")
        if self._missing:
            notes.append(
                f"Could not find {counted(len(self._missing), 'photo')}, such as {self._missing[0]}."
            )
        return notes

    def _find(self, name: str, base: Path, places: list[str], stems: bool) -> tuple[Path, int] | None:
        """The photo, and how many parts of its name it matches."""
        parts = _parts(name)
        # On Windows, merely asking for //host/share would sign in to that host.
        if not stems and not name.replace("\\", "/").startswith("//"):
            for spelling in dict.fromkeys((name, name.replace("\\", "/"))):
                if is_file(path := _from(base, spelling)):
                    return path, len(parts)
        for depth in range(min(len(parts), MAX_DEPTH), 0, -1):
            for place in places:
                if file := self._walk(place, parts[-depth:], stems):
                    return Path(file), depth
        return None

    def _walk(self, place: str, parts: list[str], stems: bool) -> str | None:
        for key in (*parts[:-1], parts[-1] + "/" * stems):
            listing = self._listing(place)
            if not (entry := listing.get(key) or listing.get(path_key(key))):
                return None
            place = f"{place}/{entry}"
        return place if is_file(place) else None

    def _listing(self, folder: str) -> dict[str, str]:
        """A folder's entries by name and by `path_key`. A photo is also there as its stem and a slash."""
        if folder not in self._listings:
            listing = self._listings.setdefault(folder, {})
            with suppress(OSError):
                for entry in sorted(os.listdir(folder)):  # noqa: PTH208
                    for key in (entry, entry.rpartition(".")[0] + "/") if is_photo(entry) else (entry,):
                        listing.setdefault(path_key(key), entry)
                        listing[key] = entry
        return self._listings[folder]


def _parts(name: str) -> list[str]:
    return [part for part in name.strip().replace("\\", "/").split("/") if part not in ("", ".", "..")]


def _from(base: Path, name: str) -> Path:
    return absolute(base.resolve() / name) if ".." in name else base / name


def _drop_rival_guesses(found: dict[str, tuple[Path, int]]) -> None:
    """`a/1.jpg` and `b/1.jpg` are not both `1.jpg`: only a better match than all its rivals stands."""
    rivals = defaultdict(list)
    for name, (path, _) in found.items():
        rivals[path].append(name)
    for names in (names for names in rivals.values() if len(names) > 1):
        depths = {path_key("/".join(_parts(name))): found[name][1] for name in names}
        best, runner_up, *_ = *sorted(depths.values(), reverse=True), 0
        for name in names:
            if found[name][1] < len(_parts(name)) and not found[name][1] == best > runner_up:
                del found[name]


def _expected(names: list[str], base: Path, suffix: str) -> dict[str, Path]:
    """Where missing photos belong. Another machine's paths lose the folders that they all share."""
    tidy = {name: name.strip().replace("\\", "/").replace("\0", "") + suffix for name in names}
    foreign = {name: _parts(text) for name, text in tidy.items() if text[:1] == "/" or text[1:3] == ":/"}
    shared = shared_depth(parts[:-1] for parts in foreign.values())
    return {
        name: _from(base, "/".join(foreign[name][shared:]) if name in foreign else tidy[name])
        for name in names
    }
