import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import posecore
from posecore.bases.adapter import fit_adapter
from posecore.bases.guess import Guess
from posecore.data.labels import LabelSet
from posecore.data.pose import Pose, upper_body
from posecore.data.sides import facing_camera
from posecore.data.skeleton import Skeleton
from posecore.errors import PoseError
from posecore.features.views import View
from posecore.models import file as model_file
from posecore.training.job import Job
from posecore.training.recipe import Recipe
from posecore.training.train import describe_validation, train_to_file

BRIEF = {"trees": 16, "depth": 5, "views": 60}
FASHION = posecore.load_skeleton("fashionpose")
HIPS = [FASHION.find("left_hip"), FASHION.find("right_hip")]
SHOULDERS = [FASHION.find("left_shoulder"), FASHION.find("right_shoulder")]
WITH_NAVEL = Skeleton("navel", (*FASHION.joints, "navel"), (*FASHION.parents, HIPS[0]))


def own_way(points):
    """A user who puts the hips higher than the base does, and labels a joint that it lacks."""
    points = facing_camera(points, FASHION)
    points[HIPS] += 0.25 * (points[SHOULDERS] - points[HIPS])
    return np.vstack([points, 0.8 * points[HIPS].mean(axis=0) + 0.2 * points[SHOULDERS].mean(axis=0)])


@pytest.fixture(scope="module")
def labels(demo_labels):
    photos = posecore.read_labels(demo_labels).photos
    return LabelSet(WITH_NAVEL, [replace(p, poses=[Pose(own_way(p.poses[0].points))]) for p in photos])


@pytest.fixture(scope="module")
def model(labels):
    return posecore.train(replace(labels, photos=labels.photos[:16]), "quick", **BRIEF)


def median_error(model, photos, joints):
    errors = []
    for photo in photos:
        (pose,) = posecore.Estimator(model).estimate(posecore.load_photo(photo.path), min_score=0).poses
        truth = photo.poses[0].points
        errors += list(
            np.linalg.norm(pose.points[joints] - truth[joints], axis=1) / upper_body(truth, FASHION)
        )
    return np.median(errors)


def test_by_default_a_model_learns_the_users_habits_on_the_bundled_one(model, labels):
    unseen = labels.photos[16:]
    assert model.base.model.skeleton == FASHION and model.photo_hashes > model.base.model.photo_hashes
    assert median_error(model, unseen, HIPS) < 0.6 * median_error(model.base.model, unseen, HIPS)
    assert median_error(model, unseen, [WITH_NAVEL.find("navel")]) < 0.2


def test_the_base_is_the_first_of_an_estimates_layers(model, labels):
    estimate = posecore.Estimator(model).estimate(posecore.load_photo(labels.photos[0].path))
    assert estimate.has_base and len(estimate.layers) == 3
    maps = estimate.layers[0]
    row, column = np.unravel_index(maps.values[..., HIPS[0]].argmax(), maps.values.shape[:2])
    peak = np.add(maps.origin, np.multiply((column, row), maps.step))
    assert np.linalg.norm(peak - estimate.reading.guess.points[HIPS[0]]) <= maps.step


def test_a_new_bundled_model_changes_no_result(model, labels, tmp_path, monkeypatch):
    photo = posecore.load_photo(labels.photos[20].path)
    posecore.save_model(model, tmp_path / "mine.posemodel")
    bundled = posecore.load_model()
    posecore.save_model(replace(bundled, layers=bundled.layers[:1]), tmp_path / "bundled.posemodel")
    monkeypatch.setattr(model_file, "files", lambda package: tmp_path)
    assert len(posecore.load_model().layers) == 1
    before, after = (posecore.Estimator(m).estimate(photo) for m in (model, tmp_path / "mine.posemodel"))
    np.testing.assert_array_equal(before.poses[0].points, after.poses[0].points)


def test_photos_that_the_base_learnt_from_are_not_validated_on(model, labels):
    tagged = [
        replace(p, split="validation") if i in (0, 1, 2, 23) else p for i, p in enumerate(labels.photos)
    ]
    stacked = posecore.train(replace(labels, photos=tagged), base=model, trees=8, views=10, validation=0.2)
    assert stacked.settings["validation"]["people"] == 1 and stacked.bases == 2


def test_validation_ends_where_its_curve_does_and_also_scores_the_base(labels, tmp_path):
    few, curve = replace(labels, photos=labels.photos[:8]), []
    job = Job([few], Recipe(trees=8, views=16, validation=0.25), observe=curve.append).standing_on()
    model = train_to_file(job, tmp_path / "model", lambda *_: None)
    score = model.settings["validation"]
    assert curve[-1].accuracy == score["accuracy"]
    assert 50 < score["base_accuracy"] <= 100 * 13 / 14 and score["base_accuracy"] < score["accuracy"]
    assert f"the base alone, {score['base_accuracy']:.1f}%" in describe_validation(model.settings)


