"""Where a YOLO data set keeps its labels, photos and splits, as its YAML file and its folders tell."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from ...errors import PoseError
from ..files import absolute, is_folder, read_bytes, read_lines, read_text
from ..labels import SPLITS, split_named
from ..photos import natural_key, visible_files

YAML = (".yaml", ".yml")
MAX_YAML_BYTES = 16 << 20
MAX_ALIASES = 16
FOLDERS = dict(zip(SPLITS, ("train", "val", "test"), strict=True))
POSE_LINE = rb"\s*\d+(\.0*)?([ \t,]+[-+]?[\d.][-+\d.e]*){6}"
_NOT_LABELS = re.compile(
    r"(classes|labels|notes|(readme|license|autosplit).*|(train|val|valid|test)(20\d\d)?)\.txt", re.I
)


@dataclass
class Layout:
    root: Path
    settings: dict[str, Any] = field(default_factory=dict)
    """The YAML file's, if there is one."""

    @property
    def shape(self) -> tuple[int, int] | None:
        """The number of joints, and of numbers a joint."""
        return tuple(self.settings["kpt_shape"]) if self.settings else None

    def joint_names(self, kind: float | None) -> list[str] | None:
        """For the class `kind`."""
        names = self.settings.get("kpt_names")
        if isinstance(names, dict):
            names = names.get(kind) or next(iter(names.values()), None)
        if names and not (len(names) == self.settings["kpt_shape"][0] and all(map(_is_scalar, names))):
            raise ValueError("kpt_names does not have a name for each joint of kpt_shape")
        return [str(name) for name in names] if names else None

    @property
    def twins(self) -> list[tuple[int, int]]:
        """The pairs of joints that `flip_idx` swaps."""
        order = self.settings.get("flip_idx")
        if not (isinstance(order, list) and self.shape and len(order) == self.shape[0]):
            return []
        return [
            (a, int(b)) for a, b in enumerate(order) if b in range(a + 1, len(order)) and order[int(b)] == a
        ]

    def files(self) -> list[Path]:
        """The set's label files. The root may also hold other sets, backups and a trainer's `runs`."""
        usual = [path for path in self.root.glob("*/labels") if split_named(path.parent.name)]
        listed = {folder.replace("\\", "/") for _, _, folder in self._listed}
        listed |= {name.removeprefix("../") for name in listed}  # Roboflow writes ../ for the root.
        # On Windows, merely asking for //host/share would sign in to that host.
        named = [_label_folder(absolute(self.root / name)) for name in listed if not name.startswith("//")]
        found = set(filter(is_folder, (self.root / "labels", *usual, *named)))
        # The YAML of a copied set may still point at the original.
        found = {folder for folder in found if folder.is_relative_to(self.root)} or found
        outermost = sorted(folder for folder in found if found.isdisjoint(folder.parents))
        return [file for folder in outermost for file in label_files(folder)] or label_files(self.root)

    def key(self, file: Path) -> str:
        return file.relative_to(self.root).as_posix() if file.is_relative_to(self.root) else file.name

    def split_of(self, file: Path) -> str | None:
        """By the YAML's entries, where a photo in two splits counts as training; or else by folder name."""
        parts = _neutral_parts(self.key(file.with_suffix("")))
        whole = parts if file.is_relative_to(self.root) else _neutral_parts(str(file.with_suffix("")))
        listed = (self._entries.get(whole[:length]) for length in range(len(whole), 0, -1))
        named = (split_named(folder) for folder in parts[:-1])
        return next(filter(None, listed), None) or next(filter(None, named), None)

    @cached_property
    def _entries(self) -> dict[tuple[str, ...], str]:
        entries: dict[tuple[str, ...], str] = {}
        for split, name, _ in self._listed:
            entries.setdefault(_neutral_parts(name.removeprefix(f"{self.root}/")), split)
            if ".." in name:
                entries.setdefault(_neutral_parts(str(absolute(self.root / name))), split)
        return entries

    @cached_property
    def _listed(self) -> list[tuple[str, str, str]]:
        """The split, the name and the folder of each folder or photo that the YAML gives."""
        listed = []
        for split, key in FOLDERS.items():
            value = self.settings.get(key)
            for entry in filter(_is_scalar, value if isinstance(value, list) else [value]):
                if (name := str(entry)).endswith(".txt") and (file := self.root / name).is_file():
                    lines = (line for _, line in read_lines(file))
                    listed += [(split, line.rpartition(".")[0], line.rpartition("/")[0]) for line in lines]
                else:
                    listed.append((split, name, name))
        return listed


