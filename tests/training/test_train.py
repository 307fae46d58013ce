import os
import pickle
import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import posecore
from posecore.data.photos import content_hash
from posecore.detect.training import STAGE as DETECTOR
from posecore.errors import PoseError
from posecore.estimation.reading import Reading
from posecore.features.views import Pyramid
from posecore.models.shelf import Shelf, read_entry
from posecore.running.messages import Growth, send
from posecore.running.process import BackgroundProcess
from posecore.settings import PRESETS
from posecore.training.background import train_and_describe
from posecore.training.checkpoint import load_checkpoint
from posecore.training.job import Job
from posecore.training.people import Person
from posecore.training.recipe import Recipe
from posecore.training.timing import Countdown, Forecast, forecast
from posecore.training.train import train_to_file
from posecore.training.validation import accuracy

BRIEF = {"trees": 8, "depth": 5, "views": 40, "validation": 0.2}


@pytest.fixture(scope="module")
def labels(demo_labels):
    return posecore.read_labels(demo_labels)


@pytest.fixture(scope="module")
def model(labels):
    return posecore.train(labels, base="none", **BRIEF)


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "whole.posemodel"
    posecore.save_model(model, path)
    return path


def run_command(*words, cwd):
    command = [sys.executable, "-m", "posecore.cli", "train", *map(str, words)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


def same(one, other):
    return np.array_equal(one.forest.tests, other.forest.tests) and np.array_equal(
        one.forest.leaves, other.forest.leaves
    )


def crash_in(stage):
    def progress(now, done, total):
        if now == stage:
            raise MemoryError

    return progress


def test_validation_photos_are_scored_and_not_learnt_from(model, labels):
    unseen = [photo for photo in labels.photos if content_hash(photo.path) not in model.photo_hashes]
    assert len(unseen) == model.settings["validation"]["people"] == 24 - model.settings["people"] == 5
    assert model.settings["validation"]["accuracy"] > 40


def test_watching_changes_nothing_and_the_forecast_names_every_stage(labels, saved, tmp_path):
    seen, stages = [], {}
    job = Job([labels], Recipe(**BRIEF), checkpoint=tmp_path / "checkpoint", observe=seen.append)
    train_to_file(job, tmp_path / "out", lambda stage, *_: stages.setdefault(stage))
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [saved.read_bytes()]
    assert [(growth.stage, len(growth.model.layers)) for growth in seen] == [
        ("Layer 1", 1),
        ("Layer 2", 2),
        ("Limbs", 2),
        ("Offsets", 2),
    ]
    assert list(stages) == list(forecast(job).stages)


def test_a_stop_does_not_wait_for_the_detector_and_keeps_the_forests(labels, model, tmp_path):
    steps = []
    job = Job([labels], Recipe(**BRIEF, detector=True), start=model, wants_stop=lambda: DETECTOR in steps)
    kept = train_to_file(job, tmp_path / "out", lambda stage, *_: steps.append(stage))
    assert steps.count(DETECTOR) == 1 and kept.detector is None and kept.settings["stopped"]
    assert same(kept.offsets, model.offsets)


def test_a_person_whom_the_model_puts_outside_the_photo_is_missed_in_validation(model, monkeypatch):
    monkeypatch.setattr(Reading, "outside", np.ones(len(model.skeleton), bool))
    points = np.random.default_rng(0).uniform(0, 90, (1, len(model.skeleton), 2))
    assert (
        accuracy(model, [Person(Pyramid(np.zeros((90, 90, 3), np.uint8)), points, 40, 0)], model.skeleton)
        == 0
    )


def test_the_command_resumes_to_the_very_model_of_an_unbroken_training(labels, demo_labels, saved, tmp_path):
    out, checkpoint = tmp_path / "m.posemodel", tmp_path / "m.posemodel.unfinished"
    assert "no layer was finished" in run_command(demo_labels, "--out", out, "--resume", cwd=tmp_path).stderr
    with pytest.raises(MemoryError):
        train_to_file(Job([labels], Recipe(**BRIEF), checkpoint=checkpoint), out, crash_in("Layer 2"))
    assert len(load_checkpoint(checkpoint).model.layers) == 1 and not out.exists()
    refused = run_command(demo_labels, "--out", out, "--resume", "--depth", 6, cwd=tmp_path)
    assert refused.returncode == 1 and "with --depth 5" in refused.stderr
    refused = run_command(demo_labels, "--out", out, "--resume", "--base", "bundled", cwd=tmp_path)
    assert refused.returncode == 1 and "with --base none" in refused.stderr
    resumed = run_command(demo_labels, "--out", out, "--resume", "--trees", 8, "--base", "none", cwd=tmp_path)
    assert (
        "Validation: " in resumed.stderr
        and out.read_bytes() == saved.read_bytes()
        and not checkpoint.exists()
    )


def test_the_command_writes_no_model_under_the_name_of_a_network(demo_labels, tmp_path):
    refused = run_command(demo_labels, "--out", "mine.ONNX", cwd=tmp_path)
    assert refused.returncode == 1 and ".posemodel" in refused.stderr and not list(tmp_path.iterdir())


def test_layer_2_is_retrained_on_a_kept_layer_1(labels, model):
    new = posecore.train(labels, seed=1, keep=model, **BRIEF | {"validation": 0.5})
    assert same(new.layers[0], model.layers[0]) and not same(new.layers[1], model.layers[1])
    assert new.photo_hashes == model.photo_hashes, "only photos that layer 1 never saw may be held out"


def test_the_command_retrains_the_structure_alone(demo_labels, model, saved, tmp_path):
    options = ("--keep", saved, "--retrain", "structure", "--clusters", 3, "--trees", 8, "--views", 20)
    assert run_command(demo_labels, "--out", "new.posemodel", *options, cwd=tmp_path).returncode == 0
    new = posecore.load_model(tmp_path / "new.posemodel")
    assert all(map(same, (*new.layers, new.offsets), (*model.layers, model.offsets)))
    assert not same(new.limbs, model.limbs) and new.mixture.clusters.shape[1] == 3
    assert read_entry(tmp_path / "new.posemodel").settings.endswith("clusters 3, 2 layers kept")


@pytest.mark.skipif(os.name != "posix", reason="reads a POSIX priority")
def test_a_training_process_has_the_lowest_priority_from_its_start(labels, tmp_path):
    task = partial(train_and_describe, Job([labels], Recipe(**BRIEF)), tmp_path / "out")
    process = BackgroundProcess(task, lambda message: None)
    try:
        assert os.getpriority(os.PRIO_PROCESS, process.pid) == 19
    finally:
        process.cancel()


def test_a_worker_ends_when_its_parent_does(labels, tmp_path):
    command = [sys.executable, "-m", "posecore.running.child"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as worker:
        job = Job([labels], Recipe(**BRIEF | {"trees": 1024}))
        send(partial(train_and_describe, job, tmp_path / "out"), worker.stdin)
        while not isinstance(pickle.load(worker.stdout), Growth):
            pass
        worker.communicate()  # Closes its stdin, as the death of a window does.
    assert worker.returncode == 1 and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preset": "fast"}, "no preset 'fast'"),
        ({"depth": 30}, "depth must be from 2 to 10"),
        ({"validation": 10}, "validation must be from 0 to 0.5"),
        ({"patch_size": float("nan")}, "patch size must be"),
        ({"retrain": "everything"}, "layer2 or structure"),
        ({"layers": 1}, "no layer 2"),
        ({"skeleton": posecore.load_skeleton("coco")}, "only their own skeleton"),
    ],
)
def test_impossible_options_are_refused(labels, model, options, message):
    with pytest.raises(PoseError, match=message):
        posecore.train(labels, keep=model, **options)


