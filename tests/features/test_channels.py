import cv2
import numpy as np
import pytest

from posecore.features import channels
from posecore.features.skin import bundled_skin_table, fit_skin_table
from posecore.features.stack import FILTERED, FINE, IMAGE_BANKS, ZERO_CHANNEL, allocate


def banks_of(rgb):
    """(rows, columns, channels)"""
    stack, (window,) = allocate([(rgb.shape[0] // 2, rgb.shape[1] // 2)], IMAGE_BANKS)
    channels.write_channels(stack, window, rgb, bundled_skin_table())
    cells = stack[window.top : window.top + window.rows, :, window.left : window.left + window.columns]
    assert cells.sum() == stack.sum(), "wrote outside the window"
    return cells.transpose(0, 2, 1, 3).reshape(window.rows, window.columns, -1)


@pytest.fixture
def noise():
    return np.random.default_rng(0).integers(0, 256, (30, 42, 3), np.uint8)


def test_the_paper_has_17_of_the_named_channels():
    assert len(channels.PAPER_CHANNELS) == 17
    assert len(set(channels.CHANNEL_NAMES)) == IMAGE_BANKS * 16
    assert channels.CHANNEL_NAMES[channels.PAPER_CHANNELS[-1]] == "skin"


def test_lightness_extremes_are_those_of_five_by_five_pixels(noise):
    padded = np.pad(cv2.cvtColor(noise, cv2.COLOR_RGB2Lab)[..., 0], 2, mode="edge")
    around = np.lib.stride_tricks.sliding_window_view(padded, (5, 5))[::2, ::2]
    found = banks_of(noise)[..., FILTERED * 16 :]
    assert np.array_equal(found[..., channels.LAB_MAX], around.max(axis=(2, 3)))
    assert np.array_equal(found[..., channels.LAB_MIN], around.min(axis=(2, 3)))
    assert not found[..., ZERO_CHANNEL].any()


@pytest.mark.parametrize("index", range(channels.BINS))
def test_stripes_vote_for_the_bin_of_their_gradient(index):
    y, x = np.mgrid[:42, :42]
    angle = np.pi * index / channels.BINS
    grey = (128 + 60 * np.sin((x * np.cos(angle) + y * np.sin(angle)) / 3)).astype(np.uint8)
    votes = banks_of(np.dstack([grey] * 3))[4:-4, 4:-4, channels.FIRST_BIN :][..., : channels.BINS]
    assert votes.mean(axis=(0, 1)).argmax() == index


def test_normalised_grey_ignores_brightness(noise):
    grey = np.dstack([noise[..., 0] // 2 + 40] * 3)
    assert np.abs(banks_of(grey)[..., 0].astype(int) - banks_of(grey + 40)[..., 0]).mean() < 4


@pytest.mark.parametrize(
    ("colour", "is_skin"),
    [((224, 172, 145), True), ((141, 95, 70), True), ((40, 140, 50), False), ((60, 90, 200), False)],
)
def test_skin_channel_knows_light_and_dark_skin(colour, is_skin):
    assert (banks_of(np.full((6, 6, 3), colour, np.uint8))[1, 1, FINE * 16 + channels.SKIN] > 128) == is_skin


def test_skin_table_learns_from_masks():
    photo = np.array([[(200, 40, 40), (40, 40, 200)]], np.uint8)
    table = fit_skin_table([(photo, np.array([[True, False]]))])
    assert (table[25, 5, 5], table[5, 5, 25], table[5, 25, 5]) == (255, 0, 0)
