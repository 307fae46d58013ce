"""No copy of a held-out photo is learnt from, and no synthetic photo is scored."""

import shutil
from dataclasses import replace

import pytest

import posecore
from posecore import PoseError
from posecore.data.photos import content_hash
from posecore.running.progress import no_progress
from posecore.training.job import Job
from posecore.training.preparation import prepare
from posecore.training.recipe import Recipe
from posecore.training.split import hold_out

pytest.importorskip("igl")
VIEW_SIZE = 16


@pytest.fixture
def real(demo_labels):
    labels = posecore.read_labels(demo_labels)
    return replace(labels, photos=labels.photos[:8])


@pytest.fixture(scope="module")
def copies(demo_labels, tmp_path_factory):
    labels, out = posecore.read_labels(demo_labels), tmp_path_factory.mktemp("copies")
    posecore.synthesize(replace(labels, photos=labels.photos[:8]), out, 16, largest=20)
    return posecore.read_labels(out)


def hashes(photos):
    return {photo.synthetic_from or content_hash(photo.path) for photo in photos}


@pytest.mark.parametrize("share", [0, 0.2])
def test_copies_follow_a_photo_that_was_tagged_and_renamed_later(real, copies, tmp_path, share):
    renamed = shutil.copy(real.photos[0].path, tmp_path / "renamed.jpg")
    real.photos[0] = replace(real.photos[0], path=renamed, split="validation")
    real.photos[1].split = "test"
    data, held = prepare(Job([real, copies], Recipe(validation=share)), VIEW_SIZE, no_progress)
    assert data.photo_hashes == hashes(real.photos[2:])
    assert (len(data.people), len(held)) == (18, 1 if share else 0)


def test_a_drawn_validation_set_is_real_and_the_same_with_copies_as_without(real, copies):
    learnt, held = hold_out([real, copies], 0.25)
    assert [photo.path for photo in held[0].photos] == [p.path for p in hold_out([real], 0.25)[1][0].photos]
    assert held[0].photos
    assert not held[1].photos
    assert (
        hashes(learnt[1].photos) == hashes(learnt[0].photos) == hashes(real.photos) - hashes(held[0].photos)
    )


def test_a_copy_tagged_validation_is_neither_learnt_nor_scored(real, copies):
    tagged = replace(copies, photos=[replace(photo, split="validation") for photo in copies.photos])
    learnt, held = hold_out([real, tagged], 0.25)
    assert not learnt[1].photos + held[1].photos
    mixed = replace(real, photos=real.photos + tagged.photos)
    assert posecore.evaluate(mixed, predictions=mixed).photos == len(real.photos)


def test_the_ratio_is_met_from_the_photos_that_are_learnt(real):
    halves = [replace(real, photos=real.photos[:3]), replace(real, photos=real.photos[3:])]
    data, held = prepare(Job(halves, Recipe(validation=0.25, synthetic=2)), VIEW_SIZE, no_progress)
    learners = len(real.photos) - len(held)
    assert held
    assert (len(data.people), len(data.photo_hashes)) == (3 * learners, learners)


def test_a_model_records_its_ratio_and_only_real_photos(real):
    options = {"trees": 8, "depth": 3, "views": 10, "layers": 1, "base": "none"}
    model = posecore.train(replace(real, photos=real.photos[:5]), "quick", synthetic=1, **options)
    assert (model.settings["recipe"]["synthetic"], model.settings["people"]) == (1, 10)
    assert model.photo_hashes == hashes(real.photos[:5])


def test_a_count_given_as_the_ratio_is_explained():
    with pytest.raises(PoseError, match="for each real person: at most 50, not 1200"):
        Recipe(synthetic=1200)
