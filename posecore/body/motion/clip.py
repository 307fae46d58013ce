"""A clip, whatever file it came from: a tree of bones, and their angles in each frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np

from ...data.files import read_text
from ..rig import Floats, rotation, turned

MAX_BYTES = 64 << 20
"""About ten minutes at 120 frames a second."""
MAX_BONES = 1000
MAX_DEPTH = 64
MAX_NUMBER = 1e9
MAX_POSES = 10_000
"""A longer clip is thinned evenly."""
Line = tuple[int, str]
"""Its number and its text."""
Frame = TypeVar("Frame")


@dataclass
class Bone:
    name: str
    parent: "Bone | None" = None
    offset: Floats = field(default_factory=lambda: np.zeros(3))
    """Where it starts, from where its parent starts, with all angles zero."""
    turns: list[tuple[int, int]] = field(default_factory=list)
    """The axis and the clip's column of each rotation, the one applied first coming first."""
    shifts: list[tuple[int, int]] = field(default_factory=list)
    """The axis and the column of each value that replaces a part of `offset`."""
    axes: Floats = field(default_factory=lambda: np.eye(3))
    """The axes about which it turns."""

    def lineage(self) -> list["Bone"]:
        """The bones from the root to this one."""
        line = [self]
        while parent := line[-1].parent:
            line.append(parent)
            if len(line) > MAX_DEPTH:
                raise ValueError(f"the bones form a loop, or a chain past the limit of {MAX_DEPTH}")
        return line[::-1]


@dataclass
class Clip:
    bones: list[Bone]
    values: Floats
    """(frames, columns)."""
    radians_per_unit: float = math.pi / 180

    def track(self, bone: Bone) -> Floats:
        """Where the bone starts in each frame."""
        frames = len(self.values)
        turn, place = np.tile(np.eye(3), (frames, 1, 1)), np.zeros((frames, 3))
        for link in bone.lineage():
            offset = np.tile(link.offset, (frames, 1))
            for axis, column in link.shifts:
                offset[:, axis] = self.values[:, column]
            place += turned(turn, offset)
            angles = [(axis, self.values[:, column] * self.radians_per_unit) for axis, column in link.turns]
            turn = turn @ link.axes @ euler(angles) @ link.axes.T
        return place


def euler(angles: Sequence[tuple[int, Floats]]) -> Floats:
    """Turns about fixed axes, one after the other."""
    result = np.eye(3)
    for axis, angle in angles:
        result = rotation(np.multiply.outer(angle, np.eye(3)[axis])) @ result
    return result


def content_lines(path: Path) -> list[Line]:
    """The lines that are neither empty nor comments. Neither format tells capitals from small letters."""
    lines = enumerate(read_text(path, MAX_BYTES).lower().splitlines(), 1)
    return [(number, text) for number, line in lines if (text := line.partition("#")[0].strip())]


def thinned(frames: Sequence[Frame]) -> Sequence[Frame]:
    if not frames:
        raise ValueError("it has no frames")
    return frames[:: math.ceil(len(frames) / MAX_POSES)]


def numbers(words: Sequence[str], count: int) -> list[float]:
    if len(words) != count:
        raise ValueError(f"expected {count} numbers, found {len(words)}")
    try:
        values = [float(word.replace(",", ".")) for word in words]
    except ValueError:
        raise ValueError(f"expected numbers, found {' '.join(words)!r:.60}") from None
    if not all(abs(value) < MAX_NUMBER for value in values):
        raise ValueError("a number is missing (NaN) or too large")
    return values


def axis_named(letter: str) -> int:
    if letter not in ("x", "y", "z"):
        raise ValueError(f"{letter!r:.20} is not an axis")
    return "xyz".index(letter)


def check_bone_count(count: int) -> None:
    if count > MAX_BONES:
        raise ValueError(f"more bones than the limit of {MAX_BONES:,}")
