from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

import posecore
from posecore.data.pose import upper_body
from posecore.data.sides import facing_camera


@pytest.fixture(scope="module")
def estimator():
    return posecore.Estimator()


@pytest.fixture(scope="module")
def figure(demo_labels):
    """A demo photo, its joints and its upper body."""
    labels = posecore.read_labels(demo_labels)
    points = facing_camera(labels.photos[0].poses[0].points, labels.skeleton)
    return posecore.load_photo(labels.photos[0].path), points, upper_body(points, labels.skeleton)


def share_right(estimate, points, size):
    return (np.linalg.norm(estimate.poses[0].points - points, axis=1) < 0.25 * size).mean()


@pytest.mark.parametrize("zoom", [0.4, 1, 5])
def test_finds_the_scale_itself(estimator, figure, zoom):
    photo, points, size = figure
    estimate = estimator.estimate(cv2.resize(photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA))
    assert share_right(estimate, points * zoom, size * zoom) > 0.8
    assert estimate.upper_body == pytest.approx(size * zoom, rel=0.25)
    assert estimate.poses[0].sides_assumed


@pytest.mark.parametrize("is_size_known", [False, True])
def test_finds_a_person_off_centre(estimator, figure, is_size_known):
    photo, points, size = figure
    wide = np.pad(photo, ((40, 0), (3 * photo.shape[1] // 2, 0), (0, 0)), constant_values=120)
    estimate = estimator.estimate(wide, size if is_size_known else None)
    assert share_right(estimate, points + np.subtract(wide.shape[1::-1], photo.shape[1::-1]), size) > 0.8


def test_finds_a_person_at_the_smallest_sizes_of_the_search(estimator, figure):
    photo, points, size = figure
    side = int(12 * size)
    scene = np.pad(photo, ((0, side - photo.shape[0]), (0, side - photo.shape[1]), (0, 0)), "edge")
    assert share_right(estimator.estimate(scene), points, size) > 0.8


@pytest.mark.parametrize("turns", range(4))
def test_maps_peak_on_the_joints_whichever_way_up_the_person_is(estimator, figure, turns):
    photo, points, size = figure
    for _ in range(turns):
        photo, points = np.rot90(photo), np.column_stack([points[:, 1], photo.shape[1] - 1 - points[:, 0]])
    estimate = estimator.estimate(photo)
    assert estimate.reading.view.turns == turns and share_right(estimate, points, size) > 0.6
    assert len(estimate.layers) == 2
    for maps in estimate.layers:
        row, column = np.unravel_index(maps.values[..., 0].argmax(), maps.values.shape[:2])
        assert (
            np.linalg.norm(np.add(maps.origin, np.multiply((column, row), maps.step)) - points[0])
            < 0.25 * size
        )


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 3), (20, 20), (300, 400), (200, 9000)])
def test_photos_of_nobody_have_maps_and_no_pose(estimator, shape):
    for photo in (
        np.full((*shape, 3), 90, np.uint8),
        np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8),
    ):
        estimate = estimator.estimate(photo)
        assert not estimate.poses
        assert np.isfinite(estimate.layers[1].values).all()


def test_a_hidden_joint_is_less_confident(estimator, figure):
    photo, points, size = figure
    covered = photo.copy()
    covered[int(points[9, 1] + 0.2 * size) :] = 128
    plain, hidden = (
        estimator.estimate(image, min_score=0).poses[0].confidences for image in (photo, covered)
    )
    assert hidden[10] < plain[10] - 0.1


def test_result_is_the_same_on_any_threads(estimator, figure, monkeypatch):
    monkeypatch.setenv("POSE_THREADS", "1")
    alone = estimator.estimate(figure[0]).poses[0].points
    monkeypatch.setenv("POSE_THREADS", "5")
    with ThreadPoolExecutor(3) as callers:
        for estimate in callers.map(estimator.estimate, [figure[0]] * 3):
            assert np.array_equal(estimate.poses[0].points, alone)


@pytest.mark.parametrize("size", [0, -3, 0.5, float("nan"), float("inf")])
def test_an_impossible_upper_body_is_refused(estimator, figure, size):
    with pytest.raises(posecore.PoseError, match="upper body"):
        estimator.estimate(figure[0], size)


def test_an_array_that_is_no_photo_is_refused(estimator):
    with pytest.raises(posecore.PoseError, match="RGB bytes"):
        estimator.estimate(np.zeros((50, 50)))


def test_real_backgrounds_are_mostly_empty_and_real_people_are_found(estimator, pose_data):
    def found(paths):
        return np.mean([bool(estimator.estimate(posecore.load_photo(path)).poses) for path in paths])

    assert found(posecore.find_photos(pose_data / "backgrounds")[-20:]) <= 0.15
    assert (
        found([photo.path for photo in posecore.read_labels(pose_data / "fashionista/val.json").photos[:20]])
        >= 0.95
    )


def test_a_person_whose_size_layer_1_misjudges_is_still_found_upright(estimator, pose_data):
    estimate = estimator.estimate(posecore.load_photo(pose_data / "fashionista/images/001902.jpg"))
    assert estimate.poses and estimate.reading.view.turns == 0
