import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import posecore
from posecore.data.sides import facing_camera
from posecore.structure.frame import OUTSIDE, Frame, exits, write_outside_priors
from posecore.structure.mixture import COMPONENTS, TABLE_RADIUS


@pytest.fixture(scope="module")
def estimator():
    return posecore.Estimator()


@given(st.integers(0, 1000))
def test_leaving_scores_as_the_best_offset_that_crosses_the_edge(estimator, seed):
    mixture, rng = estimator.model.mixture, np.random.default_rng(seed)
    joints, edge, end = len(mixture.skeleton), rng.integers(2, len(mixture.edges)), rng.integers(2)
    places, sides = rng.uniform(0, 20, (joints, 2, 2)).astype(np.float32), np.array([0.0, 0, 20, 20])
    priors, sure = np.zeros((joints - 1, 2, 2, COMPONENTS), np.float32), np.zeros((joints, 2), np.float32)
    write_outside_priors(mixture, places, sure, Frame(sides, sure[:, 0]), 1.0, priors)

    step = mixture.steps[edge]
    offsets = (np.indices(mixture.tables.shape[1:3])[::-1].transpose(1, 2, 0) - TABLE_RADIUS) * step
    others = places[mixture.edges[edge, end], 0] + (1 - 2 * end) * offsets
    beyond = np.maximum(sides[:2] - others, others - sides[2:]).max(axis=2) - 1
    best = [mixture.tables[edge][beyond >= slack].max(axis=0) for slack in (step, -step)]
    found = priors[edge, OUTSIDE, 0] if end else priors[edge, 0, OUTSIDE]
    assert (best[0] <= found).all() and (found <= best[1]).all()


def test_a_limb_is_marked_where_it_leaves_the_view():
    pose = np.array([[4.0, 6.0], [8.0, 14.0], [8.0, 30.0], [np.nan, np.nan]])
    (marks,) = exits(pose, np.array([[0, 1], [1, 2], [0, 3]]), (11, 21))
    np.testing.assert_array_equal(marks, [[np.nan] * 2, [6, 10], [np.nan] * 2, [np.nan] * 2])


@pytest.mark.parametrize(("cut", "unseen"), [("neck", ["nose"]), ("thigh", ["left_ankle", "right_ankle"])])
def test_joints_beyond_the_frame_are_left_unlabelled(estimator, pose_data, cut, unseen):
    labels, skeleton = posecore.read_labels(pose_data / "fashionista/train_50.json"), estimator.model.skeleton
    find, left_out, hips = labels.skeleton.find, [], []
    for photo in labels.photos:
        pixels, points = (
            posecore.load_photo(photo.path),
            facing_camera(photo.poses[0].points, labels.skeleton),
        )
        hip, knee, neck = points[[find("left_hip"), find("left_knee"), find("neck")]]
        top, bottom = (int(neck[1]), None) if cut == "neck" else (0, int(hip[1] + knee[1]) // 2)
        (pose,) = estimator.estimate(pixels[top:bottom], min_score=0).poses
        assert (pose.outside == ~pose.labelled).all()
        left_out += [pose.outside[skeleton.find(name)] for name in unseen]
        error = np.linalg.norm(pose.points[skeleton.find("left_hip")] + np.array([0, top]) - hip)
        hips.append(error < 0.3 * (hip[1] - neck[1]))
    assert np.mean(left_out) >= 0.7 and np.mean(hips) >= 0.7