def test_too_few_labels_are_told_how_many_are_needed(labels):
    with pytest.raises(PoseError, match=r"at least 5 .* have 3"):
        posecore.train(replace(labels, photos=labels.photos[:3]), validation=0.2)


@given(st.integers(8, 1024), st.sampled_from(list(PRESETS)))
def test_a_layer_gets_the_trees_asked_for_in_whole_groups(trees, preset):
    assert all(0 <= layer.trees - trees < 8 for layer in Recipe(preset, trees=trees).settings(50).layers)


def test_the_time_left_follows_the_real_pace_but_not_a_compilation():
    now = [0.0]
    countdown = Countdown(Forecast(10, {"one": 100, "two": 100}), clock=lambda: now[0])
    assert countdown.seconds_left == 200
    countdown.report("one", 0, 10)
    countdown.skip()
    for now[0], report in ((500, ("one", 1, 10)), (680, ("two", 0, 10))):
        countdown.report(*report)
    assert countdown.share_done == 0.5 and countdown.seconds_left == pytest.approx(200, rel=0.05)


def test_a_read_only_folder_keeps_its_models_elsewhere_and_no_name_is_used_twice(model, tmp_path):
    posecore.save_model(model, Shelf(tmp_path).new_path())
    tmp_path.chmod(0o555)
    try:
        shelf = Shelf(tmp_path)
        posecore.save_model(model, shelf.new_path())
        assert [(path.stem, path.is_relative_to(tmp_path)) for path in shelf.models()] == [
            ("model-2", False),
            ("model-1", True),
        ]
    finally:
        tmp_path.chmod(0o755)
