"""YOLO pose: a text file a photo in fractions of its size, and a YAML file for the data set."""

import math
from collections import Counter
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import yaml
from numpy.typing import NDArray

from ...errors import PoseError
from ..files import read_lines, shared_depth
from ..labels import LabelledPhoto, LabelSet
from ..photos import photo_size
from ..pose import Pose, bounding_box, match_pose
from ..skeleton import Skeleton, infer_skeleton, numbered_joints, unlinked_skeleton
from .coco import OCCLUDED, VISIBLE
from .reading import (
    Source,
    blaming,
    check_count,
    checked_box,
    checked_confidences,
    checked_points,
    number,
    stated_size,
    unnamed_note,
)
from .writing import Export, copy_names, size_of
from .yolo_layout import FOLDERS, YAML, Layout, label_files, layouts_near, photo_folder, read_layout

HEADER = 5
"""The class and the box."""
MAX_FRACTION = 3
"""A joint may lie outside its photo, but not this far."""
_ROWS_TRIED = 100
_BOX_REACH = 0.55
"""Of a box's size, from its centre."""
Row = NDArray[np.float64]
Lines = list[tuple[int, Row]]


def read(source: Source) -> LabelSet:
    path = source.path
    if path.suffix.lower() in YAML and path.is_file():
        layouts = [read_layout(path)]
        twin = path.with_suffix(".txt")
        files = [twin] if twin.is_file() else layouts[0].files()
    else:
        layouts = layouts_near(path)
        if len(layouts) == 1 and layouts[0].root == path:
            files = layouts[0].files()
        else:
            files = label_files(path) if path.is_dir() else [path]
    lines = {}
    for done, file in enumerate(files):
        source.progress("Reading labels", done, len(files))
        lines[file] = _read_numbers(file)
    rows = [row for numbered in lines.values() for _, row in numbered]
    if len(layouts) > 1 and rows:
        layouts = [it for it in layouts if it.shape and _spare(rows[0], it.shape) in (0, 1)]
    layout = layouts[0] if layouts else Layout(source.folder)
    joints, dimensions = layout.shape or _guess_shape(rows)
    check_count(len(rows), joints)
    classes = Counter(row[0] for row in rows)
    named = layout.joint_names(max(classes, key=classes.__getitem__, default=None))
    names, notes = (named, []) if named else _unnamed_joints(joints, layout.twins)
    own = unlinked_skeleton(names)
    skeleton = infer_skeleton(own.joints)
    if len(classes) > 1:
        notes.append("There are several classes; all are read as people.")
    # An estimate's line may end with its score, and has confidences in place of the flags.
    is_scored = bool(rows) and all(_spare(row, (joints, dimensions)) == 1 for row in rows)
    is_estimated = is_scored or (dimensions == 3 and any(_has_confidences(row, joints) for row in rows))
    if is_estimated:
        notes.append("The lines hold confidences, so those people are estimates.")

    photos = []
    for (file, numbered), found in zip(lines.items(), _locate(files, source), strict=True):
        poses = []
        for line_number, row in numbered:
            with blaming(file, f"line {line_number}"):
                poses.append(match_pose(_read_pose(row, joints, dimensions, is_scored), own, skeleton))
        nobody = not (poses or is_estimated)
        photo = LabelledPhoto(found, poses, layout.split_of(file), nobody, in_fractions=True)
        photos.append(_sized(photo, layout.settings.get("absent_photos", {}).get(layout.key(file))))
    return LabelSet(skeleton, photos, notes)


def write(export: Export) -> None:
    skeleton, absent, outside = export.skeleton, {}, 0
    # An empty file would tell a trainer that the photo shows nobody.
    unlabelled = [photo for photo in export.photos if not (photo.poses or photo.nobody)]
    export.photos = [photo for photo in export.photos if photo.poses or photo.nobody]
    names: dict[Path, PurePosixPath] = {}
    for split, folder in FOLDERS.items():
        photos = [photo for photo in export.photos if (photo.split or "train") == split]
        names |= {path: folder / name for path, name in copy_names(photos).items()}
    for photo in export.each_photo():
        size = (1, 1) if photo.in_fractions else size_of(photo)
        if size is None:
            raise PoseError(
                f"{photo.path}: YOLO needs this photo's size, but it cannot be read; give --photos"
            )
        name = names[photo.path]
        file = export.target / "labels" / name.with_suffix(".txt")
        if not export.copy_photo(photo.path, f"images/{name}") and not photo.in_fractions:
            absent[Layout(export.target).key(file)] = {"name": name.name, "size": list(size)}
        rows = [_row(pose, skeleton, size, 0 if photo.in_fractions else 0.5) for pose in photo.poses]
        outside += sum(int(pose.labelled.sum()) for pose in photo.poses)
        outside -= sum(int(np.count_nonzero(row[6::3])) for row in rows)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(f"0 {' '.join(f'{value:.8g}' for value in row)}\n" for row in rows), "ascii")
    used = {name.parts[0] for name in names.values()}
    settings: dict[str, Any] = {"train": "images/train", "val": "images/train"}
    settings |= {folder: f"images/{folder}" for folder in FOLDERS.values() if folder in used}
    settings |= {"names": {0: "person"}, "kpt_shape": [len(skeleton), 3], "flip_idx": list(skeleton.mirror)}
    settings |= {"kpt_names": {0: list(skeleton.joints)}} | ({"absent_photos": absent} if absent else {})
    text = yaml.safe_dump(settings, sort_keys=False, default_flow_style=None, allow_unicode=True)
    (export.target / "data.yaml").write_text(text, "utf-8")
    if "val" not in used:
        export.notes.append("No photo is tagged validation, so data.yaml validates on the training photos.")
    export.note(outside, "joint", "YOLO pose cannot hold {} outside the photo.")
    export.note(len(unlabelled), "photo", "Left out {} without labels.")


