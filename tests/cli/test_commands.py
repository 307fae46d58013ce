import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from importlib.metadata import version

import pytest
from PIL import Image

from posecore import read_labels, write_labels

POSECORE = [sys.executable, "-m", "posecore.cli"]
needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX terminal and file names")


@pytest.fixture
def folder(demo_labels, tmp_path):
    return shutil.copytree(demo_labels.parent, tmp_path / "demo")


@pytest.fixture
def posecore(folder):
    return lambda *words: subprocess.run([*POSECORE, *words], cwd=folder, capture_output=True, text=True)


def test_help_lists_the_commands_without_loading_the_numeric_libraries():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *POSECORE[1:], "--help"], capture_output=True
    )
    assert all(name in result.stdout for name in (b"predict", b"train", b"evaluate", b"convert"))
    imported = {line.split()[-1] for line in result.stderr.decode().splitlines()}
    assert not imported & {"numpy", "numba", "cv2", "PIL", "scipy"}


@pytest.fixture(scope="module")
def six(demo_labels, tmp_path_factory):
    """A label file of six demo photos, and the bundled model's scores on it."""
    labels = read_labels(demo_labels)
    file = tmp_path_factory.mktemp("six") / "labels.json"
    write_labels(replace(labels, photos=labels.photos[:6]), file)
    return file, json.loads(subprocess.check_output([*POSECORE, "evaluate", file, "--json"]))


def test_scoring_saved_predictions_equals_scoring_the_model(posecore, six):
    file, direct = six
    assert posecore("predict", file, "--out", "poses.json").returncode == 0
    saved = json.loads(posecore("evaluate", file, "--predictions", "poses.json", "--json").stdout)
    assert saved["pck@0.2"] == pytest.approx(direct["pck@0.2"], abs=0.4)
    assert (direct["photos"], direct["learnt_from"]) == (6, 0)
    assert direct["pck@0.2"] > 70


def test_the_table_compares_the_layers_with_and_without_the_structure(posecore, six):
    file, result = six
    table = posecore("evaluate", file).stdout
    stages, rows = result["stages"], {" ".join(line.split()) for line in table.splitlines()}
    assert list(stages) == ["layer 1", "layer 1 + structure", "layer 2", "layer 2 + structure", "whole model"]
    assert stages["whole model"].items() <= result.items()
    assert stages["layer 1"]["pck@0.2"] < stages["layer 1 + structure"]["pck@0.2"]
    assert stages["layer 1"]["pck@0.2"] < stages["layer 2"]["pck@0.2"]
    for name, figures in stages.items():
        assert f"{name} {figures['pck@0.1']} {figures['pck@0.2']} {figures['pcp_limbs']}" in rows


@needs_posix
def test_a_bare_list_of_photos_is_estimated_into_a_pipe(posecore, folder):
    (folder / "list.json").write_text('{"images": [{"id": 1, "file_name": "figure_01.jpg"}]}')
    result = posecore("predict", "list.json", "--out", "/dev/stdout")
    written = json.loads(result.stdout)
    assert result.returncode == 0 and len(written["annotations"]) == 1
    assert (folder / "figure_01.jpg").samefile(written["images"][0]["file_name"])


def test_the_table_names_both_kinds_of_pcp(posecore):
    table = posecore("evaluate", "labels.json", "--predictions", "labels.json").stdout
    rows = [" ".join(line.split()) for line in table.splitlines()]
    assert {"Part Strict PCP Loose PCP", "left wrist 100.0 100.0 100.0", "head - -"} <= set(rows)


@needs_posix
def test_a_batch_reports_broken_and_empty_photos_under_their_literal_names(posecore, folder):
    (folder / "[red]\x1b[2J.jpg").write_bytes(b"not a photo")
    Image.new("RGB", (300, 400), "grey").save(folder / "wall.png")
    result = posecore("predict", "[red]\x1b[2J.jpg", "wall.png", "figure_01.jpg", "--out", "poses.json")
    assert result.returncode == 1
    empty, hint, broken, summary = result.stderr.splitlines()
    assert empty == "wall.png: no person found" and "--people" in hint
    assert broken.startswith(r"[red]\x1b[2J.jpg: not a")
    assert summary == "Found a person in 1 of 3 photos; 1 failed. Wrote poses.json"
    assert len(json.loads((folder / "poses.json").read_text())["annotations"]) == 1


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("predict gone.jpg --out poses.json", "gone.jpg: No such file"),
        ("predict . --out poses.json --model figure_01.jpg", "figure_01.jpg: "),
        ("train labels.json --out labels.json", "labels.json: is one of the inputs"),
        ("train labels.json --out labels.json/new.posemodel", "Not a directory"),
        ("train labels.json --out notes.txt", "notes.txt: exists and is not a model"),
        ("train labels.json --out new.posemodel --skeleton spider", "spider"),
        ("train labels.json --out new.posemodel --backgrounds gone", "gone: No such file"),
        ("evaluate gone.json", "gone.json"),
        ("evaluate labels.json --predictions labels.json --model m", "give no model"),
        ("evaluate labels.json --plots notes.txt", "notes.txt: Not a directory"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(posecore, folder, command, message):
    (folder / "notes.txt").write_text("shoot at noon")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = posecore(*command.split())
    [line] = result.stderr.splitlines()
    assert result.returncode == 1
    assert line.startswith("Error: ") and message in line
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@needs_posix
def test_training_shows_a_bar_and_ctrl_c_stops_it_cleanly(folder):
    screen, terminal = os.openpty()
    command = [*POSECORE, "train", "labels.json", "--out", "new.posemodel"]
    before, shown = set(folder.iterdir()), b""
    environment = os.environ | {"TERM": "xterm", "PYTHONUTF8": "1"}
    with subprocess.Popen(
        command, cwd=folder, stderr=terminal, env=environment, preexec_fn=hear_ctrl_c
    ) as process:
        os.close(terminal)
        while b"-:--:--" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        with contextlib.suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert process.returncode == 130
    assert b"Traceback" not in shown
    assert set(folder.iterdir()) == before


def hear_ctrl_c():
    """A test run in the background would pass on its own deafness to the signal."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_estimates_are_not_trained_on_and_are_converted_only_on_request(posecore, folder):
    (folder / "labels.json").unlink()
    assert posecore("predict", "figure_01.jpg", "--out", "poses.json").returncode == 0
    assert posecore("train", ".", "--out", "../m.posemodel").returncode == 1
    convert = ("convert", ".", "../out.json", "--to", "coco")
    said = posecore(*convert).stderr
    assert "Left out 1 unaccepted suggestion" in said and "only with --suggestions" in said
    assert "Read 1 person" in posecore(*convert, "--suggestions").stderr


def test_the_version_is_the_packages():
    assert subprocess.check_output([*POSECORE, "--version"], text=True).strip() == version("pose-studio")


def test_names_that_the_output_cannot_encode_are_spelt_out(posecore, folder, monkeypatch):
    data = json.loads((folder / "labels.json").read_text())
    data["images"][0]["file_name"] = "写真.jpg"
    (folder / "labels.json").write_text(json.dumps(data))
    (folder / "poses.json").write_text(json.dumps(data | {"annotations": data["annotations"][1:]}))
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert (
        r"\u5199\u771f.jpg (no person"
        in posecore("evaluate", "labels.json", "--predictions", "poses.json").stdout
    )
