"""Masks and depth choices stay with their person, and the synthetic mark with its photo."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

from posecore.data import edits, sides
from posecore.data.formats import read_labels, write_labels
from posecore.data.importing import plan_import
from posecore.data.labels import LabelledPhoto, LabelSet
from posecore.data.mask import Mask
from posecore.data.pose import Depth, match_pose
from posecore.data.skeleton import load_skeleton
from posecore.data.store import Edit, LabelStore
from posecore.errors import PoseError

SKELETON = load_skeleton()
MASK = Mask.of(np.tri(120, 160, dtype=bool))


@pytest.fixture
def mended(standing):
    return edits.choose_depth(standing(mask=MASK), SKELETON.find("left_wrist"), Depth.AWAY)


def chosen(pose, skeleton=SKELETON):
    return {skeleton.joints[joint]: pose.depths[joint] for joint in np.flatnonzero(pose.depths)}


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=40)))
def test_a_mask_gives_its_pixels_back(pixels):
    assert (Mask.of(pixels).pixels(pixels.shape[::-1]) == pixels).all()


def test_a_damaged_mask_is_a_clear_error():
    with pytest.raises(PoseError, match="cut-out is damaged"):
        Mask(MASK.png[:60]).pixels((160, 120))


def test_edits_keep_the_mask_and_a_depth_stays_on_its_limb(mended):
    moved = edits.move_pose(edits.place_joint(edits.clear_joint(mended, 0), 1, 5, 5), 2, 2)
    assert moved.mask == MASK and chosen(moved) == {"left_wrist": Depth.AWAY}
    assert chosen(sides.swap_limbs(mended, SKELETON, arms=True)) == {"right_wrist": Depth.AWAY}
    as_lsp = match_pose(mended, SKELETON, load_skeleton("lsp"))
    assert as_lsp.mask == MASK and chosen(as_lsp, load_skeleton("lsp")) == {"left_wrist": Depth.AWAY}


def test_a_pose_copied_to_another_photo_leaves_them_behind(mended):
    copy = edits.copy_pose(mended)
    assert copy.mask is None and not chosen(copy)


def test_imported_corrections_keep_the_mask_with_its_person(folder, standing, mended):
    with LabelStore(folder) as store:
        store.apply(
            Edit({"1.jpg": LabelledPhoto(folder, [mended]), "2.jpg": LabelledPhoto(folder, [mended])})
        )
        theirs = [
            LabelledPhoto(folder / "1.jpg", [standing(x=100), standing(x=42)]),
            LabelledPhoto(folder / "2.jpg", [standing(x=100)]),
        ]
        store.apply(plan_import(store, LabelSet(SKELETON, theirs)).edit(replace=["1.jpg", "2.jpg"]))
        stranger, corrected = store.get("1.jpg").poses
        assert stranger.mask is store.get("2.jpg").poses[0].mask is None
        assert corrected.mask == MASK and chosen(corrected) == {"left_wrist": Depth.AWAY}


@pytest.mark.parametrize("is_labelled_already", [False, True])
def test_the_synthetic_mark_survives_coco_and_the_store(labels, folder, tmp_path, is_labelled_already):
    with LabelStore(folder) as store:
        if is_labelled_already:
            store.apply(plan_import(store, labels).edit())
        labels.photos[1] = replace(labels.photos[1], synthetic_from="f00d")
        write_labels(labels, tmp_path / "set.json")
        store.apply(plan_import(store, read_labels(tmp_path / "set.json")).edit())
    assert [photo.synthetic_from for photo in read_labels(folder).photos] == [None, "f00d", None]


def test_a_format_that_drops_the_mark_says_so(labels, tmp_path):
    labels.photos[0].synthetic_from = "f00d"
    assert 'CVAT XML cannot hold 1 "synthetic" mark.' in write_labels(labels, tmp_path / "set.xml", "cvat")


def test_a_mark_that_is_no_hash_is_refused(tmp_path):
    (tmp_path / "set.json").write_text(
        json.dumps({"images": [{"id": 1, "file_name": "a.jpg", "synthetic_from": 7}]})
    )
    with pytest.raises(PoseError, match='image 1: "synthetic_from"'):
        read_labels(tmp_path / "set.json")
