"""Edits of a whole photo, which apply alike to one photo and to a selection."""

from dataclasses import replace

from posecore.data import edits
from posecore.data.labels import LabelledPhoto


def accept_suggestions(photo: LabelledPhoto) -> LabelledPhoto:
    has_any = any(pose.suggested for pose in photo.poses)
    return replace(photo, poses=[edits.accept(pose) for pose in photo.poses]) if has_any else photo


def discard_suggestions(photo: LabelledPhoto) -> LabelledPhoto:
    return replace(photo, poses=photo.accepted)


def tag(split: str | None, photo: LabelledPhoto) -> LabelledPhoto:
    return replace(photo, split=split)


def set_skipped(skipped: bool, photo: LabelledPhoto) -> LabelledPhoto:
    return replace(photo, skipped=skipped)


def set_nobody(nobody: bool, photo: LabelledPhoto) -> LabelledPhoto:
    """This discards suggestions, but a photo with a labelled person stays as it is."""
    return photo if photo.accepted else replace(photo, poses=[], nobody=nobody)


def clear_labels(photo: LabelledPhoto) -> LabelledPhoto:
    return replace(photo, poses=[], nobody=False)
