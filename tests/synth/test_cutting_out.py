from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import posecore
from posecore.body.fitting import fit_body
from posecore.synth.cutout import Stroke, cut_out
from posecore.synth.mincut import Grid


def overlap(one, other):
    return (one & other).sum() / (one | other).sum()


@given(st.integers(0, 10**6))
def test_the_cut_is_the_cheapest_of_all(seed):
    gains = np.random.default_rng(seed).normal(0, 2, (3, 4)).astype(np.float32)

    def cost(sides):
        straight = (sides[:, 1:] != sides[:, :-1], sides[:, :, 1:] != sides[:, :, :-1])
        slanted = (sides[:, 1:, 1:] != sides[:, :-1, :-1], sides[:, 1:, :-1] != sides[:, :-1, 1:])
        outline = sum(s.sum((1, 2)) for s in straight) + sum(s.sum((1, 2)) for s in slanted) / 2**0.5
        return 0.5 * outline - (sides * gains).sum((1, 2))

    found = Grid(np.zeros((3, 4, 3), np.float32), 0.5).cut(gains, 2000) > 0.5
    every = np.array(list(product((False, True), repeat=12))).reshape(-1, 3, 4)
    assert cost(found[None])[0] == pytest.approx(cost(every).min(), abs=0.01)


@pytest.mark.parametrize("zoom", [1, 4])
def test_the_cut_follows_the_clothes_and_not_the_bare_body(studio, zoom):
    size = (160 * zoom, 190 * zoom)
    photo, (pose,), (truth,) = studio.shoot((80 * zoom, 45 * zoom), unit=40 * zoom, size=size)
    fit = fit_body(pose, studio.skeleton)
    assert overlap(cut_out(photo, fit), truth) > max(0.88, overlap(fit.figure.silhouette(size) > 0, truth))


def test_a_stroke_adds_the_bag_under_it_and_another_takes_it_away(studio):
    photo, (pose,), _ = studio.shoot()
    bag = np.s_[86:98, 118:132]
    photo[bag] = (250, 240, 0)
    fit = fit_body(pose, studio.skeleton)
    start = cut_out(photo, fit)
    start[bag] = False
    line = np.array([(122, 92), (128, 92)])

    added = cut_out(photo, fit, strokes=[Stroke(line, 2, True)], start=start)
    assert added[bag].mean() > 0.85
    assert (added[:, :95] == start[:, :95]).all()
    assert cut_out(photo, fit, strokes=[Stroke(line, 2, False)], start=added)[bag].mean() < 0.25


def test_street_photos_are_cut_out_much_as_their_masks_are(pose_data):
    labels, scores = posecore.read_labels(pose_data / "street/model_labelled.json"), []
    for photo in labels.photos[:12]:
        truth = np.asarray(Image.open(pose_data / f"street/masks/{photo.path.stem}.png")) > 0
        fit = fit_body(photo.poses[0], labels.skeleton)
        scores.append(overlap(cut_out(posecore.load_photo(photo.path), fit), truth))
    assert np.mean(scores) > 0.87
