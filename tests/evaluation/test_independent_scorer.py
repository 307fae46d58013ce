import json
import subprocess
import sys

import numpy as np
import pytest

from posecore.evaluation import evaluate, evaluate_people


@pytest.fixture
def scorer(pose_data):
    script = pose_data.parent / "tools" / "score.py"
    if not script.exists():
        pytest.skip("there is no tools/score.py beside POSE_DATA")
    return lambda *files: json.loads(subprocess.check_output([sys.executable, script, *files]))


def spoil(labels, out, never):
    """Write predictions that are the labels with noise, swapped sides, and lost joints and photos."""
    data, random = json.loads(labels.read_text()), np.random.default_rng(0)
    names = data["categories"][0]["keypoints"]
    twins = [
        names.index(n.replace("left", "right") if "left" in n else n.replace("right", "left")) for n in names
    ]
    people = [person for person in data["annotations"] if person.get("keypoints") and random.random() < 0.95]
    for person in people:
        joints = np.reshape(person["keypoints"], (-1, 3)).astype(float)
        joints[:, :2] += random.normal(0, 0.04 * max(person["bbox"][2:]), (len(names), 2))
        joints[(random.random(len(names)) < 0.03) | np.isin(names, never) | (joints[:, 2] == 0)] = 0
        person["keypoints"] = (joints[twins] if random.random() < 0.3 else joints).ravel().tolist()
        person["score"] = random.random()
    out.write_text(json.dumps(data | {"annotations": people}))
    return out


@pytest.mark.parametrize(
    ("name", "never"),
    [
        ("lsp/test.json", []),
        ("lsp/train_with_nose.json", ["nose", "left_wrist"]),
        ("fashionista/val.json", ["neck", "head_top"]),
        ("coco/people.json", []),
        ("coco/scenes.json", []),
    ],
)
def test_figures_agree_with_an_independent_scorer(scorer, pose_data, tmp_path, name, never):
    predictions = spoil(pose_data / name, tmp_path / "predictions.json", never)
    expected = scorer(pose_data / name, predictions)
    ours = evaluate(pose_data / name, predictions=predictions).to_dict()
    assert {key: ours[key] for key in expected} == pytest.approx(expected, abs=0.1)
    assert 20 < ours["pck@0.2"] < 95


def test_an_lsp_folder_is_scored_on_its_test_half(scorer, pose_data, tmp_path):
    predictions = spoil(pose_data / "lsp/test.json", tmp_path / "predictions.json", [])
    expected = scorer(pose_data / "lsp/test.json", predictions)
    ours = evaluate(pose_data / "lsp", predictions=predictions).to_dict()
    # test.json rounds the labels of joints.mat to 0.1 px, which tips a few joints over a threshold.
    assert {key: ours[key] for key in expected} == pytest.approx(expected, abs=0.3)


@pytest.mark.parametrize(("name", "never"), [("coco/scenes.json", []), ("parse/test.json", ["head_top"])])
def test_average_precisions_agree_with_an_independent_scorer(scorer, pose_data, tmp_path, name, never):
    predictions = spoil(pose_data / name, tmp_path / "predictions.json", never)
    data, random = json.loads(predictions.read_text()), np.random.default_rng(1)
    data["annotations"] = [
        person
        | {
            "id": number,
            "score": random.random(),
            "bbox": np.multiply(person["bbox"], random.normal(1, 0.15, 4)).tolist(),
        }
        for number, person in enumerate(data["annotations"] * 2, 1)
    ]
    predictions.write_text(json.dumps(data))
    expected = scorer(pose_data / name, predictions, "--people")
    ours = evaluate_people(pose_data / name, predictions=predictions).to_dict()
    assert {key: ours[key] for key in expected} == pytest.approx(expected, abs=0.1)
    assert 5 < ours["part_ap"] < ours["box_ap"] < 95
