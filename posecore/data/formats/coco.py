"""COCO keypoints."""

import json
import math
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import PoseError
from ..files import read_json, write_atomically
from ..labels import LabelledPhoto, LabelSet, counted, split_named
from ..pose import Pose, bounding_box, match_pose
from ..skeleton import Skeleton, infer_skeleton, load_skeleton, numbered_joints, unlinked_skeleton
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
from .writing import Export, size_of

SIGNATURE = rb'\A\{"info": \{"description": "Written by Pose Studio"'
OCCLUDED, VISIBLE = 1, 2
AREA_OF_BOX = 0.53
"""The usual stand-in for the area of a person's outline."""
_TAIL_BYTES = 1 << 16
_SIGNS_OF_NO_LABELS = re.compile(rb'"(score|keypoint_scores|suggested)"|"annotations"\s*:\s*\[\s*\]')


def read(source: Source) -> LabelSet:
    data = read_json(source.path)
    if not isinstance(data, dict) or "images" not in data:
        raise ValueError('not COCO keypoints: it has no "images" to name the photos')
    photos = _read_images(data["images"], source)
    annotations = data.get("annotations") or []
    kinds = data.get("categories") or []
    if not annotations and not any(kind.get("keypoints") for kind in kinds):  # A list of photos to estimate.
        return LabelSet(load_skeleton(), list(photos.values()))
    notes: list[str] = []
    skeleton, categories = _read_categories(kinds, annotations, notes)
    check_count(len(annotations), len(skeleton))
    others = orphans = 0
    for index, annotation in enumerate(annotations):
        if index % 256 == 0:
            source.progress("Reading labels", index, len(annotations))
        with blaming(source.path, f"annotation {index + 1}"):
            own = categories.get(_id(annotation.get("category_id", next(iter(categories)))))
            photo = photos.get(_id(annotation["image_id"]))
            others += own is None
            orphans += photo is None
            if own and photo:
                photo.poses.append(match_pose(_read_pose(annotation, len(own)), own, skeleton))
    for count, why in ((others, "of other categories"), (orphans, 'whose photo is not in "images"')):
        if count:
            notes.append(f"Left out {counted(count, 'annotation')} {why}.")
    return LabelSet(skeleton, list(photos.values()), notes)


def lacks_labels(path: Path) -> bool:
    """Whether the file has only estimates, or nobody at all. Its end spares parsing most label files."""
    with suppress(PoseError, OSError, ValueError, TypeError, LookupError, AttributeError):
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
            if not _SIGNS_OF_NO_LABELS.search(file.read()):
                return False
        data = read_json(path)
        nobody = any(image.get("nobody") for image in data["images"])
        return not nobody and all(map(_is_suggestion, data["annotations"]))
    return False


def write(export: Export) -> None:
    skeleton, images, annotations = export.skeleton, [], []
    for image_id, photo in enumerate(export.each_photo(), 1):
        size = size_of(photo)
        image = {"id": image_id, "file_name": export.path_to(photo.path)}
        extras = {
            "width": size and size[0],
            "height": size and size[1],
            "split": photo.split,
            "nobody": photo.nobody,
            "synthetic_from": photo.synthetic_from,
        }
        images.append(image | {key: value for key, value in extras.items() if value})
        annotations += [{"image_id": image_id} | _annotation(pose, skeleton, size) for pose in photo.poses]
    export.note(sum("width" not in image for image in images), "photo", "The size of {} is unknown.")
    category = {"id": 1, "name": "person", "supercategory": "person", "keypoints": skeleton.joints}
    data = {
        "info": {"description": "Written by Pose Studio"},
        "licenses": [],
        "categories": [category | {"skeleton": [(a + 1, b + 1) for a, b in skeleton.edges]}],
        "images": images,
        "annotations": [{"id": index} | annotation for index, annotation in enumerate(annotations, 1)],
    }
    write_atomically(export.target, json.dumps(data, default=float))


def _id(value: Any) -> str:
    """Tools write 7, 7.0 and "7"."""
    return str(value).strip().removesuffix(".0")


def _read_images(images: list[dict[str, Any]], source: Source) -> dict[str, LabelledPhoto]:
    photos, names = {}, []
    for index, image in enumerate(images):
        with blaming(source.path, f"image {index + 1}"):
            if (image_id := _id(image["id"])) in photos:
                raise ValueError(f"two images have the id {image_id}")
            if not isinstance(name := image["file_name"], str) or not name.strip():
                raise ValueError('"file_name" is not a name')
            names.append(name)
            size = stated_size(image.get("width"), image.get("height"))
            split, nobody = split_named(image.get("split")), image.get("nobody") is True
            if not isinstance(origin := image.get("synthetic_from") or None, str | None):
                raise ValueError('"synthetic_from" is not the hash of a photo')
            photos[image_id] = LabelledPhoto(Path(), [], split, nobody, size=size, synthetic_from=origin)
    # COCO keeps annotations/person_keypoints_val2017.json beside val2017/, and CVAT beside images/default/.
    above, subset = source.folder.parent, source.path.stem.rpartition("_")[2]
    also: tuple[Path, ...] = (source.folder / subset, source.folder / "images" / subset)
    if source.folder.name.lower() in ("annotations", "labels"):
        also += (above / subset, above / "images" / subset, above / "images", above)
    for photo, path in zip(photos.values(), source.locate(names, source.folder, also), strict=True):
        photo.path = path
    return photos


