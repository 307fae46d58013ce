"""Writing labels in any format: whole or not at all, and saying what the format could not hold."""

import os
from dataclasses import replace
from pathlib import Path

from ...errors import PoseError
from ...running.progress import Progress, no_progress
from ..files import absolute, folder_atomically, is_folder, naming_errors
from ..labels import LabelledPhoto, LabelSet, counted, require_pixels
from ..photos import is_photo
from ..pose import match_pose
from ..sides import assume_facing_camera
from ..skeleton import Skeleton, load_skeleton
from .detection import sniff
from .registry import FORMATS, Format, Holds
from .writing import Export

SIDES = ("person", "observer")


def write_labels(
    labels: LabelSet,
    target: Path | str,
    to: str = "coco",
    sides: str = "person",
    progress: Progress = no_progress,
) -> list[str]:
    """Write every pose of `labels`, and return notes on what was assumed or left out.

    With observer `sides`, everybody is labelled as if facing the camera.
    """
    if to not in FORMATS or sides not in SIDES:
        raise PoseError(f"The formats are {', '.join(FORMATS)}, and the sides {' or '.join(SIDES)}.")
    form = FORMATS[to]
    target = export_path(target, to)
    _check_target(target, labels)
    if to != "yolo":
        require_pixels(labels.photos)
    skeleton = load_skeleton(form.skeleton) if form.skeleton else labels.skeleton
    observer = sides == "observer" or to == "fashionpose"
    export = Export(skeleton, [], target, progress, _joint_notes(labels.skeleton, skeleton, form))
    export.photos = [_prepared(photo, labels.skeleton, skeleton, observer) for photo in labels.photos]
    _leave_out(export, form)
    if observer:
        export.notes.append("Sides are observer-centric: which way each person faces is not in the export.")
    else:
        assumed = sum(pose.sides_assumed for photo in export.photos for pose in photo.poses)
        export.note(
            assumed, "person", "Left and right are only assumed, as facing the camera, for {}.", "people"
        )
    with naming_errors(target):
        if form.suffix:
            form.write(export)
        else:
            with folder_atomically(target) as export.target:
                form.write(export)
    if missing := export.not_copied:
        export.notes.append(f"Could not copy {counted(len(missing), 'photo')}, such as {missing[0]}.")
    return export.notes


def export_path(target: Path | str, to: str) -> Path:
    """A format that is one file goes inside a target that is a folder, or that ends in a slash."""
    suffix = FORMATS[to].suffix
    inside = str(target).endswith(("/", os.sep)) or is_folder(target)
    return absolute(Path(target, f"labels{suffix}") if suffix and inside else target)


def _check_target(target: Path, labels: LabelSet) -> None:
    real = target.resolve()
    if is_photo(real.name) or real.suffix == ".sqlite":
        raise PoseError(f"{target}: labels are never written over a photo or a label store")
    for source in (source.resolve() for source in labels.sources if target.exists()):
        one_of_many = real.is_relative_to(source) and sniff(real) in ("labelme", "yolo")
        if source.is_relative_to(real) or one_of_many:
            raise PoseError(
                f"{target}: the labels were read from here, so it is left as it is; choose another"
            )
    if target.is_dir() and any(absolute(photo.path).is_relative_to(target) for photo in labels.photos):
        raise PoseError(f"{target}: holds the photos themselves; choose a new or empty folder")


def _prepared(photo: LabelledPhoto, source: Skeleton, target: Skeleton, observer: bool) -> LabelledPhoto:
    poses = [match_pose(pose, source, target) for pose in photo.poses]
    if observer:
        poses = [assume_facing_camera(pose, target) for pose in poses]
    return replace(photo, path=absolute(photo.path), poses=poses)


def _joint_notes(source: Skeleton, target: Skeleton, form: Format) -> list[str]:
    lost = [name for name in source.joints if target.find(name) is None]
    empty = [name for name in target.joints if source.find(name) is None]
    if len(lost) == len(source):
        raise PoseError(f"{form.title} has its own joints, and none of them is among {', '.join(lost[:5])}.")
    notes = [f"{form.title} cannot hold these joints: {', '.join(lost)}."] if lost else []
    return notes + ([f"These joints are written as unlabelled: {', '.join(empty)}."] if empty else [])


def _leave_out(export: Export, form: Format) -> None:
    """Drop the people that the format cannot hold, and note all that it loses."""
    photos = export.photos
    poses = [pose for photo in photos for pose in photo.poses]
    losses = (
        (Holds.OCCLUSION, sum(int(pose.occluded.sum()) for pose in poses), "occlusion mark", ""),
        (Holds.BOXES, sum(pose.box is not None for pose in poses), "box", "boxes"),
        (Holds.CROWDS, sum(pose.crowd for pose in poses), "crowd", ""),
        (
            Holds.SCORES,
            sum(pose.score is not None for pose in poses),
            "estimate's score",
            "estimates' scores",
        ),
        (Holds.SPLITS, sum(photo.split is not None for photo in photos), "split tag", ""),
        (Holds.NOBODY, sum(photo.nobody for photo in photos), '"nobody here" mark', ""),
        (Holds.SYNTHETIC_MARKS, sum(bool(photo.synthetic_from) for photo in photos), '"synthetic" mark', ""),
    )
    for feature, number, one, many in losses:
        if feature not in form.holds:
            export.note(number, one, f"{form.title} cannot hold {{}}.", many)
    if Holds.CROWDS in form.holds:
        return
    jointless = 0
    for photo in photos:
        people = [pose for pose in photo.poses if not pose.crowd]
        photo.poses = [
            pose for pose in people if pose.labelled.any() or (pose.box and Holds.BOXES in form.holds)
        ]
        jointless += len(people) - len(photo.poses)
    export.note(jointless, "person", "Left out {} with no joint to write.", "people")
