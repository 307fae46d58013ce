"""FashionPose's index: a person a line, as `path bx by bw bh cluster n x0 y0 ...`."""

import re

import numpy as np

from ..files import read_lines, write_atomically
from ..labels import LabelledPhoto, LabelSet
from ..photos import PHOTO_SUFFIXES
from ..pose import Pose, bounding_box
from ..sides import Facing, facing
from ..skeleton import infer_skeleton, load_skeleton, numbered_joints
from .reading import Source, blaming, check_count, checked_box, checked_points, unnamed_note
from .writing import Export, path_in_text, size_of

HEADER = 6
"""The box, the cluster and the number of joints."""
_NUMBER = re.compile(r"[-+]?\d+(\.\d*)?")


def read(source: Source) -> LabelSet:
    names: list[str] = []
    poses: list[Pose] = []
    notes = []
    for line_number, line in read_lines(source.path):
        with blaming(source.path, f"line {line_number}"):
            name, numbers = _split(line)
            if not poses and len(numbers) < HEADER and not any(s in line.lower() for s in PHOTO_SUFFIXES):
                notes = ["The lines above the first photo are taken to be a title."]
                continue
            if len(numbers) < HEADER or len(numbers) != HEADER + 2 * numbers[HEADER - 1] or not name:
                found = f"{len(numbers)} numbers after {name[-30:]!r}"
                raise ValueError(f"expected a path, a box, a cluster, n and n points; found {found}")
            values = np.reshape(numbers[HEADER:], (-1, 2))
            if poses and len(values) != len(poses[0].points):
                raise ValueError(f"{len(values)} joints, where earlier lines have {len(poses[0].points)}")
            names.append(name)
            poses.append(
                Pose(checked_points(values, (values >= 0).all(1)), True, box=checked_box(numbers[:4]))
            )
            check_count(len(poses), len(values))

    skeleton = load_skeleton("fashionpose")
    if notes and not poses:
        raise ValueError("no line is a FashionPose or YOLO label")
    if poses and (joints := len(poses[0].points)) != len(skeleton):
        skeleton = infer_skeleton(numbered_joints(joints))
        notes.append(unnamed_note(joints))
    facings = [facing(pose.points, skeleton) for pose in poses]
    on_left, on_right = facings.count(Facing.BACK), facings.count(Facing.FRONT)
    if on_left >= on_right:
        poses = [pose.take(np.array(skeleton.mirror)) for pose in poses]
    if poses and skeleton.torso:
        side, count = ("left", on_left) if on_left >= on_right else ("right", on_right)
        notes.append(
            f"The file's left shoulder is on the viewer's {side} for {count:,} of {len(poses):,} people, "
            f"so its left is taken to be the viewer's {side}, and everybody to face the camera."
        )
    paths = source.locate(names, source.folder)
    return LabelSet(
        skeleton, [LabelledPhoto(path, [pose]) for path, pose in zip(paths, poses, strict=True)], notes
    )


def write(export: Export) -> None:
    """The poses arrive facing the camera, with their left on the viewer's right."""
    skeleton, lines, negative, rounded = export.skeleton, [], 0, False
    for photo in export.each_photo():
        for pose in photo.poses:
            exact = pose.points[list(skeleton.mirror)]
            points = exact.round()
            rounded |= bool((np.abs(points - exact) > 0).any())
            negative += int((points < 0).any(1).sum())
            points[~(points >= 0).all(1)] = -1
            box = bounding_box(pose, skeleton, None if pose.box else size_of(photo))
            numbers = (*map(round, box), 0, len(skeleton), *points.astype(int).ravel().tolist())
            lines.append(f"{path_in_text(export.path_to(photo.path))} {' '.join(map(str, numbers))}\n")
    write_atomically(export.target, "".join(lines))
    if rounded:
        export.notes.append("FashionPose holds whole pixels, so coordinates are rounded.")
    export.note(negative, "joint", "FashionPose cannot hold {} left of or above the photo.")
    export.note(sum(not photo.poses for photo in export.photos), "photo", "Left out {} without people.")


def _split(line: str) -> tuple[str, list[float]]:
    """The path, which may hold spaces, and the numbers after it."""
    pieces = re.split(r"([\s,;]+)", line)
    numbers: list[float] = []
    while pieces and (_NUMBER.fullmatch(word := pieces[-1]) or word in ("", "-bs", "-w")):
        if word in ("-bs", "-w"):
            numbers.clear()
        elif word:
            numbers.append(float(word))
        del pieces[-2:]
    return "".join(pieces).strip('"'), numbers[::-1]
