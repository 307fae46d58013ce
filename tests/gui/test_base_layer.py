"""A base's maps in the views and the inspector."""

import pytest
from posestudio.display import View

import posecore


@pytest.fixture(scope="module")
def based(demo_labels, tmp_path_factory):
    path = tmp_path_factory.mktemp("based") / "based.posemodel"
    labels = posecore.read_labels(demo_labels)
    del labels.photos[8:]
    posecore.save_model(posecore.train(labels, "quick", base="bundled", trees=8, views=16), path)
    return path


def shown_panes(user):
    return {view: pane for view, pane in user.window.canvas.panes.items() if pane.isVisible()}


def test_without_a_base_there_is_no_such_view(user, folder):
    user.open(folder / "a1.jpg")
    user.press("7")
    assert (
        list(shown_panes(user)) == [View.SKELETON] and not user.window.view_bar.views[View.BASE].isVisible()
    )


def test_the_base_comes_before_the_layers(user, folder, based):
    user.open(folder / "a1.jpg")
    user.open(based)
    user.press("5")
    panes, layers = shown_panes(user), user.window.assistant.estimate.layers
    assert list(panes) == [View.BASE, View.LAYER_1, View.LAYER_2, View.SKELETON]
    assert [pane.look.heat.maps for pane in list(panes.values())[:3]] == list(layers)
    assert user.window.view_bar.views[View.BASE].isVisible() and user.window.minimumSizeHint().width() <= 1280


def test_layer_one_is_explained_by_the_base_under_it(user, folder, based):
    user.open(folder / "a1.jpg")
    user.open(based)
    user.press("6", ",", "Y")
    why, panel = user.window.inspector.why, user.window.inspector_panel
    parts = why.prior + why.carried + why.usual + why.joints.sum() + sum(why.channels.values())
    assert parts == pytest.approx(why.score, abs=1e-3) and why.carried > 0
    assert panel.lead.text().splitlines()[0].endswith("in layer 1")
    user.press("'")
    assert user.window.canvas.inspector_pane.caption.startswith("Base") and user.window.inspector.why is None
    user.press("I", "I")
    assert user.window.canvas.inspector_pane.caption.startswith("Base to layer 1")


def test_a_network_alone_shows_its_maps_and_follows_a_drag(user, folder, movenet):
    user.open(folder)
    user.open(movenet)
    user.press("E", "5")
    assert list(shown_panes(user)) == [View.BASE, View.SKELETON] and shown_panes(user)[View.BASE].look.heat
    user.press("2")
    assert "Base (7)" in shown_panes(user)[View.LAYER_1].message
    user.press("6", "Y", "U", "U", "I", "I", "I", "Esc", "4")
    before = user.editor.shown.points
    user.drag(before[3], before[3] + (0, 30))
    assert user.editor.shown.points[4, 1] > before[4, 1] and not user.notice
