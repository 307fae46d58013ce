import json
import lzma
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import posecore
from posecore.cli import app
from posecore.data.formats import write_labels
from posecore.data.labels import LabelledPhoto, LabelSet
from posecore.data.pose import Pose, match_joints
from posecore.data.skeleton import infer_skeleton
from posecore.errors import PoseError


@pytest.fixture
def two_people(demo_labels):
    labels = posecore.read_labels(demo_labels)
    return replace(labels, photos=labels.photos[:2])


def guessed(labels, *poses_by_photo):
    photos = [
        LabelledPhoto(photo.path, poses) for photo, poses in zip(labels.photos, poses_by_photo, strict=True)
    ]
    return LabelSet(labels.skeleton, photos)


def test_a_double_is_a_false_alarm_and_a_wrong_part_costs_only_that_part(two_people):
    one, other = (photo.poses[0] for photo in two_people.photos)
    points = other.points.copy()
    points[two_people.skeleton.find("left_wrist")] += 300
    found = guessed(
        two_people,
        [replace(one, score=0.9), replace(one, score=0.8)],
        [replace(other, points=points, score=0.7)],
    )
    figures = posecore.evaluate_people(two_people, predictions=found).figures
    assert figures["box_ap"] == figures["ap_torso"] == round(50 + 50 * 2 / 3, 1)
    assert figures["ap_forearm"] == round((figures["box_ap"] + 50) / 2 + 0.001, 1)
    assert figures["ap_head"] is None


def test_finding_someone_too_small_to_count_is_not_wrong(two_people):
    small = Pose(np.full((len(two_people.skeleton), 2), np.nan), box=(0, 0, 20, 40))
    one, other = (replace(photo.poses[0], score=0.5) for photo in two_people.photos)
    two_people.photos[0].poses.append(small)
    found = guessed(two_people, [replace(small, score=1), one], [other])
    result = posecore.evaluate_people(two_people, predictions=found)
    assert (result.people, result.figures["box_ap"], result.figures["part_ap"]) == (2, 100, 100)
    assert any("Ignored 1 person" in note for note in result.notes)
    assert (
        posecore.evaluate_people(two_people, predictions=guessed(two_people, [], [])).figures["box_ap"] == 0
    )
    with pytest.raises(PoseError, match="nothing to score"):
        posecore.evaluate_people(guessed(two_people, [small], []), predictions=found)


@pytest.mark.parametrize("parts", [("hip", "knee", "ankle"), ("shoulder", "elbow", "wrist")])
def test_a_skeleton_of_part_of_the_body_is_matched_with_whole_people(two_people, parts):
    whole = two_people.skeleton
    part = infer_skeleton([name for name in whole.joints if name.endswith(parts)])
    poses = ([Pose(match_joints(photo.poses[0].points, whole, part))] for photo in two_people.photos)
    partial = guessed(replace(two_people, skeleton=part), *poses)
    assert posecore.evaluate_people(partial, predictions=two_people).figures["part_ap"] == 100
    assert posecore.evaluate_people(two_people, predictions=partial).figures["box_ap"] == 100


def test_the_command_prints_and_plots_the_precision(two_people, tmp_path):
    labels = str(tmp_path / "labels.json")
    write_labels(two_people, tmp_path / "labels.json", "coco")
    words = ["evaluate", labels, "--people", "--predictions", labels]
    assert "Scored 2 people in 2 photos" in CliRunner().invoke(app, [*words, "--plots", str(tmp_path)]).output
    assert Image.open(tmp_path / "precision_recall.png").width > 1000
    printed = json.loads(CliRunner().invoke(app, [*words, "--json"]).stdout)
    assert printed["precisions"]["box"] == [100] * len(printed["recalls"])


def test_a_networks_borrowed_detector_counts_as_having_seen_the_bundled_models_photos(pose_data, tmp_path):
    pytest.importorskip("onnxruntime")
    packed = pose_data / "peers/movenet-lightning.onnx.xz"
    (network := tmp_path / "lightning.onnx").write_bytes(lzma.decompress(packed.read_bytes()))
    labels = posecore.read_labels(pose_data / "lsp/train.json")
    labels.photos = labels.photos[:1]
    assert posecore.evaluate_people(labels, network).learnt_from == 1
    assert posecore.evaluate(labels, network).learnt_from == 0
