"""Biovision's BVH: a skeleton and its motion in one file."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...data.formats.reading import blaming
from ...errors import PoseError
from .clip import Bone, Clip, Line, axis_named, check_bone_count, content_lines, numbers, thinned


def read_bvh(path: Path) -> Clip:
    lines = content_lines(path)
    start = next((index for index, (_, text) in enumerate(lines) if text == "hierarchy"), None)
    if start is None:
        raise PoseError(f"{path}: not BVH motion capture: it has no HIERARCHY")
    end = next((index for index, (_, text) in enumerate(lines) if text == "motion"), None)
    if end is None:
        raise PoseError(f"{path}: it has no MOTION; the file may be cut short")
    hierarchy = _Hierarchy()
    for number, text in _statements(lines[start + 1 : end]):
        with blaming(path, f"line {number}"):
            hierarchy.read(*text.split())
    with blaming(path):
        if hierarchy.open:
            raise ValueError(f"the {{ of {hierarchy.open[-1].name!r:.60} is never closed")
        frames = thinned(_frames(lines[end + 1 :]))
    rows = []
    for number, text in frames:
        with blaming(path, f"line {number}"):
            rows.append(np.array(numbers(text.split(), hierarchy.columns)))
    return Clip(hierarchy.bones, np.array(rows))


def _statements(lines: list[Line]) -> Iterator[Line]:
    """A brace may share its line."""
    for number, text in lines:
        yield from ((number, part) for part in re.split(r"([{}])", text) if part.strip())


def _frames(lines: list[Line]) -> list[Line]:
    stated = re.fullmatch(r"frames\s*:?\s*(\d{1,12})", lines[0][1]) if lines else None
    if stated is None:
        raise ValueError('MOTION is not followed by "Frames:" and their number')
    frames = [line for line in lines[1:] if not line[1].startswith("frame")]
    if len(frames) < int(stated[1]) - 1:  # Some tools count one too many.
        raise ValueError(f"it states {stated[1]} frames and has {len(frames)}; the file may be cut short")
    return frames


class _Hierarchy:
    def __init__(self) -> None:
        self.bones: list[Bone] = []
        self.open: list[Bone] = []
        self.columns = 0

    def read(self, keyword: str, *words: str) -> None:
        if keyword in ("root", "joint", "end"):
            if keyword == "root" and self.bones:
                raise ValueError("a second ROOT: a clip holds one person")
            self.open.append(Bone(" ".join(words), self.open[-1] if self.open else None))
            self.bones.append(self.open[-1])
            check_bone_count(len(self.bones))
        elif not self.open:
            raise ValueError(f"{keyword!r:.40} lies outside any joint")
        elif keyword == "}":
            self.open.pop()
        elif keyword == "offset":
            self.open[-1].offset = np.array(numbers(words, 3))
        elif keyword == "channels":
            self._read_channels(self.open[-1], words)
        elif keyword != "{":
            raise ValueError(f"{keyword!r:.40} is not a word of BVH")

    def _read_channels(self, bone: Bone, words: tuple[str, ...]) -> None:
        names = words[1:]
        if bone.turns or bone.shifts or numbers(words[:1], 1) != [len(names)] or len(names) > 9:
            raise ValueError("a joint has one CHANNELS, with their number and at most 9 names")
        for column, name in enumerate(names, self.columns):
            if name[1:] == "rotation":
                bone.turns.insert(0, (axis_named(name[0]), column))  # BVH lists the outermost first.
            elif name[1:] == "position":
                bone.shifts.append((axis_named(name[0]), column))
            elif name[1:] != "scale":
                raise ValueError(f"{name!r:.40} is not a channel")
        self.columns += len(names)
