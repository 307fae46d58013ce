import numpy as np
import pytest

from posecore.data.skeleton import load_skeleton
from posecore.features.channels import write_channels
from posecore.features.skin import bundled_skin_table
from posecore.features.stack import FINE, allocate, banks_with_maps, lanes_for
from posecore.layers.limbs import ALONG, LimbKinds, empty_patches
from posecore.layers.map_channels import LIKENESS, POOLED, SHARP, map_channel, write_maps


def stack_of(rgb, joints=13):
    stack, (window,) = allocate([(rgb.shape[0] // 2, rgb.shape[1] // 2)], banks_with_maps(joints))
    write_channels(stack, window, np.ascontiguousarray(rgb), bundled_skin_table())
    return stack, window


@pytest.mark.parametrize(("joints", "joint"), [(13, 4), (17, 16)])
def test_a_peak_becomes_a_sharp_a_pooled_and_a_colour_channel(joints, joint):
    rgb = np.full((82, 82, 3), (30, 140, 40), np.uint8)
    rgb[10:32, 10:32] = rgb[60:70, 60:70] = (200, 30, 30)
    stack, window = stack_of(rgb, joints)
    scores = np.full((21, 21, lanes_for(joints)), -9, np.float32)
    scores[5, 5, joint] = 1.0
    write_maps(stack, window, scores)

    def value(kind, row, column):
        bank, lane = divmod(map_channel(kind, joint), 16)
        return stack[window.top + row, bank, window.left + column, lane]

    assert [value(SHARP, 10, column) for column in (10, 11, 12)] == [208, 48, 0]
    assert [value(POOLED, 10, column) for column in (10, 14, 16)] == [208, 208, 0]
    assert value(LIKENESS, 32, 32) > 180
    assert value(LIKENESS, 32, 10) < 10


def limb_patch(rgb, child, ends):
    skeleton = load_skeleton()
    edge = [end for _, end in skeleton.edges].index(skeleton.joints.index(child))
    patches, _ = empty_patches(1)
    LimbKinds.of(skeleton).cut_patches(*stack_of(rgb), np.array([edge]), np.float32([ends]), patches)
    return patches.astype(int)


def test_a_right_limb_looks_like_its_mirrored_left_twin():
    rgb = np.random.default_rng(0).integers(0, 256, (82, 82, 3), np.uint8)
    left = limb_patch(rgb, "left_wrist", [(10.2, 8.1), (21.3, 27.2)])
    right = limb_patch(rgb[:, ::-1], "right_wrist", [(29.8, 8.1), (18.7, 27.2)])
    assert np.abs(left - right)[:, FINE:].max() <= 1


@pytest.mark.parametrize("degrees", [0, 40, 100, 200, 320])
def test_edges_along_a_limb_fall_in_one_bin_at_any_angle(degrees):
    along = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    y, x = np.mgrid[:82, :82] - 40.5
    grey = (200 * np.exp(-np.square(y * along[0] - x * along[1]) / 30)).astype(np.uint8)
    patch = limb_patch(np.dstack([grey] * 3), "left_knee", [20 - 9 * along, 20 + 9 * along])
    assert patch[ALONG // 2, FINE, :, 1:10].sum(axis=0).argmax() in (4, 5)
