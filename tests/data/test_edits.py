from pathlib import Path

import numpy as np
import pytest

from posecore.data import edits
from posecore.data.labels import LabelledPhoto, Status
from posecore.data.pose import Origin, bounding_box
from posecore.data.skeleton import load_skeleton
from posecore.errors import PoseError

SKELETON = load_skeleton()


def test_correcting_a_suggestion_accepts_it_and_remembers_which_joint_was_placed(standing):
    suggestion = standing(suggested=True, score=0.9, confidences=np.ones(13))
    pose = edits.place_joint(suggestion, 2, 5, 6)
    assert (pose.suggested, pose.score, pose.confidences) == (False, None, None)
    assert pose.origins.tolist() == [Origin.PLACED if j == 2 else Origin.ACCEPTED for j in range(13)]
    assert pose.points[2].tolist() == [5, 6]
    assert (suggestion.points == standing().points).all()


def test_a_photo_is_done_when_every_joint_is_labelled_or_outside(standing):
    def status(*poses, **fields):
        return LabelledPhoto(Path("a.jpg"), list(poses), **fields).status

    assert status() is Status.UNLABELLED
    assert status(standing(suggested=True)) is Status.SUGGESTED
    assert status(edits.clear_joint(standing(), 0)) is Status.PARTLY_LABELLED
    assert status(edits.clear_joint(standing(), 0, outside=True)) is status(nobody=True) is Status.DONE
    assert status(standing(), skipped=True) is Status.SKIPPED


def test_a_suggestion_never_lands_on_a_labelled_person_or_an_empty_photo(standing):
    label, old = standing(), standing(x=200, suggested=True)
    estimates = [standing(x=44), standing(x=120)]
    photo = edits.with_suggestions(LabelledPhoto(Path("a.jpg"), [label, old]), estimates, SKELETON)
    assert [(pose.points[0, 0], pose.suggested) for pose in photo.poses] == [(40, False), (120, True)]
    assert edits.with_suggestions(LabelledPhoto(Path("a.jpg"), nobody=True), estimates, SKELETON).poses == []


def test_someone_close_behind_a_labelled_person_is_suggested_if_that_person_was_found_too(standing):
    photo, behind = LabelledPhoto(Path("a.jpg"), [standing()]), edits.move_pose(standing(), 0, -30)
    assert len(edits.with_suggestions(photo, [behind], SKELETON).poses) == 1
    _, added = edits.with_suggestions(photo, [standing(x=42), behind], SKELETON).poses
    assert (added.points == behind.points).all()


def test_someone_pointed_out_replaces_only_their_own_suggestion(standing):
    photo = LabelledPhoto(Path("a.jpg"), [standing(), standing(x=200, suggested=True)])
    assert [p.points[0, 0] for p in edits.with_suggestion(photo, standing(x=203), SKELETON).poses] == [
        40,
        203,
    ]
    assert len(edits.with_suggestion(photo, edits.move_pose(standing(), 0, -30), SKELETON).poses) == 3
    with pytest.raises(PoseError, match="labelled already"):
        edits.with_suggestion(photo, standing(x=42), SKELETON)


def test_an_estimates_box_does_not_outlive_its_joints(standing):
    estimate = standing(suggested=True, score=0.9, box=(0, 0, 300, 300))
    for label in (
        edits.accept(estimate),
        edits.place_joint(estimate, 0, 30, 30),
        edits.move_pose(estimate, 1, 1),
    ):
        assert label.box is None and bounding_box(label, SKELETON)[2] < 100


def test_an_imported_box_moves_with_its_pose_and_goes_when_outgrown(standing):
    pose = standing(box=(20, 0, 40, 115))
    assert edits.move_pose(pose, 3, 4).box == (23, 4, 40, 115)
    assert edits.place_joint(pose, 0, 30, 30).box == pose.box
    assert edits.place_joint(pose, 0, 90, 30).box is None


def test_only_a_labelled_joint_is_occluded(standing):
    hidden = edits.set_occluded(standing(), 3, True)
    assert hidden.occluded[3]
    assert not edits.set_occluded(edits.clear_joint(hidden, 3), 3, True).occluded[3]


def test_the_joints_of_a_moved_pose_count_as_placed(standing):
    assert set(edits.move_pose(standing(), 1, 0).origins) == {Origin.PLACED}
