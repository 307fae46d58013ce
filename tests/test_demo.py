import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from posecore.data.formats import read_labels
from posecore.data.photos import load_photo
from posecore.data.sides import facing_camera
from posecore.data.skeleton import load_skeleton
from posecore.demo.pictures import draw_picture, write_demo_set


def test_the_seed_decides_the_picture():
    assert np.array_equal(draw_picture(3, seed=1)[0], draw_picture(3, seed=1)[0])
    assert not np.array_equal(draw_picture(3, seed=1)[0], draw_picture(3, seed=2)[0])


@settings(max_examples=20)
@given(st.integers(0, 1000), st.integers(0, 1000))
def test_a_figure_is_whole_faces_the_camera_and_has_skin_at_its_nose(number, seed):
    picture, pose = draw_picture(number, seed)
    assert (pose.points > 0).all() and (pose.points < picture.shape[1::-1]).all()
    assert np.array_equal(facing_camera(pose.points, load_skeleton()), pose.points)
    x, y = pose.points[0].round().astype(int)
    red, green, blue = picture[y, x]
    assert red > green > blue


def test_the_shipped_set_is_what_the_code_draws(demo_labels, tmp_path):
    shipped, drawn = read_labels(demo_labels), read_labels(write_demo_set(tmp_path, count=3))
    assert len(shipped.photos) == 24
    assert shipped.skeleton == load_skeleton("fashionpose")
    for old, new in zip(shipped.photos, drawn.photos, strict=False):
        np.testing.assert_allclose(old.poses[0].points, new.poses[0].points)
        assert np.abs(load_photo(old.path).astype(int) - load_photo(new.path)).mean() < 1
