import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from posecore.features.stack import GRID, PADDING, allocate
from posecore.features.views import Pyramid, View


@given(st.lists(st.tuples(st.integers(1, 40), st.integers(1, 40)), min_size=1, max_size=70))
def test_no_probe_reaches_another_window_or_leaves_the_stack(shapes):
    stack, windows = allocate(shapes, 1)
    owners = np.full((stack.shape[0], stack.shape[2]), -1)
    for index, w in enumerate(windows):
        owners[w.top : w.top + w.rows, w.left : w.left + w.columns] = index
    for index, w in enumerate(windows):
        rows, columns = np.ogrid[-PADDING : w.rows + PADDING, -PADDING : w.columns + PADDING]
        flat = (rows + w.top) * owners.shape[1] + columns + w.left
        assert flat.min() >= 0
        assert set(np.unique(owners.ravel()[flat])) == {-1, index}
        assert (owners == index).sum() == np.prod(shapes[index])


@given(st.floats(0.08, 2), st.integers(0, 3), st.integers(100, 300), st.integers(80, 180))
def test_a_spot_stays_in_place_through_views_and_maps(zoom, turns, x, y):
    rows, columns = np.mgrid[:261, :403]
    spot = 255 * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * 18**2))
    pyramid = Pyramid(np.dstack([spot.astype(np.uint8)] * 3))
    view = View.of_box(pyramid.low, pyramid.high, zoom, turns)
    cells = pyramid.render(view)[..., 0].reshape(view.shape[0], 2, -1, 2).mean(axis=(1, 3))

    def centre(values):
        return np.array([(values * axis).sum() for axis in np.indices(values.shape)[::-1]]) / values.sum()

    assert view.turns == turns
    assert np.allclose(view.to_photo(centre(cells)), (x, y), atol=0.5)
    maps = view.as_maps(cells[..., None], spacing=1)
    assert np.allclose(maps.origin + centre(maps.values[..., 0]) * maps.step, (x, y), atol=0.5)
    assert view.as_maps(cells[::GRID, ::GRID, None]).step == GRID * maps.step
