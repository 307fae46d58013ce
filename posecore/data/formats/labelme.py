"""labelme: a JSON file a photo, in which one person's points share a `group_id`."""

import json
from collections import defaultdict
from pathlib import Path, PureWindowsPath
from typing import Any

from ..files import read_json
from ..joint_names import name_key
from ..labels import LabelledPhoto, LabelSet, counted, split_named
from ..photos import natural_key, visible_files
from ..pose import Pose
from ..skeleton import BUILT_IN, Skeleton, infer_skeleton, load_skeleton
from .reading import NamedJoints, Source, blaming, box_between, check_count, distinct_joints, stated_size
from .writing import Export, copy_names, size_of

VERSION = "5.5.0"
"""The version of labelme whose files these resemble."""


def read(source: Source) -> LabelSet:
    files = [source.path]
    if source.path.is_dir():
        names = [name for name in visible_files(source.path) if name.lower().endswith(".json")]
        files = [source.path / name for name in sorted(names, key=natural_key)]
    photos, people, others = [], [], 0
    declared: dict[str, None] = {}
    used: dict[str, None] = {}
    for done, file in enumerate(files):
        source.progress("Reading labels", done, len(files))
        data = read_json(file)
        if file != source.path and not (isinstance(data, dict) and "shapes" in data):
            continue
        with blaming(file):
            persons, left_out = _read_people(data["shapes"], file, used)
            declared |= dict.fromkeys(data.get("joints", []))
            nobody = bool((data.get("flags") or {}).get("nobody")) and not persons
            size = stated_size(data.get("imageWidth"), data.get("imageHeight"))
            path = _locate(data.get("imagePath"), file, source)
        photos.append(LabelledPhoto(path, split=split_named(data.get("split")), nobody=nobody, size=size))
        people.append(persons)
        others += left_out
    skeleton = _skeleton(list(declared), list(used))
    check_count(sum(map(len, people)), len(skeleton))
    for photo, persons in zip(photos, people, strict=True):
        photo.poses = [person.pose(skeleton) for person in persons]
    return LabelSet(skeleton, photos, [f"Left out {counted(others, 'other shape')}."] if others else [])


def write(export: Export) -> None:
    names = copy_names(export.photos)
    for photo in export.each_photo():
        name = names[photo.path]
        export.copy_photo(photo.path, str(name))
        width, height = size_of(photo) or (None, None)
        data = {
            "version": VERSION,
            "flags": {"nobody": True} if photo.nobody else {},
            "shapes": [
                s for group, pose in enumerate(photo.poses, 1) for s in _shapes(pose, export.skeleton, group)
            ],
            "imagePath": name.name,
            "imageData": None,
            "imageHeight": height,
            "imageWidth": width,
            # labelme keeps keys that it doesn't know.
            "joints": export.skeleton.joints,
            "split": photo.split,
        }
        (export.target / name.with_suffix(".json")).write_text(json.dumps(data, default=float), "ascii")


def _locate(stated: str | None, file: Path, source: Source) -> Path:
    """labelme itself pairs a photo with the JSON of its stem, so that holds when both were renamed."""
    if PureWindowsPath(stated or "").stem != file.stem and (twin := source.beside(file)):
        return twin
    return source.locate([stated or f"{file.stem}.jpg"], file.parent, (file.parent.parent / "images",))[0]


def _read_people(
    shapes: list[dict[str, Any]], file: Path, used: dict[str, None]
) -> tuple[list[NamedJoints], int]:
    """The people, and the number of shapes that belong to none. Adds the joints' names to `used`."""
    people: dict[str, NamedJoints] = defaultdict(NamedJoints)
    ungrouped_boxes, others = [], 0
    for index, shape in enumerate(shapes):
        with blaming(file, f"shape {index + 1}"):
            kind, group, flags = shape.get("shape_type"), shape.get("group_id"), shape.get("flags") or {}
            kind = kind and kind.strip().lower()
            if not isinstance(label := shape["label"], str):
                raise ValueError("its label is not text")
            if kind == "point" or (kind is None and len(shape["points"]) == 1):
                person = people[str(group)]
                if group is None and name_key(label) in person.joints:
                    raise ValueError(f"two points are named {label!r}; give each person's points a group_id")
                ((x, y),) = shape["points"]
                person.add(label, x, y, bool(flags.get("occluded")))
                person.sides_assumed |= shape.get("sides_assumed") is True
                used[label] = None
            elif kind != "rectangle" or label.lower() != "person":
                others += 1
            elif group is None:
                ungrouped_boxes.append(box_between(shape["points"]))
            else:
                people[str(group)].box = box_between(shape["points"])
    if len(ungrouped_boxes) == 1 and str(None) in people:
        people[str(None)].box = ungrouped_boxes.pop()
    return list(people.values()), others + len(ungrouped_boxes)


def _skeleton(declared: list[str], used: list[str]) -> Skeleton:
    """labelme lists only the joints that were clicked, so a built-in skeleton that has them all is taken."""
    if not (declared or used):
        raise ValueError("no shape is a point, so there are no joints")
    for skeleton in map(load_skeleton, BUILT_IN if not declared else ()):
        if all(skeleton.find(name) is not None for name in used):
            return skeleton
    return infer_skeleton(distinct_joints([*declared, *used]))


def _shapes(pose: Pose, skeleton: Skeleton, group: int) -> list[dict[str, Any]]:
    def shape(label: str, kind: str, points: list[list[float]], flags: dict[str, bool]) -> dict[str, Any]:
        common = {"label": label, "points": points, "group_id": group, "description": "", "shape_type": kind}
        return common | {"flags": flags} | ({"sides_assumed": True} if pose.sides_assumed else {})

    joints = zip(skeleton.joints, pose.points.tolist(), pose.labelled, pose.occluded.tolist(), strict=True)
    shapes = [
        shape(name, "point", [xy], {"occluded": hidden}) for name, xy, labelled, hidden in joints if labelled
    ]
    if pose.box:
        left, top, width, height = pose.box
        shapes.append(shape("person", "rectangle", [[left, top], [left + width, top + height]], {}))
    return shapes
