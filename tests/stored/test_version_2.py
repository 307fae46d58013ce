"""Files written at version 2, of version 1's photo, and the store's way there from version 1."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import posecore
from posecore.data.mask import Mask
from posecore.data.photos import photo_size
from posecore.data.store import STORE_NAME, Edit, LabelStore, read_store
from posecore.errors import PoseError

FILES = Path(__file__).parent
PHOTO = FILES / "version-1/figure.png"
LABEL = json.loads((FILES / "version-1/expected.json").read_text())["label"]


def laid_out(folder, version):
    shutil.copy(PHOTO, folder)
    return Path(shutil.copy(FILES / f"version-{version}/store.sqlite", folder / STORE_NAME))


def query(file, statement):
    with closing(sqlite3.connect(file)) as connection:
        return connection.execute(statement).fetchall()


def test_the_store_still_opens_whole(tmp_path):
    laid_out(tmp_path, 2)
    with LabelStore(tmp_path) as store:
        photo = store.get("figure.png")
    [pose] = photo.poses
    mask = pose.mask.pixels(photo_size(PHOTO))
    assert (photo.split, photo.synthetic_from) == ("validation", "ab" * 32)
    np.testing.assert_array_equal(pose.points[:12], LABEL[:12])
    assert pose.depths.tolist() == [0] * 6 + [1, 0, 0, -1, 0, 0, 0]
    assert mask[10:50, 20:45].all() and mask.sum() == 40 * 25


def test_reading_leaves_a_version_1_store_as_it_is(tmp_path):
    file = laid_out(tmp_path, 1)
    photo = read_store(file).get("figure.png")
    assert photo.synthetic_from is photo.poses[0].mask is None and not photo.poses[0].depths.any()
    assert file.read_bytes() == (FILES / "version-1/store.sqlite").read_bytes()


def test_an_edit_migrates_a_version_1_store_and_loses_nothing(tmp_path):
    file = laid_out(tmp_path, 1)
    old_row = "SELECT status, split, poses, sha256, look FROM photos WHERE status = 'suggested'"
    before = query(file, old_row)
    shutil.copy(PHOTO, tmp_path / "copy.png")
    mask = Mask.of(np.eye(9, dtype=bool))
    with LabelStore(tmp_path) as store:
        photo = store.get("figure.png")
        store.apply(
            Edit({"copy.png": replace(photo, poses=[replace(photo.poses[0], mask=mask)], synthetic_from="c")})
        )
    assert query(file, "PRAGMA user_version") == [(2,)]
    assert query(file, old_row) == before and len(before) == 1
    copy = read_store(file).get("copy.png")
    assert (copy.poses[0].mask, copy.synthetic_from) == (mask, "c")
    assert query(file, "PRAGMA table_info(photos)") == query(
        laid_out(tmp_path, 2), "PRAGMA table_info(photos)"
    )


def test_a_failed_edit_takes_its_migration_back(tmp_path):
    file = laid_out(tmp_path, 1)
    query(file, "CREATE TRIGGER refuse BEFORE INSERT ON photos BEGIN SELECT RAISE(ABORT, 'refused'); END")
    with LabelStore(tmp_path) as store, pytest.raises(PoseError, match="not saved"):
        store.apply(Edit({"figure.png": replace(store.get("figure.png"), split="test")}))
    assert query(file, "PRAGMA user_version") == [(1,)]
    assert read_store(file).get("figure.png").split == "validation"


def test_the_model_on_a_base_and_its_detector_still_find_the_same():
    expected = json.loads((FILES / "version-2/expected.json").read_text())
    model, photo = posecore.load_model(FILES / "version-2/model.posemodel"), posecore.load_photo(PHOTO)
    estimate = posecore.Estimator(model).estimate(photo)
    assert estimate.has_base and np.allclose(estimate.poses[0].points, expected["estimate"], atol=1.5)
    assert np.allclose(model.detector.detect(photo)[0].box, expected["box"], atol=1.5)
