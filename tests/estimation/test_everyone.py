import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import posecore
from posecore.cli import app
from posecore.data.pose import match_joints, upper_body
from posecore.data.sides import facing_camera
from posecore.detect.evidence import NO_DETECTION, torso_evidence
from posecore.errors import PoseError
from posecore.estimation.everyone import estimate_in_box, find_everyone


@pytest.fixture(scope="module")
def estimator(demo_detector):
    return posecore.Estimator(replace(posecore.load_model(), detector=demo_detector))


@pytest.fixture(scope="module")
def group(demo_labels, estimator):
    """Three figures of three sizes side by side, and their joints."""
    labels, skeleton = posecore.read_labels(demo_labels), estimator.model.skeleton
    scene, people, left = np.full((384, 720, 3), 150, np.uint8), [], 0
    for photo, zoom in zip((labels.photos[n] for n in (0, 1, 3)), (0.6, 0.35, 0.5), strict=True):
        pixels = cv2.resize(
            posecore.load_photo(photo.path), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA
        )
        scene[: pixels.shape[0], left : left + pixels.shape[1]] = pixels
        points = match_joints(photo.poses[0].points, labels.skeleton, skeleton)
        people.append(facing_camera(points, skeleton) * zoom + (left, 0))
        left += pixels.shape[1]
    return scene, people


def whose(estimate, people):
    """The person on whose joints most of the pose lies."""
    (pose,) = estimate.poses
    errors = [
        np.linalg.norm(pose.points - own, axis=1) / upper_body(own, estimate.skeleton) for own in people
    ]
    return next((index for index, error in enumerate(errors) if np.nanmedian(error) < 0.2), None)


@pytest.mark.parametrize("has_detector", [True, False])
def test_each_person_gets_one_skeleton_and_their_own_maps(estimator, group, has_detector):
    scene, people = group
    finder = estimator if has_detector else posecore.Estimator(replace(estimator.model, detector=None))
    found = find_everyone(finder, scene)
    assert sorted(whose(estimate, people) for estimate in found) == [0, 1, 2]
    scores = [estimate.poses[0].score for estimate in found]
    assert scores == sorted(scores, reverse=True)
    assert len({estimate.layers[0].origin for estimate in found}) == 3
    assert all(bool(estimate.detection) == has_detector for estimate in found)


@pytest.mark.parametrize("number", [0, 3])
def test_spread_arms_are_read_as_far_out_as_for_one_person(demo_labels, number):
    estimator, photo = (
        posecore.Estimator(),
        posecore.load_photo(posecore.read_labels(demo_labels).photos[number].path),
    )
    alone, among = estimator.estimate(photo), find_everyone(estimator, photo)[0]
    spans = [np.ptp(estimate.poses[0].points[:, 0]) for estimate in (alone, among)]
    assert spans[1] > 0.9 * spans[0]


def test_a_model_on_a_base_uses_its_detector(estimator, group, demo_labels):
    labels = posecore.read_labels(demo_labels)
    labels.photos = labels.photos[:5]
    model = posecore.train(labels, "quick", base=estimator.model, trees=8, views=10, layers=1)
    found = find_everyone(posecore.Estimator(model), group[0])
    assert sorted(whose(estimate, group[1]) for estimate in found) == [0, 1, 2]
    assert all(estimate.has_base and estimate.detection for estimate in found)


def test_a_given_size_leaves_out_people_of_others(estimator, group):
    scene, people = group
    found = find_everyone(estimator, scene, upper_body(people[1], estimator.model.skeleton))
    assert whose(found[0], people) == 1


@pytest.mark.parametrize("shape", [(1, 1), (20, 20), (4, 3000), (240, 320)])
def test_an_empty_photo_of_any_shape_shows_nobody(estimator, shape):
    assert find_everyone(estimator, np.full((*shape, 3), 120, np.uint8)) == []


def test_a_drawn_box_gives_the_pose_of_the_person_in_it(estimator, group):
    scene, people = group
    for index, points in enumerate(people):
        low, high = points.min(axis=0) - 12, points.max(axis=0) + 12
        assert whose(estimate_in_box(estimator, scene, (*high, *(low - high))), people) == index
    for box in ((5, 5, 3, 90), (900, 0, 50, 50), (np.nan, 0, 50, 50)):
        with pytest.raises(PoseError, match="at least 8 by 8"):
            estimate_in_box(estimator, scene, box)


def test_the_joint_model_favours_the_detected_torso_and_leaves_other_joints_alone(estimator, group):
    estimate = find_everyone(estimator, group[0])[0]
    view, skeleton = estimate.reading.view, estimate.skeleton
    detection = replace(estimate.detection, likelihood=1.0)
    evidence = torso_evidence([detection], skeleton, view)
    (x, y), shoulder = np.rint(view.to_cells(detection.torso[0]) / 2).astype(int), skeleton.torso[0]
    assert evidence[y, x, shoulder] == 0
    assert evidence[-1, 0].sum() == pytest.approx(2 * np.log(NO_DETECTION), abs=0.01)
    assert set(np.flatnonzero(evidence.any(axis=(0, 1)))) == set(skeleton.torso)
    assert not torso_evidence([], skeleton, view).any()


def test_predict_writes_everyone_with_their_maps_and_part_boxes(estimator, group, tmp_path):
    Image.fromarray(group[0]).save(tmp_path / "group.png")
    posecore.save_model(estimator.model, tmp_path / "m.posemodel")
    files = {"--model": "m.posemodel", "--out": "out.json", "--maps": "maps", "--overlay": "maps"}
    options = [word for option, name in files.items() for word in (option, str(tmp_path / name))]
    result = CliRunner().invoke(app, ["predict", str(tmp_path / "group.png"), "--people", *options])
    assert "Found 3 people in 1 of 1 photo" in result.output
    assert len(json.loads((tmp_path / "out.json").read_text())["annotations"]) == 3
    maps = np.load(tmp_path / "maps/group.png.maps.npz")
    assert maps["person3_part_boxes"].shape == (8, 4)
    assert maps["person1_layer2"].shape[2] == len(maps["joints"])
    assert Image.open(tmp_path / "maps/group.png.overlay.jpg").size == (720, 384)


def test_a_paper_model_is_refused_before_any_photo_is_read(paper_model, demo_labels):
    with pytest.raises(PoseError, match="one person a photo"):
        posecore.predict(demo_labels, paper_model, people=True)
