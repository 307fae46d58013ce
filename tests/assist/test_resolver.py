from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import posecore
from posecore.assist.drafts import as_draft, doubtful, finished, untouched
from posecore.assist.resolver import Resolver
from posecore.data import edits
from posecore.data.pose import Origin, Pose, match_pose, upper_body
from posecore.data.sides import Facing, facing, state_facing
from posecore.data.skeleton import infer_skeleton, load_skeleton

SKELETON = load_skeleton("fashionpose")
J = SKELETON.find


@pytest.fixture(scope="module")
def estimator():
    return posecore.Estimator()


@pytest.fixture(scope="module")
def photo(demo_labels):
    return posecore.load_photo(posecore.read_labels(demo_labels).photos[1].path)


@pytest.fixture(scope="module")
def pose(estimator, photo):
    estimate = estimator.estimate(photo)
    return match_pose(estimate.poses[0], estimate.skeleton, SKELETON)


@pytest.fixture(scope="module")
def size(pose):
    return upper_body(pose.points, SKELETON)


@pytest.fixture(scope="module")
def resolver(estimator, photo, pose):
    return Resolver(estimator, photo, pose, SKELETON)


def moved(before, after, skeleton=SKELETON):
    differs = ~np.isclose(before.points, after.points, rtol=0, atol=0, equal_nan=True).all(axis=1)
    return {skeleton.joints[joint] for joint in np.flatnonzero(differs)}


def with_arm_astray(pose, size, skeleton=SKELETON):
    """The left elbow and wrist held out over the background."""
    points, find = pose.points.copy(), skeleton.find
    for name, reach in (("left_elbow", 0.55), ("left_wrist", 1.1)):
        points[find(name)] = points[find("left_shoulder")] + (reach * size, -0.6 * reach * size)
    return replace(pose, points=points)


@pytest.mark.parametrize("name", ["fashionpose", "lsp", "coco"])
def test_pinning_a_wrist_brings_its_elbow_back_and_nothing_else(estimator, photo, pose, size, name):
    skeleton = load_skeleton(name)
    right = match_pose(pose, SKELETON, skeleton)
    wrong, wrist, elbow = (
        with_arm_astray(right, size, skeleton),
        *map(skeleton.find, ("left_wrist", "left_elbow")),
    )
    mended = Resolver(estimator, photo, wrong, skeleton).pin(wrong, wrist, right.points[wrist])
    assert moved(wrong, mended, skeleton) == {"left_wrist", "left_elbow"}
    assert np.hypot(*(mended.points[elbow] - right.points[elbow])) < 0.15 * size
    assert (mended.origins[wrist], mended.origins[elbow]) == (Origin.PLACED, Origin.ACCEPTED)


def test_a_person_seen_from_behind_is_mended_under_their_own_sides(resolver, pose, size):
    wrong, right = (state_facing(each, SKELETON, Facing.BACK) for each in (with_arm_astray(pose, size), pose))
    mended = resolver.pin(wrong, J("right_wrist"), right.points[J("right_wrist")])
    assert moved(wrong, mended) == {"right_wrist", "right_elbow"}
    assert_allclose(mended.points, right.points, atol=0.15 * size)


def test_each_of_two_people_is_solved_in_their_own_place(estimator, photo, pose, size):
    second = replace(pose, points=pose.points + np.array([photo.shape[1], 0]))
    wrong = with_arm_astray(second, size)
    resolver = Resolver(estimator, np.hstack([photo, photo]), wrong, SKELETON)
    assert resolver.is_for(second) and not resolver.is_for(pose)
    mended = resolver.pin(wrong, J("left_wrist"), second.points[J("left_wrist")])
    assert_allclose(mended.points, second.points, atol=0.15 * size)


@pytest.mark.parametrize("name", SKELETON.joints)
def test_a_small_correction_disturbs_no_neighbour(resolver, pose, size, name):
    assert moved(pose, resolver.pin(pose, J(name), pose.points[J(name)] + 0.05 * size)) == {name}


def test_a_hip_takes_its_twin_part_of_the_way_down(resolver, pose, size):
    lowered = resolver.pin(pose, J("left_hip"), pose.points[J("left_hip")] + (0, 0.25 * size))
    assert moved(pose, lowered) == {"left_hip", "right_hip"}
    assert_allclose((lowered.points - pose.points)[J("right_hip")] / size, (0, 0.15), atol=0.04)


def test_a_knee_on_its_twin_exchanges_the_lower_legs(resolver, pose):
    points, legs = (
        pose.points.copy(),
        [J(name) for name in SKELETON.joints if name.endswith(("knee", "ankle"))],
    )
    points[legs] = pose.points[list(SKELETON.mirror)][legs]
    mended = resolver.pin(replace(pose, points=points), J("left_knee"), pose.points[J("left_knee")])
    assert_array_equal(mended.points, pose.points)


def test_a_shoulder_on_its_twin_turns_the_person_round_only_under_their_own_sides(resolver, pose):
    drag = (pose, J("left_shoulder"), pose.points[J("right_shoulder")])
    turned = resolver.pin(*drag, may_turn=True)
    assert_array_equal(turned.points, pose.points[list(SKELETON.mirror)])
    assert facing(turned.points, SKELETON) is Facing.BACK
    assert "right_ankle" not in moved(pose, resolver.pin(*drag))