def _read_categories(
    categories: list[dict[str, Any]], annotations: list[dict[str, Any]], notes: list[str]
) -> tuple[Skeleton, dict[str, Skeleton]]:
    """The file's skeleton, and by id the joints of each category that has the same ones."""
    posed = [
        (_id(a.get("category_id", 1)), len(a["keypoints"]) // 3) for a in annotations if a.get("keypoints")
    ]
    uses = Counter(category for category, _ in posed)
    by_id = {_id(category["id"]): category for category in categories}
    named = {key: category["keypoints"] for key, category in by_id.items() if category.get("keypoints")}
    if not named:
        if not posed:
            raise ValueError("no category or annotation has keypoints")
        named = {key: numbered_joints(count) for key, count in dict(reversed(posed)).items()}
        notes.append(unnamed_note(posed[0][1]))
    is_person = {key: str(by_id.get(key, {}).get("name")).strip().lower() == "person" for key in named}
    main = max(named, key=lambda key: (uses[key] > 0, is_person[key], uses[key]))
    links = np.array(by_id.get(main, {}).get("skeleton") or [], int).reshape(-1, 2)
    skeleton = infer_skeleton(named[main], (links - (0 not in links)).tolist())
    joints = {key: unlinked_skeleton(names) for key, names in named.items()}
    alike = {key: own for key, own in joints.items() if set(own.joints) == set(skeleton.joints)}
    if sum(uses[key] > 0 for key in alike) > 1:
        notes.append("Several categories have the same joints; all are read as people.")
    return skeleton, alike


def _is_suggestion(annotation: dict[str, Any]) -> bool:
    """What a model wrote is no label until someone accepts it. Some tools score their labels 1."""
    score, confidences, suggested = map(annotation.get, ("score", "keypoint_scores", "suggested"))
    return suggested is True or confidences is not None or (score is not None and number(score) != 1)


def _finite(value: Any) -> float | None:
    return found if math.isfinite(found := number(value)) else None


def _read_pose(annotation: dict[str, Any], joints: int) -> Pose:
    rows = np.array(annotation.get("keypoints") or [0] * (3 * joints), float)
    if rows.size != 3 * joints:
        raise ValueError(f'"keypoints" has {rows.size} numbers, and {joints} joints need {3 * joints}')
    rows = rows.reshape(joints, 3)
    points = checked_points(rows[:, :2], rows[:, 2] > 0)
    labelled = ~np.isnan(points[:, 0])
    score, area, box, confidences = map(annotation.get, ("score", "area", "bbox", "keypoint_scores"))
    outside = np.zeros(joints, bool)
    outside[annotation.get("outside", [])] = True
    return Pose(
        points,
        sides_assumed=annotation.get("sides_assumed") is True,
        suggested=_is_suggestion(annotation),
        score=None if score is None else _finite(score),
        confidences=None if confidences is None else checked_confidences(confidences).reshape(joints),
        occluded=labelled & (rows[:, 2] == OCCLUDED),
        outside=outside & ~labelled,
        box=checked_box(box) if box else None,
        area=_finite(area) if area else None,
        crowd=bool(number(annotation.get("iscrowd") or 0)),
    )


def _annotation(pose: Pose, skeleton: Skeleton, size: tuple[int, int] | None) -> dict[str, Any]:
    box = bounding_box(pose, skeleton, size)
    joints = zip(pose.points.tolist(), pose.occluded.tolist(), strict=True)
    rows = [(0, 0, 0) if x != x else (x, y, OCCLUDED if occluded else VISIBLE) for (x, y), occluded in joints]
    annotation = {
        "category_id": 1,
        "keypoints": [value for row in rows for value in row],
        "num_keypoints": int(pose.labelled.sum()),
        "bbox": list(box),
        "area": pose.area or AREA_OF_BOX * box[2] * box[3],
        "iscrowd": int(pose.crowd),
        "score": pose.score,
        "keypoint_scores": None if pose.confidences is None else np.nan_to_num(pose.confidences).tolist(),
        "sides_assumed": bool(pose.sides_assumed) or None,
        "suggested": pose.suggested or None,
        "outside": np.flatnonzero(pose.outside).tolist() or None,
    }
    return {key: value for key, value in annotation.items() if value is not None}
