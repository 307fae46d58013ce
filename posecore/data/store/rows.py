"""A photo's labels as the store keeps them: what filters need in columns, the poses as JSON."""

import json
from base64 import b64decode, b64encode
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..labels import LabelledPhoto, Status
from ..mask import Mask
from ..pose import Pose, as_box


class Row(NamedTuple):
    status: str
    split: str | None
    sides_assumed: bool
    nobody: bool
    poses: str
    synthetic_from: str | None = None


EMPTY = Row(Status.UNLABELLED.value, None, False, False, "[]")
_FIELDS = tuple(field.name for field in fields(Pose) if field.name != "points")
_DTYPES = {"confidences": float, "occluded": bool, "outside": bool, "origins": np.uint8, "depths": np.int8}
_READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("sides_assumed", "suggested", "crowd"), bool),
    **dict.fromkeys(("score", "area"), float),
    "box": as_box,
    "mask": lambda text: Mask(b64decode(text, validate=True)),
}
_FARTHEST = 1e15
"""Past whatever an import, scaled to its photo, can have stored."""
_decode = json.JSONDecoder(parse_constant=lambda _: None).decode


def to_row(photo: LabelledPhoto) -> Row:
    poses = json.dumps([_to_json(pose) for pose in photo.poses], separators=(",", ":"), default=float)
    return Row(
        photo.status.value, photo.split, photo.sides_assumed, bool(photo.nobody), poses, photo.synthetic_from
    )


def from_row(row: Row, path: Path) -> LabelledPhoto:
    poses = [_from_json(pose) for pose in _decode(row.poses)]
    skipped = row.status == Status.SKIPPED
    return LabelledPhoto(path, poses, row.split, bool(row.nobody), skipped, synthetic_from=row.synthetic_from)


def _to_json(pose: Pose) -> dict[str, Any]:
    data: dict[str, Any] = {"points": [(None, None) if x != x else (x, y) for x, y in pose.points.tolist()]}
    for name in _FIELDS:
        value = getattr(pose, name)
        if isinstance(value, np.ndarray):
            if name == "confidences" or np.count_nonzero(value):
                data[name] = value.tolist()
        elif isinstance(value, Mask):
            data[name] = b64encode(value.png).decode()
        elif value is not None and value is not False:
            data[name] = value.item() if isinstance(value, np.generic) else value
    return data


def _from_json(data: dict[str, Any]) -> Pose:
    """A store may come with anyone's folder, so each value is made what the rest expects of it."""
    points = np.array(data.pop("points"), float).reshape(-1, 2)
    points[np.isnan(points[:, 1]), 0] = np.nan
    for name, value in data.items():
        if name in _DTYPES:
            data[name] = np.array(value, _DTYPES[name]).reshape(len(points))
        elif value is not None:
            data[name] = _READERS[name](value)
    if (np.abs(points) > _FARTHEST).any() or not all(abs(side) < _FARTHEST for side in data.get("box") or ()):
        raise ValueError("a coordinate is beyond any photo")
    return Pose(points, **data)