def test_a_pin_far_beyond_the_view_leaves_the_body_where_it_is(resolver, pose):
    assert resolver.pin(pose, J("left_elbow"), (9000, -4000)).points[J("left_wrist"), 1] > 0
    assert moved(pose, resolver.pin(pose, J("left_wrist"), (9000, -4000))) <= {"left_wrist", "left_elbow"}


def test_no_joint_jumps_to_where_its_limb_leaves_the_photo(estimator, photo, pose, size):
    bottom = int(pose.points[[J("left_knee"), J("left_ankle")], 1].mean())
    points = pose.points.copy()
    points[[J("left_ankle"), J("right_ankle")], 1] = bottom - 0.25 * size
    for name in ("left_knee", "left_ankle"):
        points[J(name), 0] += 0.6 * size
    wrong = replace(pose, points=points)
    resolver = Resolver(estimator, photo[:bottom], wrong, SKELETON)
    mended = resolver.pin(wrong, J("left_knee"), pose.points[J("left_knee")])
    assert mended.labelled.all() and mended.points[:, 1].max() < bottom - 0.1 * size


def test_a_wrist_comes_along_when_its_elbow_goes_out_of_reach(resolver, pose, size):
    elbow, wrist = J("left_elbow"), J("left_wrist")
    raised = resolver.pin(pose, elbow, pose.points[J("left_shoulder")] + (0.8 * size, -1.2 * size))
    assert np.hypot(*(raised.points[wrist] - raised.points[elbow])) < 0.9 * size
    assert doubtful(raised)[wrist] and untouched(raised)[wrist]


def test_a_joint_comes_back_into_view_unless_the_user_put_it_outside(resolver, pose, size):
    elbow, wrist = J("left_elbow"), J("left_wrist")
    draft = as_draft(with_arm_astray(pose, size))
    by_user = replace(edits.clear_joint(draft, wrist, outside=True), confidences=draft.confidences)
    mended = resolver.pin(replace(by_user, origins=draft.origins), elbow, pose.points[elbow])
    assert_allclose(mended.points, pose.points, atol=0.15 * size)
    assert doubtful(mended)[wrist] and not mended.outside[wrist]
    assert resolver.pin(by_user, elbow, pose.points[elbow]).outside[wrist]


def test_nothing_follows_in_a_label(resolver, pose, size):
    wrong = with_arm_astray(pose, size)
    for label in (finished(wrong), Pose(wrong.points)):
        assert moved(label, resolver.pin(label, J("left_wrist"), pose.points[J("left_wrist")])) == {
            "left_wrist"
        }


def test_joints_that_the_model_lacks_can_be_pinned(estimator, photo):
    skeleton = infer_skeleton(["collar", "left_cuff", "right_cuff"])
    pose = Pose(np.array([[50.0, 20], [90, 80], [10, 80]]), score=1, confidences=np.ones(3))
    assert moved(pose, Resolver(estimator, photo, pose, skeleton).pin(pose, 1, (5, 5)), skeleton) == {
        "left_cuff"
    }


def test_a_model_of_the_papers_preset_follows_too(paper_model, photo):
    estimator = posecore.Estimator(paper_model)
    (pose,) = estimator.estimate(photo).poses
    size = upper_body(pose.points, SKELETON)
    wrong = with_arm_astray(pose, 2 * size)
    mended = Resolver(estimator, photo, wrong).pin(wrong, J("left_wrist"), pose.points[J("left_wrist")])
    assert "left_wrist" in moved(wrong, mended) and np.isfinite(mended.points).all()
    assert not {name for name in moved(wrong, mended) if name.endswith(("knee", "ankle"))}


def test_a_drag_ends_the_same_whichever_way_it_went(estimator, photo, pose, size):
    wrong, wrist = with_arm_astray(pose, size), J("left_wrist")
    straight, wandering = (Resolver(estimator, photo, wrong, SKELETON) for _ in range(2))
    for point in pose.points:
        wandering.pin(wrong, wrist, point)
    ends = [each.pin(wrong, wrist, pose.points[wrist]).points for each in (straight, wandering)]
    assert_array_equal(*ends)


joints = st.integers(0, len(SKELETON) - 1)


@given(
    st.lists(st.tuples(joints, st.floats(-200, 600), st.floats(-200, 600)), max_size=4),
    st.sets(joints),
    joints,
)
def test_only_untouched_joints_ever_follow(resolver, photo, pose, pins, outside, occluded):
    draft = edits.set_occluded(as_draft(pose), occluded, True)
    for joint in outside:
        draft = edits.clear_joint(draft, joint, outside=True)
    for joint, *point in pins:
        free, after = untouched(draft), resolver.pin(draft, joint, point, may_turn=bool(joint % 2))
        free[joint] = False
        assert moved(draft, after) <= {SKELETON.joints[other] for other in (joint, *np.flatnonzero(free))}
        assert_array_equal(after.points[joint], point)
        assert_array_equal(untouched(after), free)
        assert ((after.points[free] >= 0) & (after.points[free] < photo.shape[1::-1])).all()
        draft = after
