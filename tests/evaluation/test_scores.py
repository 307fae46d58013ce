from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from posecore.data.labels import LabelledPhoto, LabelSet
from posecore.data.pose import Pose, match_joints
from posecore.data.skeleton import load_skeleton
from posecore.errors import PoseError
from posecore.evaluation import evaluate, evaluate_people
from posecore.evaluation.mistakes import Kind

LSP = load_skeleton("lsp")
# An upper body of 100, so that pixels are percent. Arm bones are 50 long and leg bones 80.
LEFT = {"shoulder": (30, 0), "elbow": (60, 40), "wrist": (90, 80), "hip": (20, 100), "knee": (20, 180),
        "ankle": (20, 260)}  # fmt: skip
STANDING = (
    {"neck": (0, -10), "head_top": (0, -60)}
    | {f"left_{name}": (x, y) for name, (x, y) in LEFT.items()}
    | {f"right_{name}": (-x, y) for name, (x, y) in LEFT.items()}
)


def pose(score=None, **shifts):
    return Pose(np.array([np.add(STANDING[name], shifts.get(name, 0.0)) for name in LSP.joints]), score=score)


def label_set(poses, skeleton=LSP):
    return LabelSet(skeleton, [LabelledPhoto(Path(name), list(found)) for name, found in poses.items()])


def score(*predictions):
    """Score one prediction a photo against the standing pose; None is a photo where nobody was found."""
    found = {f"{number}.jpg": [each] if each else [] for number, each in enumerate(predictions)}
    return evaluate(label_set({name: [pose()] for name in found}), predictions=label_set(found))


def test_pck_counts_the_twelve_limb_joints_within_each_threshold():
    result = score(pose(left_wrist=(12, 0), right_wrist=(0, 20), left_knee=(21, 0), head_top=(90, 0)))
    assert [result.figures[f"pck@{limit}"] for limit in (0.1, 0.15, 0.2)] == [75.0, 83.3, 91.7]
    assert result.curves["left_wrist"] == [0] * 12 + [100] * 39
    assert result.curves["limb joints"][15] == 83.3


def test_strict_pcp_needs_both_ends_and_loose_pcp_their_mean():
    figures = score(pose(left_wrist=(26, 0), right_wrist=(25, 0))).figures
    assert (figures["pcp_forearm"], figures["pcp_limbs"], figures["pcp"]) == (50, 87.5, 90)
    assert (figures["loose_pcp_forearm"], figures["loose_pcp"]) == (100, 100)


def test_a_person_seen_from_behind_is_scored_as_the_observer_sees_them():
    assert score(Pose(pose().points[list(LSP.mirror)])).figures["pck@0.1"] == 100


def test_a_photo_without_a_prediction_counts_as_wrong_and_is_mentioned():
    result = score(pose(), None)
    assert (result.figures["pck@0.2"], result.figures["pcp"]) == (50, 50)
    assert result.notes == ["No person was found in 1 photo: counted as wrong."]


def test_unlabelled_joints_and_photos_without_a_torso_are_left_out():
    labels = label_set({"a.jpg": [pose(left_wrist=np.nan)], "b.jpg": [pose(left_hip=np.nan)], "c.jpg": []})
    result = evaluate(labels, predictions=label_set({"a.jpg": [pose(left_wrist=(99, 0))]}))
    assert (result.photos, result.skipped, result.figures["pck@0.1"], result.figures["pcp"]) == (
        1,
        2,
        100,
        100,
    )


def test_figures_that_need_a_joint_the_model_lacks_are_none():
    thirteen = load_skeleton("fashionpose")
    predictions = label_set({"a.jpg": [Pose(match_joints(pose().points, LSP, thirteen))]}, thirteen)
    result = evaluate(label_set({"a.jpg": [pose()]}), predictions=predictions)
    assert (result.figures["pcp"], result.figures["pcp_head"], result.figures["pcp_limbs"]) == (
        None,
        None,
        100,
    )
    assert "head_top" not in result.curves
    assert not any(result.mistakes.values())


