from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageEnhance

from posecore.data.formats import read_labels
from posecore.data.photos import content_hash
from posecore.training.duplicates import group_alike
from posecore.training.screening import FEWEST_PEOPLE
from posecore.training.split import hold_out

SHOTS, FRAMES = 10, 3


@pytest.fixture(scope="module")
def bursts(demo_labels, tmp_path_factory):
    """Each shot three times: shifted, brightened, resized and compressed anew."""
    demo, folder, photos = read_labels(demo_labels), tmp_path_factory.mktemp("bursts"), []
    for shot, photo in enumerate(demo.photos[:SHOTS]):
        image = Image.open(photo.path)
        for frame in range(FRAMES):
            moved = image.crop((8 * frame, 6 * frame, 460 + 8 * frame, 620 + 6 * frame))
            path = folder / f"{shot}_{frame}.jpg"
            ImageEnhance.Brightness(moved).enhance(1 + 0.02 * frame).reduce(1 + frame).save(path, quality=70)
            photos.append(replace(photo, path=path))
    return replace(demo, photos=photos)


def names(label_sets):
    return {photo.path.stem for labels in label_sets for photo in labels.photos}


def shots(label_sets):
    return {name.split("_")[0] for name in names(label_sets)}


def tagged(labels, **tags):
    photos = [replace(photo, split=tags.get(f"p{photo.path.stem}")) for photo in labels.photos]
    return replace(labels, photos=photos)


def test_the_frames_of_a_burst_are_one_group_and_other_shots_are_not(bursts):
    groups = group_alike([photo.path for photo in bursts.photos]).reshape(SHOTS, FRAMES)
    assert (groups == groups[:, :1]).all() and len(np.unique(groups)) == SHOTS


def test_the_known_near_duplicates_of_lsp_are_found(pose_data):
    photos = read_labels(pose_data / "lsp").photos
    numbers = (550, 1366, 483, 1211, 371, 1622, 88, 833)
    assert group_alike([photos[number - 1].path for number in numbers]).tolist() == [0, 0, 2, 2, 4, 4, 6, 6]


@settings(max_examples=15)
@given(st.sets(st.integers(0, SHOTS * FRAMES - 1), min_size=FEWEST_PEOPLE), st.floats(0.01, 0.5))
def test_no_shot_is_on_both_sides_no_photo_is_lost_and_enough_are_left(bursts, chosen, share):
    labels = replace(bursts, photos=[bursts.photos[index] for index in sorted(chosen)])
    training, held = hold_out([labels], share)
    assert shots(training).isdisjoint(shots(held))
    assert names(training) | names(held) == names([labels])
    assert len(names(training)) >= FEWEST_PEOPLE


def test_the_share_is_met_whatever_the_order_and_however_often_a_photo_is_listed(bursts):
    _, held = hold_out([bursts], 0.2)
    _, again = hold_out([replace(bursts, photos=bursts.photos[::-1]), bursts], 0.2)
    assert len(names(held)) == 6 and names(again) == names(held)


def test_tags_take_the_place_of_the_share_and_bring_their_bursts(bursts):
    training, held = hold_out([tagged(bursts, p3_1="validation", p5_0="test")], 0.5)
    assert names(held) == {"3_0", "3_1", "3_2"}
    assert names([bursts]) - names(training) == names(held) | {"5_0"}


def test_what_kept_layers_have_seen_is_never_scored(bursts):
    learnt = {content_hash(photo.path) for photo in bursts.photos[FRAMES::FRAMES]}
    assert shots(hold_out([bursts], 0.3, learnt)[1]) == {"0"}
