"""How the one-person estimate and the search for everyone are put together."""

from dataclasses import replace

import numpy as np
import pytest

import posecore
from posecore.assist.people import estimate_for, everyone_with, is_speck, prominent
from posecore.data.edits import move_pose
from posecore.data.formats import read_labels


@pytest.fixture(scope="module")
def estimator():
    return posecore.Estimator()


@pytest.fixture(scope="module")
def photo(demo_labels):
    return posecore.load_photo(read_labels(demo_labels).photos[0].path)


@pytest.fixture(scope="module")
def first(estimator, photo):
    return prominent(estimator, photo)


def test_one_person_keeps_the_one_person_pose(estimator, photo, first):
    (found,) = everyone_with(estimator, photo, first)
    np.testing.assert_array_equal(found.poses[0].points, estimator.estimate(photo).poses[0].points)
    assert found.layers is first.layers and found.poses[0].box


def test_the_first_person_stays_where_the_search_finds_nobody(estimator, photo, first, monkeypatch):
    monkeypatch.setattr("posecore.estimation.everyone.find_everyone", lambda *_, **__: [])
    assert everyone_with(estimator, photo, first) == [first]


def test_a_first_pose_on_a_part_of_someone_gives_way(estimator, photo, first):
    (pose,) = first.poses
    left, top, width, height = pose.box
    small = replace(
        pose, points=(pose.points + np.array([left, top])) / 2, box=(left, top, width / 2, height / 2)
    )
    part = replace(first, poses=[small])
    (found,) = everyone_with(estimator, photo, part)
    assert found.poses[0].box[3] > 0.8 * height


@pytest.mark.parametrize(
    ("box", "score", "is_dropped"),
    [
        ((20, 50, 20, 60), 0.7, True),
        ((20, 50, 20, 60), 0.95, False),
        ((20, 150, 50, 150), 0.7, False),
        ((120, 50, 20, 60), 0.7, False),
    ],
)
def test_only_a_doubtful_tiny_person_inside_another_is_dropped(first, box, score, is_dropped):
    large, small = (
        replace(first.poses[0], box=(0, 0, 100, 300)),
        replace(first.poses[0], box=box, score=score),
    )
    assert is_speck(small, [large, small]) == is_dropped


def test_a_pose_finds_the_nearest_estimate_that_overlaps_it(first):
    (pose,) = first.poses
    beside = replace(first, poses=[move_pose(pose, 30, 0)])
    assert estimate_for(move_pose(pose, 25, 0), first.skeleton, [first, beside]) is beside
    assert estimate_for(move_pose(pose, 2000, 0), first.skeleton, [first, beside]) is None
    assert estimate_for(beside.poses[0], first.skeleton, [first], neighbours=[pose]) is None
