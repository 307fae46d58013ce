import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from posecore import PoseError, read_labels
from posecore.cli import app

FILE_FORMATS = ["coco", "fashionpose", "cvat", "deeplabcut"]


@pytest.fixture(autouse=True)
def demo(demo_labels, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(demo_labels.parent, "demo")


def convert(words):
    return CliRunner().invoke(app, ["convert", *words.split()], catch_exceptions=False)


@pytest.mark.parametrize("to", sorted(set(FILE_FORMATS) - {"fashionpose"}))
def test_only_an_earlier_export_in_the_same_format_is_replaced(to):
    for name in FILE_FORMATS:
        convert(f"demo {name} --to {name}")
    Path("theirs").write_text(json.dumps(json.loads(Path("coco").read_text()) | {"info": {}}))
    Path("notes").write_text("shoot at noon")
    for name in {*FILE_FORMATS, "theirs", "notes"} - {to}:
        before = Path(name).read_bytes()
        with pytest.raises(PoseError, match=f"{name}: exists and is not an earlier .* export"):
            convert(f"demo {name} --to {to}")
        assert Path(name).read_bytes() == before
    assert convert(f"demo {to} --to {to}").exit_code == 0


def test_a_fashionpose_file_is_never_replaced_since_an_export_looks_like_any_other():
    Path("mine.txt").write_text(line := f"demo/figure_01.jpg 0 0 90 90 0 13{' 50 60' * 13}\n")
    with pytest.raises(PoseError, match=r"mine\.txt: exists and may hold someone's own labels"):
        convert("demo mine.txt --to fashionpose")
    assert Path("mine.txt").read_text() == line


def test_a_target_that_ends_in_a_slash_is_a_folder():
    convert("demo new/ --to cvat")
    assert len(read_labels("new/labels.xml").photos) == 24


def test_a_folders_own_labels_are_replaced_only_when_the_file_is_named():
    convert("demo other.json --to coco --sides observer")
    before = Path("demo/labels.json").read_bytes()
    with pytest.raises(PoseError, match=r"labels\.json: exists; to replace it, give the file"):
        convert("other.json demo --to coco")
    assert Path("demo/labels.json").read_bytes() == before


@pytest.mark.parametrize("to", ["coco", "yolo"])
def test_an_export_is_not_replaced_by_nothing(to):
    data = json.loads(Path("demo/labels.json").read_text())
    data["annotations"] = [annotation | {"score": 0.5} for annotation in data["annotations"]]
    Path("demo/poses.json").write_text(json.dumps(data))
    convert(f"demo/labels.json out --to {to}")
    with pytest.raises(PoseError, match=r"holds no labels, so .*out is left as it is.*--suggestions"):
        convert(f"demo/poses.json out --to {to}")
    assert sum(len(photo.poses) for photo in read_labels("out").photos) == 24
    assert convert(f"demo/poses.json out --to {to} --suggestions").exit_code == 0


def test_yolo_labels_without_photos_take_the_given_size():
    Path("1.txt").write_text("0 0.5 0.5 1 1 0.25 0.5 2")
    with pytest.raises(PoseError, match=r"1\.jpg: not found, and YOLO labels need"):
        convert("1.txt out.json --to coco")
    assert "fractions" not in convert("1.txt out.json --to coco --photo-size 640x480").stderr
    assert read_labels("out.json").photos[0].poses[0].points.tolist() == [[160, 240]]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/stdout")
def test_a_dash_is_standard_output_which_gets_absolute_paths_and_keeps_what_it_holds():
    (file := Path("all.txt")).write_text("earlier\n")
    with file.open("a") as output:
        command = [sys.executable, "-m", "posecore.cli", "convert", "demo", "-", "--to", "fashionpose"]
        subprocess.run(command, stdout=output, check=True)
    assert file.read_text().startswith(f"earlier\n{Path.cwd()}/demo/figure_01.jpg ")
    with pytest.raises(PoseError, match="is a folder, so it cannot go to a pipe"):
        convert("demo - --to yolo")


@pytest.mark.skipif(os.name != "posix", reason="needs named pipes")
def test_a_pipe_in_the_place_of_labels_or_a_photo_is_not_waited_for():
    os.mkfifo("pipe.json")
    with pytest.raises(PoseError, match="not a regular file"):
        convert("pipe.json out.json --to coco")
    Path("demo/figure_01.jpg").unlink()
    os.mkfifo("demo/figure_01.jpg")
    assert "Could not copy 1 photo" in convert("demo out --to labelme").stderr
