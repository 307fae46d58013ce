"""YOLO data sets as they lie in people's projects."""

import shutil

import pytest
import yaml

from posecore.data.formats import read_labels, write_labels
from posecore.data.skeleton import load_skeleton


@pytest.fixture
def dataset(labels, tmp_path):
    labels.photos[2].split = "validation"
    write_labels(labels, tmp_path / "set", "yolo")
    return tmp_path / "set"


def settings_of(dataset):
    return yaml.safe_load((dataset / "data.yaml").read_text())


def save_yaml(file, dataset, **changes):
    file.parent.mkdir(exist_ok=True)
    file.write_text(yaml.safe_dump(settings_of(dataset) | changes))
    return file


def photos_of(source):
    return [(photo.path, photo.split) for photo in read_labels(source).photos]


@pytest.mark.parametrize(("place", "start"), [(".", "set"), ("project", "../set"), ("project", "{}")])
def test_a_yaml_outside_the_set_leads_to_its_labels_and_no_others(dataset, tmp_path, place, start):
    shutil.copytree(dataset, tmp_path / "other")
    start = start.format(dataset.as_posix())
    splits = {"train": f"{start}/images/train", "val": [f"{start}/images/val"]}
    assert photos_of(save_yaml(tmp_path / place / "my.yaml", dataset, **splits)) == photos_of(dataset)


@pytest.mark.parametrize("copy", ["backup/labels", "runs/pose/predict/labels"])
def test_other_label_folders_in_the_root_are_not_part_of_the_set(dataset, copy):
    expected = photos_of(dataset)
    shutil.copytree(dataset / "labels/train", dataset / copy)
    assert photos_of(dataset) == photos_of(dataset / "data.yaml") == expected


def test_a_copied_set_is_read_without_the_original_that_its_yaml_names(dataset, tmp_path):
    save_yaml(dataset / "data.yaml", dataset, train=str(dataset / "images/train"))
    copy = shutil.copytree(dataset, tmp_path / "copy")
    assert [path.is_relative_to(copy) for path, _ in photos_of(copy)] == [True] * 3


@pytest.mark.parametrize("source", [".", "labels", "labels/train"])
def test_a_class_list_is_passed_over_but_not_labels_named_like_a_licence(dataset, source):
    (dataset / "labels/train/classes.txt").write_text("person\n")
    for file in (dataset / "labels/train/1.txt", dataset / "images/train/1.jpg"):
        file.rename(file.with_stem("license_plate"))
    assert [path.name for path, _ in photos_of(dataset / source)][:2] == ["2.jpg", "license_plate.jpg"]


def test_joints_have_the_names_of_the_class_that_is_labelled(dataset, labels):
    names = {0: list("abcdefghijklm"), 1: list(labels.skeleton.joints)}
    save_yaml(dataset / "data.yaml", dataset, kpt_names=names)
    for file in dataset.glob("labels/*/*.txt"):
        file.write_text("1" + file.read_text()[1:])
    assert read_labels(dataset).skeleton == labels.skeleton


def test_unnamed_joints_keep_their_twins(dataset, labels, tmp_path):
    read = read_labels(save_yaml(dataset / "data.yaml", dataset, kpt_names=None))
    assert read.skeleton.joints[:3] == ("1", "left_2", "right_2")
    write_labels(read, tmp_path / "out", "yolo")
    assert settings_of(tmp_path / "out")["flip_idx"] == list(labels.skeleton.mirror)


@pytest.mark.parametrize(
    ("flip_idx", "is_coco"),
    [
        (None, True),
        (list(range(17)), True),
        (list(load_skeleton("coco").mirror), True),
        ([0, 4, 5, 6, 1, 2, 3, 7, 8, 9, 10, 14, 15, 16, 11, 12, 13], False),
    ],
)
def test_17_joints_are_cocos_unless_they_pair_up_otherwise(folder, flip_idx, is_coco):
    (folder / "1.txt").write_text("0 0.5 0.5 1 1" + " 0.4 0.6 2" * 17)
    (folder / "data.yaml").write_text(yaml.safe_dump({"kpt_shape": [17, 3], "flip_idx": flip_idx}))
    assert (read_labels(folder).skeleton == load_skeleton("coco")) == is_coco
