"""The Inspect view, with the real engine and real events."""

from dataclasses import replace

import numpy as np
import pytest
from posestudio.display import View
from posestudio.inspector.state import Shown, Tab
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from posecore.data.photos import load_photo
from posecore.estimation.estimator import Estimator
from posecore.models.file import load_model, save_model


@pytest.fixture
def inspecting(user, folder):
    user.open(folder / "a1.jpg")
    user.press("6")
    return user


def pane_of(user):
    return user.window.canvas.inspector_pane


def rows(user):
    return user.window.inspector_panel.bars[user.window.inspector.tab].rows


def picture(user):
    return pane_of(user).grab().toImage()


def click(user, point):
    QTest.mouseClick(user.window.windowHandle(), Qt.MouseButton.LeftButton, pos=user.at(point, pane_of(user)))
    user.wait()


def choose(user, box, index):
    box.setFocus()
    for _ in range(index - box.currentIndex()):
        user.press("Down")


def test_the_dock_is_there_only_in_the_inspect_view_and_fits_a_small_screen(inspecting):
    window = inspecting.window
    assert not window.inspector_panel.visibleRegion().isEmpty() and window.joints.visibleRegion().isEmpty()
    assert window.minimumSizeHint().width() <= 1280 and window.minimumSizeHint().height() <= 690
    inspecting.press("4")
    assert not window.inspector_panel.isVisible() and not window.joints.visibleRegion().isEmpty()


@pytest.mark.parametrize("keys", [(), ("V",)])
def test_under_the_cursor_the_joint_of_that_name_is_strongest(inspecting, keys):
    inspecting.press(*keys)
    knee = inspecting.editor.shown.points[inspecting.editor.skeleton.find("left_knee")]
    QTest.mouseMove(inspecting.window.windowHandle(), inspecting.at(knee, pane_of(inspecting)))
    assert inspecting.window.inspector_panel.lead.text().startswith("Confidence at")
    heading, *joints = rows(inspecting)
    assert heading.texts == ["Layer 1", "Layer 2"] and len(joints) == 13
    assert max(joints, key=lambda row: row.bars[1][0]).name == "left knee"


def test_why_marks_where_the_selected_joint_was_estimated_and_where_it_is_labelled(labelled, as_seen):
    labelled.press("6", "Esc", "S", "S", "U")
    marks, joint = labelled.window.inspector.landmarks, labelled.editor.joint
    assert np.allclose(marks["label"], as_seen[joint], atol=2)
    assert np.allclose(marks["estimate"], as_seen[joint], atol=20)


def test_a_click_asks_why_and_the_figures_on_show_add_up(inspecting):
    before, plain = inspecting.editor.pose, picture(inspecting)
    click(inspecting, inspecting.editor.shown.points[0])
    assert inspecting.window.inspector_panel.lead.text().startswith("Nose:")
    assert picture(inspecting) != plain and inspecting.editor.pose is before
    for key, sections in ((".", 3), (",", 2)):
        inspecting.press(key)
        score, *totals = (float(row.texts[0]) for row in rows(inspecting) if row.is_heading and row.texts)
        assert len(totals) == sections and sum(totals) == pytest.approx(score, abs=0.021)
    inspecting.press("D")
    assert inspecting.window.inspector.why is None and not rows(inspecting)


def test_why_follows_the_joint_and_works_by_keyboard(inspecting):
    inspecting.press("S", "S", "Y")
    lead, score = inspecting.window.inspector_panel.lead, inspecting.window.inspector.why.score
    assert lead.text().startswith("Left shoulder:")
    inspecting.press("S")
    assert lead.text().startswith("Right shoulder:") and inspecting.window.inspector.why.score < score
    inspecting.press("Esc")
    assert inspecting.window.inspector.why is None


def test_a_tile_of_the_grid_selects_its_joint(inspecting):
    inspecting.press("I")
    picture(inspecting)
    frames = [frame for frame, _ in pane_of(inspecting).grid.tiles.values()]
    assert len(frames) == 13 and all(pane_of(inspecting).bounds.contains(frame) for frame in frames)
    inspecting.click_widget(pane_of(inspecting), frames[4].center().toPoint())
    assert inspecting.editor.joint == 4 and pane_of(inspecting).caption == "Layer 2 · right hip"


def test_every_map_channel_and_level_has_a_picture_of_its_own(inspecting):
    panel, inspector, seen = inspecting.window.inspector_panel, inspecting.window.inspector, []

    def look():
        rgba = pane_of(inspecting).look.heat.rgba
        assert rgba.std(axis=(0, 1)).any()
        assert not any(np.array_equal(rgba, other) for other in seen)
        seen.append(rgba)

    look()
    choose(inspecting, panel.shown, inspector.kinds_of_map.index(Shown.CHANGE))
    look()
    choose(inspecting, panel.shown, inspector.kinds_of_map.index(Shown.CHANNEL))
    for channel in range(17):
        choose(inspecting, panel.channel, channel)
        look()
    assert pane_of(inspecting).caption == "Channel · skin"
    for level in range(len(inspector.inspection.levels)):
        choose(inspecting, panel.level, level + 1)
        look()


def test_the_structure_shows_a_joints_candidates_and_can_be_switched_off(inspecting):
    panel = inspecting.window.inspector_panel
    inspecting.press("U", "U")
    bars, whole = panel.bars[Tab.STRUCTURE], picture(inspecting)
    inspecting.click_widget(bars.viewport(), bars.row_rect(2).center().toPoint())
    assert inspecting.editor.joint_title == "left shoulder" and "Took candidate" in panel.lead.text()
    with_clusters = picture(inspecting)
    assert with_clusters != whole
    inspecting.click_widget(panel.structure, panel.structure.rect().adjusted(8, 8, 0, 0).topLeft())
    assert not inspecting.window.inspector.has_structure and picture(inspecting) != with_clusters


def test_a_model_with_one_layer_is_inspected_whether_chosen_or_still_training(inspecting, tmp_path):
    window, bundled = inspecting.window, load_model()
    young = replace(bundled, layers=bundled.layers[:1], limbs=None, offsets=None)
    inspecting.press("S", "Y")  # At the nose, which both models have on their maps.
    window.assistant.show_live(
        young, Estimator(young).estimate(load_photo(inspecting.session.path), min_score=0)
    )
    inspecting.wait()
    assert pane_of(inspecting).caption.startswith("Layer 1") and pane_of(inspecting).caption.endswith("live")
    assert window.inspector.why.layer == 0
    inspecting.press("3")
    assert window.canvas.panes[View.LAYER_2].message == "Layer 2 is not trained yet"
    window.assistant.show_live()
    save_model(young, tmp_path / "young.posemodel")
    inspecting.press("6")
    inspecting.open(tmp_path / "young.posemodel")
    inspecting.press("I", "I")
    assert pane_of(inspecting).caption == "There is no other layer to compare with"
