import json

import numpy as np
import pytest

from posecore.data.joint_names import standard_name
from posecore.data.pose import match_pose
from posecore.data.skeleton import BUILT_IN, Skeleton, infer_skeleton, load_skeleton
from posecore.errors import PoseError


def save(tmp_path, *joints):
    path = tmp_path / "dress.json"
    path.write_text(json.dumps({"joints": [{"name": name, "parent": parent} for name, parent in joints]}))
    return path


@pytest.mark.parametrize(
    "name", ["Left Wrist", "left_wrist", "L_Wrist", "LWrist", "leftWrist", "wrist.L", " LEFT-WRIST ", "lwri"]
)
def test_spellings_of_a_joint_are_one_name(name):
    assert standard_name(name) == "left_wrist"


@pytest.mark.parametrize("name", ["L", "A", "7", "Tail base", "lapel", "Lapel", "LED", "Ärmel"])
def test_other_names_stay_as_they_are(name):
    assert standard_name(name) == name


def test_halpes_feet_are_twins_that_hang_from_the_ankles():
    skeleton = infer_skeleton(["Nose", "LAnkle", "RAnkle", "LHeel", "RHeel", "LBigToe", "RBigToe"])
    assert skeleton.mirror == (0, 2, 1, 4, 3, 6, 5)
    assert skeleton.parents[3:] == (1, 2, 1, 2)


@pytest.mark.parametrize(
    "pair", [("lhand", "rhand"), ("lefthand", "righthand"), ("HANDL", "HANDR"), ("rightheel", "leftheel")]
)
def test_a_side_that_is_run_together_with_its_part_still_makes_twins(pair):
    skeleton = infer_skeleton(["lsho", "rsho", *pair, "lapel"])
    assert skeleton.mirror == (1, 0, 3, 2, 4) and skeleton.can_mirror


@pytest.mark.parametrize(
    ("names", "can_mirror"),
    [
        (["left_eye", "right_eye", "face-0", "face-16"], False),
        (["left_thumb1", "right_thumb1", "left_thumb2", "right_thumb2", "nose"], True),
        (["1", "2", "left_3", "right_3"], True),
        (["K", "L", "R"], False),
    ],
)
def test_numbered_names_beside_named_twins_may_hide_more_twins(names, can_mirror):
    assert infer_skeleton(names).can_mirror == can_mirror


def test_a_users_skeleton_gets_its_twins_from_the_names(tmp_path):
    skeleton = load_skeleton(save(tmp_path, ("Collar", None), ("Left Hem", "collar"), ("hem_R", "Collar")))
    assert skeleton == Skeleton("dress", ("Collar", "left_hem", "right_hem"), (-1, 0, 0))
    assert skeleton.mirror == (0, 2, 1)
    assert Skeleton.from_dict(skeleton.to_dict()) == skeleton


@pytest.mark.parametrize(
    ("joints", "cause"),
    [
        ([], "1 to 256 joints"),
        ([(str(n), "0" if n else None) for n in range(300)], "1 to 256 joints"),
        ([("a", None), ("b", None)], "2 have none"),
        ([("a", None), ("b", "c"), ("c", "b")], "loop"),
        ([("a", None), ("b", "z")], "'z', is not a joint"),
        ([("L_Hip", None), ("left hip", "L_Hip")], "the same joint"),
        ([(None, None)], "printable"),
    ],
)
def test_a_bad_skeleton_file_is_refused_with_the_cause(tmp_path, joints, cause):
    with pytest.raises(PoseError, match=f"dress.json: .*{cause}"):
        load_skeleton(save(tmp_path, *joints))


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_skeleton_is_recognised_in_any_order_and_spelling(name):
    skeleton = load_skeleton(name)
    assert infer_skeleton([joint.replace("_", " ").title() for joint in skeleton.joints[::-1]]) == skeleton


def test_an_inferred_tree_follows_the_body():
    joints = infer_skeleton([*load_skeleton("lsp").joints, "nose", "hat"], [(15, 13)]).to_dict()["joints"]
    parents = {joint["name"]: joint["parent"] for joint in joints}
    expected = {
        "nose": None,
        "neck": "nose",
        "left_shoulder": "neck",
        "left_ankle": "left_knee",
        "hat": "head_top",
    }
    assert expected.items() <= parents.items()


def test_another_skeleton_keeps_shared_joints_and_invents_none(standing):
    pose = match_pose(standing("lsp", occluded=np.ones(14, bool)), load_skeleton("lsp"), load_skeleton())
    assert pose.labelled.tolist() == pose.occluded.tolist() == [False] + [True] * 12
    assert (pose.points[1:] == standing().points[1:]).all()
