from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from posecore import Estimator, load_photo
from posecore.checks.learning import compare, learn
from posecore.data.photos import content_hash
from posecore.data.pose import Origin, Pose, upper_body
from posecore.models import file as model_file


@pytest.fixture(scope="module")
def habit(clean):
    """A user who puts hips and knees higher than the bundled model does."""
    raised = [[0, name.endswith(("hip", "knee"))] for name in clean.skeleton.joints]

    def relabelled(photo):
        points = photo.poses[0].points
        return replace(
            photo, poses=[Pose(points - np.multiply(raised, 0.35 * upper_body(points, clean.skeleton)))]
        )

    return replace(clean, photos=list(map(relabelled, clean.photos[:14])))


def accepted(photo):
    origins = np.full(len(photo.poses[0].points), Origin.ACCEPTED, np.uint8)
    return replace(photo, poses=[replace(photo.poses[0], origins=origins)])


@pytest.fixture(scope="module")
def verdict(habit, bundled, tiny, demo_detector):
    """Of photos 0 to 3 the old model has learnt, and on 4 to 7 its suggestions were merely accepted."""
    seen = frozenset(content_hash(photo.path) for photo in habit.photos[:4])
    old = replace(bundled, photo_hashes=seen, detector=demo_detector)
    photos = [accepted(photo) if 4 <= index < 8 else photo for index, photo in enumerate(habit.photos)]
    return learn(replace(habit, photos=photos), old, preset=tiny)


def test_a_habit_is_learnt_and_scored_on_placed_joints_that_neither_model_saw(verdict, habit):
    before, after = verdict.errors
    assert after < before and verdict.model.base and len(verdict.photos) == 3
    assert set(verdict.photos) <= {photo.path for photo in habit.photos[8:]}
    assert verdict.model.photo_hashes.isdisjoint(map(content_hash, verdict.photos))


def test_a_worse_or_equal_model_is_turned_down(verdict, habit, bundled):
    held = [photo for photo in habit.photos if photo.path in verdict.photos]
    assert compare(verdict.model, bundled, held, habit.skeleton).model is None
    assert compare(bundled, bundled, held[:1], habit.skeleton).summary.endswith("the old one stays.")


def test_winning_on_a_corrected_joint_does_not_outweigh_spoiling_the_accepted_ones(verdict, habit, bundled):
    photo, hip = habit.photos[0], habit.skeleton.find("left_hip")
    points = Estimator(bundled).estimate(load_photo(photo.path)).poses[0].points.copy()
    points[hip] = photo.poses[0].points[hip]
    origins = np.where(np.arange(len(points)) == hip, Origin.PLACED, Origin.ACCEPTED).astype(np.uint8)
    result = compare(
        bundled, verdict.model, [replace(photo, poses=[Pose(points, origins=origins)])], habit.skeleton
    )
    assert result.errors[1] < result.errors[0] and result.model is None and "had accepted" in result.summary


def test_photos_that_the_new_models_base_has_seen_are_not_compared_on(habit, bundled, tiny, monkeypatch):
    knowing = replace(bundled, photo_hashes=frozenset(content_hash(photo.path) for photo in habit.photos))
    monkeypatch.setattr(model_file, "load_model", lambda path=None: knowing)
    assert learn(habit, bundled, preset=tiny).summary.startswith("Waiting")


def test_the_old_models_detector_is_not_lost(verdict, demo_detector):
    assert verdict.model.detector is demo_detector


def test_accepted_suggestions_alone_start_no_training_and_a_lost_photo_is_passed_over(habit, bundled):
    stages = []
    photos = [*habit.photos, replace(habit.photos[0], path=Path("gone.jpg"))]
    labels = replace(habit, photos=list(map(accepted, photos)))
    result = learn(labels, bundled, progress=lambda stage, *_: stages.append(stage))
    assert result.model is None and result.summary.startswith("Waiting") and "Layer 1" not in stages