def test_a_base_that_misses_the_subjects_is_left_out(labels, caplog):
    order = [*range(6, 14), *range(6)]
    photos = [replace(p, poses=[p.poses[0].take(np.array(order))]) for p in labels.photos[:6]]
    model = posecore.train(replace(labels, photos=photos), trees=8, views=10)
    assert model.base is None and len(model.photo_hashes) == len(photos)
    assert "trained from nothing" in caplog.text


def test_the_default_is_no_base_where_none_fits(labels):
    garment = Skeleton("garment", ("hem", "cuff"), (-1, 0))
    for job in (Job([labels], Recipe("paper")), Job([labels], chosen_skeleton=garment)):
        assert job.standing_on().base is None
        with pytest.raises(PoseError, match="base"):
            job.standing_on("bundled")
    assert Job([labels]).standing_on("none").base is None


def test_the_command_never_writes_over_its_base(model, demo_labels, tmp_path):
    posecore.save_model(model, base := tmp_path / "base.posemodel")
    kept = shutil.copy(base, tmp_path / "kept")
    words = ["-m", "posecore.cli", "train", demo_labels, "--base", base, "--out", base]
    assert subprocess.run([sys.executable, *words], capture_output=True).returncode
    assert base.read_bytes() == kept.read_bytes()


def guess_at(points):
    return Guess(FASHION, points, np.ones(len(points)), np.zeros(len(points), bool), 50.0, 1.0)


@given(st.floats(-3.2, 3.2), st.floats(0.2, 5), st.floats(-500, 500))
def test_an_adapter_holds_however_the_person_is_placed(demo_labels, angle, zoom, shift):
    poses = [facing_camera(p.poses[0].points, FASHION) for p in posecore.read_labels(demo_labels).photos]
    adapter = fit_adapter(
        WITH_NAVEL, list(map(guess_at, poses[1:])), np.array(list(map(own_way, poses[1:]))), 1
    )
    matrix = zoom * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    adapted = adapter.apply(guess_at(poses[0] @ matrix + shift)).points
    assert np.abs(adapted - (own_way(poses[0]) @ matrix + shift)).max() < 0.06 * zoom * upper_body(
        poses[0], FASHION
    )


def test_an_adapter_learns_a_joint_that_keeps_to_one_side(demo_labels):
    poses = np.array(
        [facing_camera(p.poses[0].points, FASHION) for p in posecore.read_labels(demo_labels).photos]
    )
    joints = [FASHION.find("left_elbow"), FASHION.find("left_wrist")]
    skeleton = Skeleton("one arm", ("left_elbow", "watch"), (-1, 0))
    adapter = fit_adapter(skeleton, list(map(guess_at, poses[1:])), poses[1:, joints], 1)
    np.testing.assert_allclose(adapter.apply(guess_at(poses[0])).points, poses[0, joints], atol=1)


def test_an_adapter_keeps_numbered_joints_near_the_midline_apart(demo_labels):
    poses = np.array(
        [facing_camera(p.poses[0].points, FASHION) for p in posecore.read_labels(demo_labels).photos]
    )
    nose, left, right = (poses[:, FASHION.find(name)] for name in ("nose", "left_shoulder", "right_shoulder"))
    cheeks = np.stack([nose + (left - right) / 20, nose - (left - right) / 20], axis=1)
    skeleton = Skeleton("face", ("face1", "face2"), (-1, 0))
    adapter = fit_adapter(skeleton, list(map(guess_at, poses)), cheeks, 1)
    adapted = np.array([adapter.apply(guess_at(points)).points for points in poses])
    widths = [np.linalg.norm(np.diff(ends, axis=1), axis=2).mean() for ends in (adapted, cheeks)]
    assert widths[0] == pytest.approx(widths[1], rel=0.2)


def test_a_mirrored_view_of_a_guess_swaps_its_twins():
    guess = guess_at(np.random.default_rng(0).uniform(0, 100, (len(FASHION), 2)))
    plain = View.covering(np.eye(2) / 2, np.zeros(2), np.full(2, 50.0))
    mirrored = View.covering(np.diag([-0.5, 0.5]), np.array([-50.0, 0]), np.array([0, 50.0]))
    np.testing.assert_allclose(guess.rises(mirrored)[:, ::-1, FASHION.mirror], guess.rises(plain), atol=1e-5)
