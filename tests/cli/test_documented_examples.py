"""Each page's examples run in order, on part of the demo set. Trainings and syntheses are made tiny."""

import json
import re
import shlex
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
from PIL import Image
from typer.testing import CliRunner

import posecore
from posecore.cli import app
from posecore.data.formats import write_labels
from posecore.data.pose import Pose, match_joints
from posecore.detect.training import DetectorSettings
from posecore.training import basing

ROOT = Path(__file__).parents[2]
SCHEDULER = "tcp://10.0.0.1:8786"
"""The manual's. A cluster of the test's own takes its place."""
TINY = {"trees": 8, "depth": 4, "views": 16}
LATER_OPTIONS = {"--synthetic": "1", "--count": "2"}


def examples(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))


def commands(page):
    lines = (shlex.split(line, comments=True) for line in examples(page, "sh").splitlines())
    return [words[1:] for words in lines if words[:1] == ["posecore"]]


def shrunk(words):
    """Of an option given twice, the later counts."""
    options = {option: value for option, value in LATER_OPTIONS.items() if option in words}
    if words[0] == "train" and "--keep" not in words:
        options |= {f"--{name}": str(value) for name, value in TINY.items()}
    return words + [word for option in options.items() for word in option]


def as_lsp(labels):
    """With a neck between the shoulders, and the nose for a head top."""
    lsp, photos = posecore.load_skeleton("lsp"), []
    for photo in labels.photos:
        own = photo.poses[0].points
        points = match_joints(own, labels.skeleton, lsp)
        points[-2:] = own[1:3].mean(axis=0), own[0]
        photos.append(replace(photo, poses=[Pose(points)]))
    return replace(labels, skeleton=lsp, photos=photos)


PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if commands(page) or examples(page, "python")
]


@pytest.fixture
def run(demo_labels, tmp_path, monkeypatch, request):
    """Runs a page in a folder with the files that the examples name, and gives each command's result."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(posecore, "train", partial(posecore.train, **TINY))
    monkeypatch.setattr(basing, "guesses_a_person", lambda _: 1)
    monkeypatch.setattr(DetectorSettings, "for_people", lambda *_: (2, 40, 16))
    labels = posecore.read_labels(demo_labels)
    Path("demo").mkdir()
    labels.photos = [replace(p, path=Path(shutil.copy(p.path, tmp_path / "demo"))) for p in labels.photos[:8]]
    write_labels(labels, "demo/labels.json", "coco")
    write_labels(replace(labels, photos=labels.photos[:6]), "labels.json", "coco")
    write_labels(replace(labels, photos=labels.photos[6:8]), "test.json", "coco")
    write_labels(as_lsp(labels), "lsp", "lsp")
    for name in ("photo.jpg", "street.jpg", "photos/a.jpg", "photos/b.jpg", "catalogue/a.jpg"):
        Path(name).parent.mkdir(exist_ok=True)
        shutil.copyfile(labels.photos[0].path, name)
    Path("empty-scenes").mkdir()
    Image.linear_gradient("L").save("empty-scenes/wall.jpg")

    def resolved(word):
        if word == "thunder.onnx":
            shutil.copyfile(request.getfixturevalue("movenet"), word)
        if "://" in word:
            assert word == SCHEDULER
            return request.getfixturevalue("cluster").address
        return word

    def run_page(page):
        results = []
        for words in commands(page):
            results.append(CliRunner().invoke(app, [*map(resolved, shrunk(words))], catch_exceptions=False))
            assert results[-1].exit_code == 0, (words, results[-1].output)
            assert "--out" not in words or Path(words[words.index("--out") + 1]).exists()
        assert "://" not in examples(page, "python")
        exec(examples(page, "python"), {})
        return results

    return run_page


@pytest.mark.parametrize("page", [p for p in PAGES if p.name != "commands.md"], ids=lambda page: page.name)
def test_a_pages_examples_run(run, page):
    run(page)


def test_the_commands_do_what_their_page_says(run, tmp_path, capsys):
    page = ROOT / "docs/commands.md"
    predicted, trained, table, scores, *_ = run(page)
    assert "of 8 photos" in predicted.stderr
    assert len(list(tmp_path.glob("overlays/*"))) == len(list(tmp_path.glob("maps/*"))) == 8
    assert "Learnt 13 joints from 8 people" in trained.stderr
    assert "The model learnt from 8 photos" in table.stderr
    assert (tmp_path / "plots" / "accuracy.png").exists()
    keys = (key for key in json.loads(scores.stdout) if not key.startswith("loose_pcp_"))
    assert all(f"`{key}`" in page.read_text(encoding="utf-8") for key in keys)
    assert float(capsys.readouterr().out.splitlines()[-1].split()[0]) > 80
    assert posecore.load_model(tmp_path / "drawn.posemodel").settings["people"] == 20


@pytest.mark.parametrize("command", [command.callback.__name__ for command in app.registered_commands])
def test_every_option_is_in_the_manual(command):
    manual = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md"))
    options = set(re.findall(r"--[a-z][a-z-]+", CliRunner().invoke(app, [command, "--help"]).stdout))
    assert options and not {option for option in options if option not in manual}