class _Loader(yaml.SafeLoader):
    """Aliases of aliases double with each line, so a few dozen would fill the memory."""

    aliases = 0

    def get_event(self) -> Any:
        event = super().get_event()
        self.aliases += isinstance(event, yaml.AliasEvent)
        if self.aliases > MAX_ALIASES:
            problem = f"more than the limit of {MAX_ALIASES} aliases"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
        return event


def read_layout(file: Path) -> Layout:
    try:
        settings = yaml.load(read_text(file, MAX_YAML_BYTES), _Loader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        raise PoseError(
            f"{file}{place}: not valid YAML ({getattr(error, 'problem', 'unreadable text')})"
        ) from error
    match settings:
        case {"kpt_shape": [int(), 2 | 3]}:
            stated = file.parent / path if isinstance(path := settings.get("path"), str) else file.parent
            beside = (file.parent / "labels").is_dir() or not stated.is_dir()
            return Layout(file.parent if beside else stated.resolve(), settings)
    raise PoseError(f"{file}: a YOLO pose YAML needs kpt_shape: [joints, 2 or 3]")


def layouts_near(path: Path) -> list[Layout]:
    """The YAML files that may describe a label file or folder: one of the same stem, or the nearest ones."""
    folder = path if path.is_dir() else path.parent
    upwards = [folder, *folder.parents]
    # Above the labels/ folder, or above train/labels/, lies the data set's own folder.
    reach = next((index + 3 for index, above in enumerate(upwards) if above.name == "labels"), 1)
    for above in upwards[:reach]:
        files = [
            above / name for name in visible_files(above, subfolders=False) if name.lower().endswith(YAML)
        ]
        layouts = []
        for file in [file for file in files if file.stem == path.stem] or sorted(files):
            with suppress(PoseError):  # Some other program's settings.
                layouts.append(read_layout(file))
        if layouts:
            return layouts
    return []


def label_files(folder: Path) -> list[Path]:
    """The text files in `labels` folders if there are such, or else all but the lists and read-me files."""
    names = sorted((name for name in visible_files(folder) if name.lower().endswith(".txt")), key=natural_key)
    kept = [name for name in names if "labels" in name.split("/")[:-1]]
    return [file for name in kept or names if not _is_list_or_readme(file := folder / name)]


def _is_list_or_readme(file: Path) -> bool:
    """By its name, unless it begins as labels do: a photo may be `license_plate.jpg`."""
    return bool(_NOT_LABELS.fullmatch(file.name)) and not re.match(POSE_LINE, read_bytes(file))


def _label_folder(photos: Path) -> Path:
    """The folder with its last `images` as `labels`, or else itself: labels may lie beside their photos."""
    images = next((above for above in (photos, *photos.parents) if above.name == "images"), None)
    if images and is_folder(labels := images.parent / "labels"):
        return labels / photos.relative_to(images)
    return photos


def photo_folder(folder: Path) -> Path:
    """A folder of label files with its last `labels` as `images`."""
    labels = next((above for above in (folder, *folder.parents) if above.name == "labels"), None)
    return labels.parent / "images" / folder.relative_to(labels) if labels else folder


def _neutral_parts(name: str) -> tuple[str, ...]:
    """The same for a photo's path and its label file's."""
    return tuple(part for part in re.split(r"[/\\]", name) if part not in ("", ".", "..", "images", "labels"))


def _is_scalar(value: Any) -> bool:
    return isinstance(value, str | int)
