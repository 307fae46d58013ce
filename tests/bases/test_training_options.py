"""A base together with training's other options."""

from dataclasses import replace

import numpy as np
import pytest

import posecore
from posecore.cli.train import train as train_command
from posecore.data.formats import write_labels
from posecore.data.skeleton import infer_skeleton
from posecore.errors import PoseError
from posecore.running.progress import no_progress
from posecore.training.checkpoint import load_checkpoint, save_checkpoint
from posecore.training.job import Job
from posecore.training.recipe import Recipe
from posecore.training.train import train_to_file

BRIEF = {"preset": "quick", "trees": 8, "depth": 4, "views": 12, "clusters": 3}
ARMS = infer_skeleton(["nose", *(f"{s}_{j}" for s in ("left", "right") for j in ("shoulder", "elbow"))])


@pytest.fixture(scope="module")
def labels(demo_labels):
    labels = posecore.read_labels(demo_labels)
    return replace(labels, photos=labels.photos[:6])


@pytest.fixture(scope="module")
def job(labels):
    """Of a skeleton without a torso, which has no size of its own."""
    return Job([labels], Recipe(validation=0.2, **BRIEF), ARMS).standing_on()


@pytest.fixture(scope="module")
def saved(job, tmp_path_factory):
    train_to_file(job, path := tmp_path_factory.mktemp("model") / "arms.posemodel", no_progress)
    return path


def test_a_skeleton_without_a_torso_is_measured_as_its_base_measures_it(saved, demo_labels):
    model = posecore.load_model(saved)
    photo = posecore.load_photo(demo_labels.parent / "figure_20.jpg")
    own, base = (posecore.Estimator(each).estimate(photo).upper_body for each in (model, model.base.model))
    assert own == pytest.approx(base, rel=0.25) and model.base.adapter.errors.max() < 0.1


def test_a_training_resumed_on_other_threads_gives_the_same_file(job, saved, tmp_path, monkeypatch):
    def crash(stage, done, total):
        if stage == "Layer 2":
            raise MemoryError

    monkeypatch.setenv("POSE_THREADS", "3")
    job = replace(job, checkpoint=tmp_path / "unfinished")
    with pytest.raises(MemoryError):
        train_to_file(job, tmp_path / "out", crash)
    resumed = replace(job, start=load_checkpoint(job.checkpoint).model, base=None)
    train_to_file(resumed, tmp_path / "out", no_progress)
    assert (tmp_path / "out").read_bytes() == saved.read_bytes()


def test_the_command_resumes_when_told_the_same_base_again(saved, labels, tmp_path):
    save_checkpoint(posecore.load_model(saved), [], tmp_path / "m.posemodel.unfinished")
    write_labels(labels, tmp_path / "labels.json", "coco")
    train_command([tmp_path / "labels.json"], tmp_path / "m.posemodel", base="bundled", resume=True)
    assert posecore.load_model(tmp_path / "m.posemodel").base


def test_stopping_at_the_first_trees_keeps_a_model_that_finds_people(job, labels, tmp_path):
    train_to_file(replace(job, wants_stop=lambda: True), tmp_path / "out", no_progress)
    estimate = posecore.Estimator(tmp_path / "out").estimate(posecore.load_photo(labels.photos[0].path))
    assert estimate.has_base and len(estimate.layers) == 2 and estimate.poses[0].labelled.all()


def test_kept_layers_keep_their_base_and_its_adapter(saved, labels):
    old = posecore.load_model(saved)
    new = posecore.train(replace(labels, photos=labels.photos[1:]), keep=old, retrain="structure", **BRIEF)
    assert np.array_equal(new.base.adapter.weights, old.base.adapter.weights)
    assert np.array_equal(new.proportions, old.proportions) and new.photo_hashes >= old.photo_hashes


def test_backgrounds_also_silence_the_base(labels, demo_labels):
    decoys = posecore.find_photos(demo_labels.parent)[4:]  # They hold people, whom the base finds.
    estimator = posecore.Estimator(posecore.train(labels, backgrounds=decoys, **BRIEF))
    assert sum(bool(estimator.estimate(posecore.load_photo(path, 480)).poses) for path in decoys[:6]) <= 1


def test_a_model_of_the_paper_preset_is_no_base(labels, paper_model):
    with pytest.raises(PoseError, match="can't be a base"):
        posecore.train(labels, base=paper_model)