def test_the_best_scoring_prediction_is_the_one_scored():
    predictions = label_set({"a.jpg": [pose(0.2, left_knee=(90, 0)), pose(0.9)]})
    assert evaluate(label_set({"a.jpg": [pose()]}), predictions=predictions).figures["pck@0.1"] == 100


def test_mistakes_are_sorted_by_kind_and_then_worst_first():
    crossed = pose(left_ankle=(-40, 0), right_ankle=(40, 0))
    result = score(
        pose(), pose(left_wrist=(25, 0)), crossed, pose(left_wrist=(45, 0)), pose(neck=(70, 0)), None
    )
    named = {
        kind: [(each.path.stem, each.joint) for each in found] for kind, found in result.mistakes.items()
    }
    assert named == {
        Kind.SWAP: [("2", "right_ankle")],
        Kind.NEAR_MISS: [("3", "left_wrist"), ("1", "left_wrist")],
        Kind.GROSS_MISS: [("5", None), ("4", "neck")],
    }


def test_only_the_test_split_is_scored():
    labels = label_set({"a.jpg": [pose()], "b.jpg": [pose()]})
    labels.photos[1].split = "test"
    result = evaluate(labels, predictions=label_set({"b.jpg": [pose()]}))
    assert (result.photos, result.figures["pcp"]) == (1, 100)
    assert result.notes == ["Scoring the test split: 1 of 2 photos."]


def test_namesakes_are_told_apart_by_their_folders():
    moved = Pose(pose().points + 500)
    labels = label_set({"/here/a/1.jpg": [pose()], "/here/b/1.jpg": [moved], "/here/c/1.jpg": [pose()]})
    result = evaluate(labels, predictions=label_set({"/there/b/1.jpg": [moved], "/there/a/1.jpg": [pose()]}))
    assert result.figures["pck@0.1"] == 66.7
    assert result.notes == ["No prediction for 1 photo: counted as wrong."]


@pytest.mark.parametrize(
    ("names", "cause"),
    [(["/a/1.jpg", "/b/1.jpg"], "several predictions"), (["/a/2.jpg"], "none of the labelled")],
)
def test_predictions_that_cannot_be_matched_are_refused(names, cause):
    with pytest.raises(PoseError, match=cause):
        evaluate(label_set({"/c/1.jpg": [pose()]}), predictions=label_set({name: [pose()] for name in names}))


@given(st.integers(0, 10**6), st.floats(0.1, 30), st.floats(0, 6.28))
def test_scores_ignore_scale_and_rotation_and_loose_is_never_below_strict(seed, scale, angle):
    noisy = pose().points + np.random.default_rng(seed).normal(0, 15, (len(LSP), 2))
    turn = scale * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    plain = score(Pose(noisy))
    labels, predictions = (label_set({"a.jpg": [Pose(points @ turn)]}) for points in (pose().points, noisy))
    assert evaluate(labels, predictions=predictions).figures == plain.figures
    assert plain.figures["loose_pcp"] >= plain.figures["pcp"]
    assert all(curve == sorted(curve) for curve in plain.curves.values())


def test_estimates_in_fractions_take_the_size_of_the_labelled_photo():
    truth, found = label_set({"1.jpg": [pose()]}), label_set({"1.jpg": [Pose(pose().points / (300, 400))]})
    found.photos[0].in_fractions = True
    for labels, predictions in ((truth, found), (found, truth)):
        with pytest.raises(PoseError, match="need their photo's size"):
            evaluate(labels, predictions=predictions)
    truth.photos[0].size = (300, 400)
    assert evaluate(truth, predictions=found).figures["pck@0.1"] == 100


@pytest.mark.parametrize("scorer", [evaluate, evaluate_people])
def test_a_yolo_label_whose_photo_is_missing_is_left_out_and_the_rest_are_scored(scorer):
    found = label_set({"1.jpg": [pose()]})
    truth = label_set({"1.jpg": [pose()], "2.jpg": [Pose(pose().points / (300, 400))]})
    truth.photos[1].in_fractions = True
    result = scorer(truth, predictions=found)
    assert result.photos == 1
    assert result.notes == ["Left out 1 missing photo, such as 2.jpg: YOLO labels need their photo's size."]
