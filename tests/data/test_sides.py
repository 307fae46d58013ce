from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from posecore.data import sides
from posecore.data.edits import clear_joint, place_joint
from posecore.data.sides import Facing
from posecore.data.skeleton import Skeleton, load_skeleton

SKELETON = load_skeleton()
joint = SKELETON.joints.index
any_points = arrays(float, (13, 2), elements=st.integers(0, 9), fill=st.nothing())


def without(pose, *names):
    for name in names:
        pose = clear_joint(pose, joint(name))
    return pose


@pytest.mark.parametrize("arms", [False, True])
@pytest.mark.parametrize("legs", [False, True])
@pytest.mark.parametrize("degrees", [0, 60, 90, 180, 270])
def test_arms_and_legs_flip_each_by_themselves_at_any_angle(standing, arms, legs, degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    front = replace(standing(), points=standing().points @ [[cos, sin], [-sin, cos]])
    twisted = sides.swap_limbs(front, SKELETON, arms, legs)
    assert sides.flips(twisted.points, SKELETON) == (arms, legs)
    assert (sides.facing_camera(twisted.points, SKELETON) == front.points).all()


@pytest.mark.parametrize("stated", [Facing.FRONT, Facing.BACK])
def test_the_observers_left_is_the_viewers_left_from_either_side(standing, stated):
    pose = sides.state_facing(standing(sides_assumed=True), SKELETON, stated)
    shown = pose.take(sides.view_order(pose.points, SKELETON, observer=True)).points
    assert (sides.facing(pose.points, SKELETON), pose.sides_assumed) == (stated, False)
    assert shown[joint("left_wrist"), 0] < shown[joint("right_wrist"), 0]
    assert shown[joint("left_ankle"), 0] < shown[joint("right_ankle"), 0]
    assert sides.view_order(pose.points, SKELETON, observer=False).tolist() == list(range(13))


@pytest.mark.parametrize(
    "missing",
    [["left_hip"], ["left_shoulder"], ["left_hip", "right_hip"], ["left_shoulder", "right_shoulder"]],
)
def test_half_a_torso_follows_the_pair_that_is_whole(standing, missing):
    back = sides.state_facing(standing(), SKELETON, Facing.BACK)
    assert sides.flips(without(back, *missing).points, SKELETON) == (True, True)
    assert sides.flips(without(standing(), *missing).points, SKELETON) == (False, False)


def test_without_a_whole_pair_nothing_flips_until_the_facing_is_stated(standing):
    pose = without(standing(sides_assumed=True), "left_hip", "right_shoulder")
    assert sides.facing(pose.points, SKELETON) is Facing.UNKNOWN
    assert sides.flips(pose.points, SKELETON) == (False, False)
    back = sides.state_facing(pose, SKELETON, Facing.BACK)
    assert (back.points[joint("left_wrist")] == pose.points[joint("right_wrist")]).all()
    np.testing.assert_equal(sides.state_facing(back, SKELETON, Facing.BACK).points, back.points)


def test_a_torso_exactly_edge_on_is_not_flipped(standing):
    points = standing().points.copy()
    points[list(SKELETON.torso), 0] = 40
    assert sides.facing(points, SKELETON) is Facing.UNKNOWN
    assert (sides.facing_camera(points, SKELETON) == points).all()


def test_only_assumed_sides_are_renamed_after_an_edit(standing):
    for assumed in (True, False):
        crossed = place_joint(standing(sides_assumed=assumed), joint("left_shoulder"), 20, 30)
        assert sides.flips(sides.settle(crossed, SKELETON).points, SKELETON) == (not assumed, False)


def test_a_joints_marks_travel_with_it(standing):
    pose = standing("coco", occluded=np.arange(17) == 1)
    assert np.flatnonzero(sides.swap_limbs(pose, load_skeleton("coco"), arms=True).occluded) == [2]


def test_legs_are_found_in_a_tree_rooted_at_a_hip():
    names = ("left_hip", "right_hip", "left_shoulder", "right_shoulder", "left_hem", "right_hem")
    assert sides.leg_joints(Skeleton("hips", names, (-1, 0, 0, 1, 0, 1))) == [0, 1, 4, 5]


@given(any_points)
def test_the_rule_is_idempotent_and_a_view_is_its_own_inverse(points):
    once = sides.facing_camera(points, SKELETON)
    order = sides.view_order(points, SKELETON, observer=True)
    assert (sides.facing_camera(once, SKELETON) == once).all()
    assert (points[order][order] == points).all()


def test_a_skeleton_without_shoulders_or_hips_is_shown_as_stored():
    dress = Skeleton("dress", ("collar", "left_cuff", "right_cuff"), (-1, 0, 0))
    assert sides.view_order(np.eye(3, 2), dress, observer=True).tolist() == [0, 1, 2]
