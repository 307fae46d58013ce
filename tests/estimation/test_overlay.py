import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from posecore.data.photos import load_photo
from posecore.data.pose import Pose
from posecore.data.skeleton import Skeleton, load_skeleton
from posecore.estimation import overlay
from posecore.estimation.results import Estimate, Maps

SKELETON = load_skeleton()
LEFT_WRIST, RIGHT_WRIST = SKELETON.find("left_wrist"), SKELETON.find("right_wrist")
BLACK = np.zeros((120, 160, 3), np.uint8)


def estimate_with(points=None, peak=(5, 7), origin=(10.0, 20.0), step=4.0):
    values = np.zeros((12, 14, len(SKELETON)), np.float32)
    values[*peak, LEFT_WRIST] = 1
    maps = Maps(values, origin, step)
    return Estimate(SKELETON, [] if points is None else [Pose(points)], (maps, maps), 30)


@given(st.floats(0, 30), st.floats(0, 30), st.floats(2, 8), st.sampled_from([None, LEFT_WRIST]))
def test_a_peak_is_drawn_where_the_map_puts_it(x, y, step, joint):
    picture = overlay.draw_overlay(BLACK, estimate_with(origin=(x, y), step=step), layer=0, joint=joint)
    weight = (picture.sum(-1) - 6.0).clip(0)
    centre = [(axis * weight).sum() / weight.sum() for axis in np.indices(weight.shape)[::-1]]
    assert centre == pytest.approx([x + 7 * step, y + 5 * step], abs=0.3)


def test_another_joints_map_is_dark():
    assert overlay.draw_overlay(BLACK, estimate_with(), layer=1, joint=RIGHT_WRIST).max() < 10


def test_no_opacity_leaves_the_photo():
    photo = np.random.default_rng(0).integers(0, 256, BLACK.shape, np.uint8)
    assert (overlay.draw_overlay(photo, estimate_with(), layer=0, opacity=0) == photo).all()


def test_joints_are_drawn_in_their_sides_colour_and_unlabelled_ones_not_at_all():
    points = np.full((len(SKELETON), 2), np.nan)
    points[[LEFT_WRIST, RIGHT_WRIST]] = (40, 60), (120, 30)
    picture = overlay.draw_overlay(BLACK, estimate_with(points))
    (red, _, blue), (other_red, _, other_blue) = picture[60, 40], picture[30, 120]
    assert red > blue and other_blue > other_red
    picture[52:69, 32:49] = picture[22:39, 112:129] = 0
    assert not picture.any() and not BLACK.any()


@given(st.lists(st.floats(-1e9, 1e9), min_size=26, max_size=26))
def test_joints_may_lie_anywhere(values):
    assert overlay.draw_overlay(BLACK, estimate_with(np.reshape(values, (13, 2)))).shape == BLACK.shape


def test_the_stages_are_saved_side_by_side(tmp_path):
    stages = overlay.draw_stages(BLACK, estimate_with())
    overlay.save_picture(stages, tmp_path / "stages.png")
    assert stages.shape == (120, 480, 3) and (load_photo(tmp_path / "stages.png") == stages).all()


def test_everyone_in_a_picture_has_lines_of_one_width():
    stick = Skeleton("stick", ("top", "bottom"), (-1, 0))
    people = [np.array([[100.0, 10], [100, 990]]), np.array([[300.0, 10], [300, 210]])]
    drawn = overlay.draw_skeletons(np.zeros((1000, 400, 3), np.uint8), people, stick)[110].any(axis=1)
    assert drawn[:200].sum() == drawn[200:].sum() > 0
