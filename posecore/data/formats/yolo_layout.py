"""Where a YOLO data set keeps its labels, photos and splits, as its YAML file and its folders tell."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from ...errors import PoseError
from ..files import read_lines, read_text
from ..labels import SPLITS, split_named
from ..photos import natural_key, visible_files

YAML = (".yaml", ".yml")
MAX_YAML_BYTES = 16 << 20
MAX_ALIASES = 16
FOLDERS = dict(zip(SPLITS, ("train", "val", "test"), strict=True))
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

    @property
    def joint_names(self) -> list[str] | None:
        names = self.settings.get("kpt_names")
        if isinstance(names, dict):  # By class.
            names = next(iter(names.values()), None)
        if names and not (len(names) == self.settings["kpt_shape"][0] and all(map(_is_scalar, names))):
            raise ValueError("kpt_names does not have a name for each joint of kpt_shape")
        return [str(name) for name in names] if names else None

    def key(self, file: Path) -> str:
        return file.relative_to(self.root).as_posix() if file.is_relative_to(self.root) else file.name

    def split_of(self, file: Path) -> str | None:
        """By the YAML's entries, where a photo in two splits counts as training; or else by folder name."""
        parts = _neutral_parts(self.key(file.with_suffix("")))
        listed = (self._entries.get(parts[:length]) for length in range(len(parts), 0, -1))
        named = (split_named(folder) for folder in parts[:-1])
        return next(filter(None, listed), None) or next(filter(None, named), None)

    @cached_property
    def _entries(self) -> dict[tuple[str, ...], str]:
        entries: dict[tuple[str, ...], str] = {}
        for split, key in FOLDERS.items():
            value = self.settings.get(key)
            for entry in filter(_is_scalar, value if isinstance(value, list) else [value]):
                names = [str(entry)]
                if names[0].endswith(".txt") and (file := self.root / names[0]).is_file():
                    names = [line.rpartition(".")[0] for _, line in read_lines(file)]
                for name in names:
                    entries.setdefault(_neutral_parts(name.removeprefix(f"{self.root}/")), split)
        return entries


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
    kept = [name for name in names if "labels" in name.split("/")[:-1] and not name.endswith("/classes.txt")]
    return [folder / name for name in kept or names if kept or not _NOT_LABELS.fullmatch(name)]


def photo_folder(folder: Path) -> Path:
    """A folder of label files with its last `labels` as `images`."""
    labels = next((above for above in (folder, *folder.parents) if above.name == "labels"), None)
    return labels.parent / "images" / folder.relative_to(labels) if labels else folder


def _neutral_parts(name: str) -> tuple[str, ...]:
    """The same for a photo's path and its label file's."""
    return tuple(part for part in re.split(r"[/\\]", name) if part not in ("", ".", "..", "images", "labels"))


def _is_scalar(value: Any) -> bool:
    return isinstance(value, str | int)
