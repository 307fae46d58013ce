"""Files that other tools wrote."""

import json

import numpy as np
import pytest
from scipy.io import loadmat
from typer.testing import CliRunner

from posecore.cli import app
from posecore.data.formats import read_labels
from posecore.data.pose import match_joints
from posecore.data.sides import facing_camera
from posecore.errors import PoseError


def people(labels):
    return [pose for photo in labels.photos for pose in photo.poses]


def points(labels):
    return np.array([pose.points for pose in people(labels) if pose.labelled.any()])


def convert(*arguments):
    return CliRunner().invoke(app, ["convert", *map(str, arguments)], catch_exceptions=False)


@pytest.mark.parametrize(("sides", "published"), [("observer", "jointsOC.mat"), ("person", "joints.mat")])
def test_converting_lsp_gives_the_published_labels(pose_data, tmp_path, sides, published):
    assert convert(pose_data / "lsp", tmp_path / "out", "--to", "lsp", "--sides", sides).exit_code == 0
    written = loadmat(tmp_path / "out/joints.mat")["joints"]
    assert written.shape == (3, 14, 2000)
    assert np.array_equal(written, loadmat(pose_data / "lsp" / published)["joints"])
    assert {pose.sides_assumed for pose in people(read_labels(tmp_path / "out"))} == {sides == "observer"}


@pytest.mark.parametrize(("name", "assumed"), [("lsp", False), ("parse", True)])
def test_mat_files_agree_with_their_coco_copies(pose_data, name, assumed):
    labels, expected = read_labels(pose_data / name), read_labels(pose_data / name / "test.json")
    labels.photos = [photo for photo in labels.photos if photo.split == "test"]
    assert [photo.path for photo in labels.photos] == [photo.path for photo in expected.photos]
    np.testing.assert_allclose(points(labels), points(expected), atol=0.051)
    assert {pose.sides_assumed for pose in people(labels)} == {assumed}


def test_the_flag_means_occluded_in_lsp_and_labelled_in_lsp_extended(pose_data):
    occluded = [pose.occluded for pose in people(read_labels(pose_data / "lsp"))]
    assert np.array_equal(occluded, loadmat(pose_data / "lsp/joints.mat")["joints"][2].T)
    extended = read_labels(pose_data / "lspet")
    assert np.array_equal(
        [p.labelled for p in people(extended)], loadmat(pose_data / "lspet/joints.mat")["joints"][:, 2].T
    )
    assert all(photo.path.is_file() for photo in extended.photos)


def test_the_fashionpose_index_agrees_with_its_coco_source(pose_data):
    index = read_labels(pose_data / "fashionista/index_fashionpose_layout.txt")
    source = read_labels(pose_data / "fashionista/train.json")
    expected = [
        facing_camera(match_joints(p, source.skeleton, index.skeleton), index.skeleton)
        for p in points(source)[:40]
    ]
    np.testing.assert_allclose(points(index)[:, 1:], np.array(expected)[:, 1:], atol=0.51)


def test_coco_and_yolo_samples_hold_the_same_people(pose_data, tmp_path):
    coco = read_labels(pose_data / "formats/coco/annotations.json")
    assert (len(coco.photos), len(people(coco)), len(points(coco))) == (4, 14, 12)
    arguments = (pose_data / "formats/yolo/labels", tmp_path / "out.json", "--to", "coco")
    with pytest.raises(PoseError, match="--photos"):
        convert(*arguments)
    convert(*arguments, "--photos", pose_data / "formats/coco")
    coco.photos.sort(key=lambda photo: photo.path)
    np.testing.assert_allclose(points(read_labels(tmp_path / "out.json")), points(coco), atol=0.01)


@pytest.mark.parametrize(
    ("name", "keypoints"),
    [
        ("pose_2dim.yaml", [10, 20, 2, 20, 40, 2, 30, 60, 2, 40, 80, 2]),
        ("pose_3dim.txt", [10, 20, 1, 0, 0, 0, 30, 60, 1, 0, 0, 0]),
    ],
)
def test_yolo_samples_of_four_joints(pose_data, tmp_path, name, keypoints):
    convert(
        pose_data / "formats/yolo" / name, tmp_path / "out.json", "--to", "coco", "--photo-size", "100x200"
    )
    first, _ = json.loads((tmp_path / "out.json").read_text())["annotations"]
    assert first["keypoints"] == pytest.approx(keypoints)


def test_cvat_samples_match_joints_by_label(pose_data):
    assert points(read_labels(pose_data / "formats/cvat/annotations.xml"))[:, [0, 3]].tolist() == [
        [[797.51, 449.77], [1249.72, 310.54]]
    ]
    grouped = read_labels(pose_data / "formats/cvat/pose_grouping.xml")
    assert points(grouped).shape == (2, 5, 2)
    assert [pose.box and pose.box[:2] for pose in people(grouped)] == [(1337.91, 602.29), None]


def test_the_deeplabcut_sample_with_its_short_and_empty_rows(pose_data):
    labels = read_labels(pose_data / "formats/deeplabcut/CollectedData_LM.csv")
    assert labels.skeleton.joints == tuple("ABCDE")
    assert [len(photo.poses) for photo in labels.photos] == [2, 3, 0, 2]
    nan = np.nan
    xs = [pose.points[:, 0] for pose in labels.photos[1].poses]
    np.testing.assert_equal(
        np.array(xs), [[12, nan, 15, nan, nan], [17, nan, 20, nan, nan], [nan, nan, nan, 22, 24]]
    )
