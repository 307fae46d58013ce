"""Files written at format version 1. They are never regenerated: a later version adds its own."""

import json
import shutil
from pathlib import Path

import numpy as np

import posecore
from posecore.data.store import STORE_NAME, LabelStore

FILES = Path(__file__).parent / "version-1"
EXPECTED = json.loads((FILES / "expected.json").read_text())


def test_the_model_still_gives_the_same_pose_and_maps():
    estimator = posecore.Estimator(FILES / "model.posemodel")
    estimate = estimator.estimate(posecore.load_photo(FILES / "figure.png"), EXPECTED["upper_body"])
    assert np.allclose(estimate.poses[0].points, EXPECTED["estimate"], atol=1.5)
    assert np.allclose([maps.values.sum() for maps in estimate.layers], EXPECTED["map_sums"], rtol=0.02)
    assert len(estimator.model.photo_hashes) == 24


def test_the_store_still_opens_whole(tmp_path):
    shutil.copy(FILES / "figure.png", tmp_path)
    shutil.copy(FILES / "store.sqlite", tmp_path / STORE_NAME)
    with LabelStore(tmp_path) as store:
        photo = store.get("figure.png")
    label, suggestion = photo.poses
    assert photo.split == "validation"
    np.testing.assert_array_equal(label.points[:12], EXPECTED["label"][:12])
    assert (label.occluded.nonzero()[0].tolist(), label.outside.nonzero()[0].tolist()) == ([3], [12])
    assert suggestion.suggested and suggestion.sides_assumed and not label.suggested
    np.testing.assert_array_equal(suggestion.points, EXPECTED["estimate"])