def _row(pose: Pose, skeleton: Skeleton, size: tuple[int, int], slack: float) -> NDArray[np.float64]:
    """Everything in 0..1, because Ultralytics drops a whole photo for one number out of range."""
    box = np.reshape(bounding_box(pose, skeleton, size), (2, 2))
    low, high = (box.cumsum(0) / size).clip(0, 1)
    inside = ((pose.points >= -slack) & (pose.points <= size)).all(1, keepdims=True)
    joints = np.c_[(pose.points / size).clip(0, 1), np.where(pose.occluded, OCCLUDED, VISIBLE)]
    return np.r_[(low + high) / 2, high - low, np.where(inside, joints, 0).ravel()]


def _unnamed_joints(count: int, twins: list[tuple[int, int]]) -> tuple[list[str], list[str]]:
    """Names and a note. Twins get sides for names, since that is how a mirrored photo swaps them."""
    usual = unlinked_skeleton(numbered_joints(count))
    if all(usual.mirror[first] == second for first, second in twins):
        return list(usual.joints), [unnamed_note(count)]
    names = [str(joint + 1) for joint in range(count)]
    for first, second in twins:
        names[first], names[second] = f"left_{first + 1}", f"right_{first + 1}"
    return names, [
        f"The file does not name its {count} joints, so they are numbered, "
        "and the first of each pair in flip_idx is called left."
    ]


def _locate(files: list[Path], source: Source) -> list[Path]:
    """A photo lies beside its label file, or at the same place under `images`."""
    beside = {file: source.beside(file) for file in files}
    folders = {folder: photo_folder(folder).parts for folder in {file.parent for file in files}}
    depth = shared_depth(folders.values())
    names = ["/".join((*folders[file.parent][depth:], file.stem)) for file in files if not beside[file]]
    base = Path(*next(iter(folders.values()), ())[:depth])
    found = iter(source.locate(names, base, stems=True))
    return [beside[file] or next(found) for file in files]


def _read_numbers(file: Path) -> Lines:
    lines = []
    for line_number, line in read_lines(file):
        with blaming(file, f"line {line_number}"):
            lines.append((line_number, np.array([number(word) for word in line.split()])))
    return lines


def _spare(row: Row, shape: tuple[int, int]) -> int:
    """How many numbers follow the joints."""
    return len(row) - HEADER - math.prod(shape)


def _has_confidences(row: Row, joints: int) -> bool:
    thirds = row[HEADER + 2 : HEADER + 3 * joints : 3]
    return bool(((thirds > 0) & (thirds < 1)).any())


def _read_pose(row: Row, joints: int, dimensions: int, is_scored: bool) -> Pose:
    if _spare(row, (joints, dimensions)) != is_scored:
        raise ValueError(f"{len(row)} numbers, where {joints} joints need {HEADER + joints * dimensions}")
    values = row[HEADER : len(row) - is_scored].reshape(joints, dimensions)
    confident = dimensions == 3 and (is_scored or _has_confidences(row, joints))
    is_flagged = dimensions == 3 and not confident
    flags = values[:, 2] if is_flagged else VISIBLE * (values[:, :2].any(1) & (values[:, :2] >= 0).all(1))
    points = checked_points(values[:, :2], flags > 0)
    if (np.abs(np.r_[row[1:HEADER], points.ravel()]) > MAX_FRACTION).any():
        raise ValueError("coordinates must be fractions of the photo's size, from 0 to 1")
    return Pose(
        points,
        score=float(checked_confidences(row[-1])) if is_scored else None,
        confidences=checked_confidences(values[:, 2]) if confident else None,
        occluded=(flags == OCCLUDED) & ~np.isnan(points[:, 0]),
        suggested=is_scored or confident,
        box=checked_box([*(row[1:3] - row[3:5] / 2), *row[3:5]]),
    )


def _guess_shape(rows: list[Row]) -> tuple[int, int]:
    """Triples if every third number is a flag. Otherwise the reading that puts most joints in their box."""
    count = len(rows[0]) - HEADER if rows else 0
    if count < 2:
        raise ValueError("no YOLO labels with keypoints were found")
    if count % 3 == 0 and all(np.isin(row[HEADER + 2 :: 3], (0, OCCLUDED, VISIBLE)).all() for row in rows):
        return count // 3, 3
    table = np.array([row for row in rows[:_ROWS_TRIED] if len(row) == len(rows[0])])

    def share_in_box(shape: tuple[int, int]) -> float:
        points = table[:, HEADER : HEADER + math.prod(shape)].reshape(len(table), *shape)[..., :2]
        with np.errstate(all="ignore"):  # The numbers are not checked yet.
            inside = np.abs(points - table[:, None, 1:3]) <= _BOX_REACH * table[:, None, 3:5]
        return float((inside.all(2) | (points <= 0).all(2)).mean())

    shapes = [(count // size, size) for spare in (0, 1) for size in (2, 3) if count % size == spare]
    best, *others = sorted(shapes, key=share_in_box, reverse=True)
    if others and share_in_box(best) == share_in_box(others[0]):
        either = " or ".join(str(list(shape)) for shape in (best, others[0]))
        raise ValueError(f"the joints can be read in two ways; add a data.yaml with kpt_shape: {either}")
    return best


def _sized(photo: LabelledPhoto, absent: dict[str, Any] | None) -> LabelledPhoto:
    with suppress(PoseError):
        return photo.in_pixels(photo_size(photo.path))
    if absent and (size := stated_size(*absent["size"])):
        photo.path = photo.path.with_name(absent["name"])
        return photo.in_pixels(size)
    return photo
