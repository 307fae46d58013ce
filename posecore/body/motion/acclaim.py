"""Acclaim's pair of files: a skeleton in ASF, and its motion in AMC."""

import math
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ...data.formats.reading import blaming
from ...data.photos import visible_files
from ...errors import PoseError
from ..rig import Floats
from .clip import Bone, Clip, Line, axis_named, check_bone_count, content_lines, euler, numbers, thinned

_CHANNELS = ("tx", "ty", "tz", "rx", "ry", "rz", "l")
_DEGREE = math.pi / 180


@dataclass
class _Entry:
    """What an ASF says of one bone."""

    name: str = ""
    direction: Floats = field(default_factory=lambda: np.zeros(3))
    length: float = 0.0
    axis: list[float] = field(default_factory=lambda: [0.0] * 3)
    order: str = "xyz"
    channels: tuple[str, ...] = ()

    def read(self, keyword: str, *words: str) -> None:
        if keyword == "name":
            self.name = " ".join(words)
        elif keyword == "direction":
            self.direction = np.array(numbers(words, 3))
        elif keyword == "length":
            [self.length] = numbers(words, 1)
        elif keyword == "orientation":
            self.axis = numbers(words, 3)
        elif keyword == "axis":
            if not words or sorted(words[-1]) != ["x", "y", "z"]:
                raise ValueError("an axis ends with an order, such as XYZ")
            self.order, self.axis = words[-1], numbers(words[:-1], 3) if words[:-1] else self.axis
        elif keyword in ("dof", "order"):
            if len(set(words).intersection(_CHANNELS)) != len(words):
                raise ValueError(f"channels are some of {' '.join(_CHANNELS)}, each once")
            self.channels = words


class _Skeleton:
    def __init__(self, path: Path) -> None:
        self.radians_per_unit = _DEGREE
        self._listed = [_Entry("root")]
        self._links: list[tuple[str, str]] = []
        section = ""
        for number, text in content_lines(path):
            with blaming(path, f"line {number}"):
                if text.startswith(":"):
                    section = text.split()[0]
                else:
                    self._read(section, *text.split())
        with blaming(path):
            self.entries = {entry.name: entry for entry in self._listed}
            self.bones = self._linked_bones()

    def _read(self, section: str, keyword: str, *words: str) -> None:
        if section == ":units" and keyword == "angle":
            self.radians_per_unit = 1.0 if "".join(words).startswith("rad") else _DEGREE
        elif section == ":root":
            self._listed[0].read(keyword, *words)
        elif section == ":bonedata" and keyword == "begin":
            self._listed.append(_Entry())
            check_bone_count(len(self._listed))
        elif section == ":bonedata":
            self._listed[-1].read(keyword, *words)
        elif section == ":hierarchy":
            self._links += [(keyword, child) for child in words]

    def _linked_bones(self) -> dict[str, Bone]:
        if not self._links:
            raise ValueError("not an ASF skeleton, or cut short: it has no :hierarchy")
        if len(self.entries) != len(self._listed):
            raise ValueError("two bones have the same name")
        bones = {name: Bone(name, axes=self._axes(entry)) for name, entry in self.entries.items()}
        for parent, child in self._links:
            bones[child].parent = bones[parent]
            bones[child].offset = self.entries[parent].direction * self.entries[parent].length
        for bone in bones.values():
            if bone.lineage()[0].name != "root":
                raise ValueError(f"the :hierarchy does not join {bone.name!r:.60} to the root")
        return bones

    def _axes(self, entry: _Entry) -> Floats:
        angles = np.multiply(entry.axis, self.radians_per_unit)
        return euler([(axis, angles[axis]) for axis in map(axis_named, entry.order)])


def read_amc(path: Path) -> Clip:
    asf = _skeleton_file(path)
    skeleton, lines = _Skeleton(asf), content_lines(path)
    units = {":radians": 1.0, ":degrees": _DEGREE}
    unit = next((units[text] for _, text in lines if text in units), skeleton.radians_per_unit)
    with blaming(path):
        frames = thinned(_frames(lines))
    rows: list[Floats] = []
    names: set[str] = set()
    for (start, _), *frame in frames:
        values = {}
        for number, text in frame:
            with blaming(path, f"line {number}"):
                name, *words = text.split()
                if name not in skeleton.entries:
                    raise ValueError(f"{asf.name} has no bone {name!r:.60}")
                if name in values:
                    raise ValueError(f"a frame has {name!r:.60} twice")
                values[name] = numbers(words, len(skeleton.entries[name].channels))
        names = names or set(values)
        if not values or values.keys() != names:
            raise PoseError(f"{path}, line {start}: this frame lacks bones; the file may be cut short")
        rows.append(np.array([value for name in sorted(names) for value in values[name]]))
    channels = [(name, channel) for name in sorted(names) for channel in skeleton.entries[name].channels]
    for column, (name, channel) in enumerate(channels):
        if channel[0] == "r":
            skeleton.bones[name].turns.append((axis_named(channel[1]), column))
        elif channel[0] == "t" and name == "root":
            skeleton.bones[name].shifts.append((axis_named(channel[1]), column))
    return Clip(list(skeleton.bones.values()), np.array(rows), unit)


def _frames(lines: list[Line]) -> list[list[Line]]:
    """Each frame's lines, its number first."""
    frames: list[list[Line]] = []
    for line in lines:
        if line[1].isdecimal():
            frames.append([])
        if frames:
            frames[-1].append(line)
    return frames


def _skeleton_file(clip: Path) -> Path:
    """`walk.asf` for walk.amc, `02.asf` for 02_01.amc, or else the folder's only one."""
    files = visible_files(clip.parent, subfolders=False)
    found = {name[:-4].lower(): clip.parent / name for name in files if name.lower().endswith(".asf")}
    names = (clip.stem, clip.stem.rpartition("_")[0], *(found if len(found) == 1 else ()))
    if path := next((found[name.lower()] for name in names if name.lower() in found), None):
        return path
    raise PoseError(f"{clip}: needs its skeleton beside it, named {names[1] or names[0]}.asf")
