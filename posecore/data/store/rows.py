"""A photo's labels as the store keeps them: what filters need in columns, the poses as JSON."""

import json
from base64 import b64decode, b64encode
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..labels import LabelledPhoto, Status
from ..mask import Mask
from ..pose import Pose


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


def to_row(photo: LabelledPhoto) -> Row:
    poses = json.dumps([_to_json(pose) for pose in photo.poses], separators=(",", ":"), default=float)
    return Row(
        photo.status.value, photo.split, photo.sides_assumed, bool(photo.nobody), poses, photo.synthetic_from
    )


def from_row(row: Row, path: Path) -> LabelledPhoto:
    poses = [_from_json(pose) for pose in json.loads(row.poses)]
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
    for name, dtype in _DTYPES.items():
        if name in data:
            data[name] = np.array(data[name], dtype)
    if "mask" in data:
        data["mask"] = Mask(b64decode(data["mask"], validate=True))
    if "box" in data:
        data["box"] = tuple(data["box"])
    return Pose(np.array(data.pop("points"), float).reshape(-1, 2), **data)
