"""What the readers share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...errors import PoseError
from ...running.progress import Progress
from ..joint_names import name_key
from ..pose import Box, Points, Pose, as_box
from ..skeleton import Skeleton, numbered_joints
from .locating import Locator

MAX_COORDINATE = 1e6
MAX_PEOPLE = 2_000_000
MAX_POINTS = 50_000_000
"""People times joints: a small file with many sparse people must not fill the memory."""


class Source(Locator):
    """The file or folder being read, and the search for its photos."""

    def __init__(self, path: Path, photos: Path | None, progress: Progress) -> None:
        super().__init__(photos)
        self.path, self.progress = path, progress
        self.folder = path if path.is_dir() else path.parent


@contextmanager
def blaming(path: Path, place: str = "") -> Iterator[None]:
    """Give a reader's complaint, or its stumble over an unexpected shape, the file and the place."""
    where = f"{path}, {place}" if place else str(path)
    try:
        yield
    except KeyError as error:
        raise PoseError(f"{where}: {error.args[0]!r:.80} is missing") from error
    except (ValueError, OverflowError) as error:
        raise PoseError(f"{where}: {' '.join(str(error).split()):.300}") from error
    except (TypeError, AttributeError, IndexError, RecursionError) as error:
        raise PoseError(f"{where}: not laid out as the format requires ({error})") from error


def check_count(people: int, joints: int) -> None:
    if people > MAX_PEOPLE or people * joints > MAX_POINTS:
        raise ValueError(f"more than the limit of {MAX_PEOPLE:,} people or {MAX_POINTS:,} joints")


def number(text: Any) -> float:
    try:
        return float(text)
    except (ValueError, TypeError):
        raise ValueError(f"{text!r:.40} is not a number") from None


def checked_points(values: ArrayLike, labelled: ArrayLike = True) -> Points:
    """(..., 2) coordinates, with NaN in both places where a joint is unlabelled."""
    points = np.array(values, float)
    points[~(np.asarray(labelled) & ~np.isnan(points).any(-1))] = np.nan
    if (far := np.abs(points) > MAX_COORDINATE).any():
        raise ValueError(f"the coordinate {points[far][0]:g} is beyond any photo")
    return points


def checked_confidences(values: ArrayLike) -> NDArray[np.float64]:
    """Within 0..1, which the heights of some models' peaks are not. NaN is 0."""
    return np.nan_to_num(np.array(values, float)).clip(0, 1)


def checked_box(values: Iterable[Any]) -> Box | None:
    """None for the zeros that tools write for no box."""
    numbers = [number(value) for value in values]
    if len(numbers) != 4 or not all(abs(value) <= MAX_COORDINATE for value in numbers):
        raise ValueError(f"a box is four numbers within the photo, not {numbers}")
    return as_box(numbers) if min(numbers[2:]) > 0 else None


def box_between(corners: ArrayLike) -> Box | None:
    points = np.array(corners, float).reshape(-1, 2)
    return checked_box([*points.min(0), *np.ptp(points, axis=0)])


def stated_size(width: Any, height: Any) -> tuple[int, int] | None:
    size = int(number(width or 0)), int(number(height or 0))
    return size if min(size) > 0 and max(size) <= MAX_COORDINATE else None


@dataclass
class NamedJoints:
    """One person in a format that names each point, before the file's skeleton is known."""

    joints: dict[str, tuple[float, float, bool]] = field(default_factory=dict)
    """x, y and occluded, by `name_key`. NaN is outside."""
    box: Box | None = None
    sides_assumed: bool = False

    def add(self, name: str, x: Any, y: Any, occluded: bool = False) -> None:
        if name_key(name) in self.joints:
            raise ValueError(f"one person has two points named {name!r}")
        x, y = number(x), number(y)
        if abs(x) > MAX_COORDINATE or abs(y) > MAX_COORDINATE:
            checked_points([x, y])
        self.joints[name_key(name)] = (x, y, occluded)

    def pose(self, skeleton: Skeleton) -> Pose:
        rows, stated = np.full((len(skeleton), 3), np.nan), np.zeros(len(skeleton), bool)
        for name, row in self.joints.items():
            rows[joint := skeleton.find(name)] = row
            stated[joint] = True
        points = checked_points(rows[:, :2])
        unlabelled = np.isnan(points[:, 0])
        occluded, outside = (rows[:, 2] == 1) & ~unlabelled, stated & unlabelled
        return Pose(points, self.sides_assumed, occluded=occluded, outside=outside, box=self.box)


def distinct_joints(names: Iterable[str]) -> list[str]:
    """The first spelling of each joint."""
    spellings: dict[str, str] = {}
    for name in names:
        spellings.setdefault(name_key(name), name)
    return list(spellings.values())


def unnamed_note(joints: int) -> str:
    guess = "taken to be COCO's" if numbered_joints(joints)[0] == "nose" else "numbered"
    return f"The file does not name its {joints} joints, so they are {guess}."
