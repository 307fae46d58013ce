"""Several people in a photo, with the real engine, on scenes pasted from the demo set."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from posestudio.assist import suggesting
from posestudio.display import View
from posestudio.inspector.state import Tab
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from posecore.data.formats import write_labels
from posecore.data.labels import LabelledPhoto, Status
from posecore.data.photos import load_photo
from posecore.data.pose import Pose, bounding_box, upper_body
from posecore.evaluation import evaluate_people
from posecore.models.file import load_model, save_model

WIDTH = 480


@pytest.fixture
def scene(tmp_path, demo):
    """Two figures side by side."""
    figures = [photo for photo in demo.photos if load_photo(photo.path).shape[:2] == (640, WIDTH)][:2]
    (tmp_path / "scene").mkdir()
    path = tmp_path / "scene" / "two.png"
    Image.fromarray(np.hstack([load_photo(figure.path) for figure in figures])).save(path, compress_level=1)
    poses = [Pose(figure.poses[0].points + np.array([WIDTH * n, 0])) for n, figure in enumerate(figures)]
    return LabelledPhoto(path, poses)


@pytest.fixture
def crowd(user, scene):
    user.open(scene.path)
    return user


@pytest.fixture
def alone(user, scene):
    """A user who had only the most prominent person estimated."""
    user.run("everyone")
    user.open(scene.path)
    return user


def half(pose):
    return int(np.nanmedian(pose.points[:, 0]) // WIDTH)


def halves(user):
    return sorted(map(half, user.editor.photo.poses))


def half_of_maps(maps):
    column = maps.values.max(axis=(0, 2)).argmax()
    return int((maps.origin[0] + column * maps.step) // WIDTH)


def corners(pose, skeleton):
    return np.reshape(bounding_box(pose, skeleton), (2, 2)).cumsum(axis=0)


def open_labelled(user, demo, scene, poses):
    write_labels(replace(demo, photos=[replace(scene, poses=poses)]), scene.path.with_name("labels.json"))
    user.open(scene.path.parent)


def estimate_until_first_skeleton(user, scene, then):
    """`then` runs between the first skeleton and the others."""
    user.open(scene.path.parent)
    user.window.assistant.engine.estimated.connect(lambda *_: then(), Qt.ConnectionType.SingleShotConnection)
    user.press("E")


def test_everyone_gets_a_box_a_pose_and_a_score_in_one_undo_step(user, scene, demo):
    first = []
    estimate_until_first_skeleton(user, scene, lambda: first.extend(user.editor.photo.poses))
    poses = user.editor.photo.poses
    assert len(first) == 1 and halves(user) == [0, 1]
    assert_array_equal(poses[0].points, first[0].points)
    for pose in poses:
        truth, (low, high) = scene.poses[half(pose)].points, corners(pose, demo.skeleton)
        assert np.median(np.hypot(*(pose.points - truth).T)) < 0.2 * upper_body(truth, demo.skeleton)
        assert pose.suggested and pose.box and 0 < pose.score <= 1
        assert ((low <= pose.points) & (pose.points <= high)).all()
    user.press("Ctrl+Z")
    assert not user.editor.photo.poses
    user.press("Ctrl+Shift+Z", "Return", "E")
    assert user.editor.photo.status is Status.DONE and halves(user) == [0, 1]


def test_the_others_wait_for_a_drag_and_leave_it_as_it_was(user, scene):
    def grab():
        user.editor.grab(0, 0)
        user.editor.drag_by(9, 0, (2 * WIDTH, 640))

    estimate_until_first_skeleton(user, scene, grab)
    dragged = user.editor.shown.points
    assert user.editor.is_dragging and len(user.editor.photo.poses) == 1
    user.editor.drop()
    user.wait()
    assert [pose.suggested for pose in user.editor.photo.poses] == [False, True]
    assert user.editor.joint == 0
    assert_array_equal(user.editor.shown.points, dragged)


def test_after_correcting_one_person_the_other_suggestion_can_be_discarded(crowd):
    nose = crowd.editor.shown.points[0]
    crowd.drag(nose, nose + 20)
    assert crowd.hint == "1 more suggestion"
    crowd.click_widget(crowd.window.hint_bar.buttons["discard_suggestions"])
    assert [pose.suggested for pose in crowd.editor.photo.poses] == [False] and crowd.hint == "Correcting"


def test_nobody_comes_after_an_undo(user, scene):
    estimate_until_first_skeleton(user, scene, user.window.editing.undo)
    assert not user.editor.photo.poses


def test_a_photo_that_was_left_early_gets_the_others_on_return(user, scene):
    Image.new("RGB", (40, 40)).save(scene.path.with_name("z.png"))
    estimate_until_first_skeleton(user, scene, lambda: user.session.step(1))
    user.press("A")
    assert halves(user) == [0, 1]


def test_a_labelled_person_gets_no_second_skeleton(user, demo, scene):
    open_labelled(user, demo, scene, scene.poses[1:])
    user.press("E")
    label, suggestion = user.editor.photo.poses
    assert not label.suggested and half(suggestion) == 0 and user.editor.pose is suggestion


def test_maps_inspector_and_detection_follow_the_selected_person(crowd):
    assert crowd.window.canvas.label_pane.detection is None
    crowd.press("Shift+D")
    for _ in range(2):
        crowd.press("P", "3")
        assert half_of_maps(crowd.window.canvas.heat(View.LAYER_2).maps) == half(crowd.editor.pose)
        assert f"person {crowd.editor.person + 1}" in crowd.window.canvas.panes[View.LAYER_2].caption
        crowd.press("6")
        assert half_of_maps(crowd.window.inspector.inspection.layers[1]) == half(crowd.editor.pose)
        detection = crowd.window.canvas.inspector_pane.detection
        assert (detection.root[0] + detection.root[2] / 2) // WIDTH == half(
            crowd.editor.pose
        ) and detection.parts


def test_p_steps_through_the_people_while_two_models_are_compared(user, demo, scene):
    open_labelled(user, demo, scene, scene.poses)
    save_model(load_model(), user.window.models.shelf.new_path())
    user.press("Ctrl+T")
    user.qtbot.waitUntil(user.window.commands["compare"].isEnabled, timeout=60_000)
    user.run("compare")
    comparison = user.window.training.comparison
    with user.qtbot.waitActive(comparison):
        comparison.activateWindow()
    for person in (0, 1):
        user.qtbot.waitUntil(lambda: all(pane.estimate for pane in comparison.panes), timeout=60_000)
        assert [half(pane.estimate.poses[0]) for pane in comparison.panes] == [person, person]
        QTest.keyClick(comparison.windowHandle(), Qt.Key.Key_P)


def test_a_labelled_person_whom_the_search_missed_has_maps_too(user, demo, scene):
    user.run("everyone")
    open_labelled(user, demo, scene, scene.poses)
    for key in "3P":
        user.press(key)
        assert half_of_maps(user.window.canvas.heat(View.LAYER_2).maps) == half(user.editor.pose)
    assert not user.session.document.done


def test_each_person_is_picked_by_a_click_and_pinned_alone(crowd, demo):
    before = crowd.editor.photo.poses[0]
    crowd.click(corners(crowd.editor.photo.poses[1], demo.skeleton)[0] + 4)
    assert crowd.editor.person == 1
    points = crowd.editor.shown.points
    crowd.drag(points[3], points[3] + (0, upper_body(points, demo.skeleton) / 4))
    assert np.flatnonzero((crowd.editor.shown.points != points).any(axis=1)).tolist() == [3, 4]
    assert crowd.editor.photo.poses[0] is before and crowd.editor.pose.box is None


def test_a_drawn_box_gives_the_missed_person_and_is_undone(alone, scene, demo):
    (first,) = alone.editor.photo.poses
    low, high = corners(scene.poses[1 - half(first)], demo.skeleton)
    for _ in range(2):
        alone.press("Shift+N")
        assert alone.hint.startswith("Drag a box")
        alone.drag(high, low)
        assert halves(alone) == [0, 1] and alone.editor.person == 1 and alone.editor.pose.suggested
    alone.press("3")
    assert_array_equal(alone.window.assistant.estimate.poses[0].points, alone.editor.pose.points)
    alone.press("Ctrl+Z", "Ctrl+Z")
    assert alone.editor.photo.poses == [first]


def test_a_box_that_is_cancelled_tiny_or_around_a_label_adds_nobody(alone, scene, demo):
    alone.press("Return", "Shift+N")
    (label,) = alone.editor.photo.poses
    alone.drag(*corners(scene.poses[1 - half(label)], demo.skeleton), release=False)
    alone.press("Esc")
    alone.release()
    alone.press("Shift+N")
    alone.drag((20, 20), (200, 22))
    assert "at least" in alone.notice
    alone.press("Esc")
    handle, (start, end) = alone.window.windowHandle(), map(alone.at, corners(label, demo.skeleton))
    QTest.mousePress(handle, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier, start)
    QTest.mouseMove(handle, end)
    QTest.mouseRelease(handle, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier, end)
    alone.wait()
    assert "labelled already" in alone.window.status.currentMessage()
    assert alone.editor.photo.poses == [label]


def test_suggest_for_all_finds_everyone(user, scene, monkeypatch):
    monkeypatch.setattr(suggesting, "TICK_MS", 20)
    user.open(scene.path.parent)
    user.press("Shift+E")
    assert sorted(map(half, user.session.document.store.get("two.png").poses)) == [0, 1]


def test_the_overlay_draws_everyone(crowd, scene, tmp_path):
    crowd.answer(tmp_path / "overlay.png")
    crowd.press("Ctrl+Shift+S")
    drawn = (load_photo(tmp_path / "overlay.png") != load_photo(scene.path)).any(axis=2)
    assert all(side.sum() > 1000 for side in np.hsplit(drawn, 2))


def test_joints_outside_the_photo_are_shown_inspected_and_accepted_as_outside(user, demo, tmp_path):
    truth, ankle = demo.photos[0].poses[0].points, demo.skeleton.find("left_ankle")
    thigh = truth[[demo.skeleton.find("left_hip"), demo.skeleton.find("left_knee")], 1].mean()
    Image.fromarray(load_photo(demo.photos[0].path)[: int(thigh)]).save(tmp_path / "cut.png")
    user.open(tmp_path / "cut.png")
    assert user.editor.shown.outside[ankle]
    assert user.window.joints.joints.topLevelItem(ankle).text(1) == "outside"
    user.editor.select(0, ankle)
    for key in ("5", "+", "6", "Y", "U", "I", "I"):
        user.press(key)
        user.window.grab()
    assert user.window.inspector.tab is Tab.STRUCTURE
    assert "outside the photo" in user.window.inspector_panel.lead.text()
    user.press("Return")
    (label,) = user.session.document.store.get("cut.png").accepted
    # The window shows the viewer's left, and the store keeps the person's own.
    assert label.complete and label.outside[demo.skeleton.mirror[ankle]] and not user.notice


def test_the_everyone_tab_shows_the_figures_of_the_command(user, demo, scene):
    open_labelled(user, demo, scene, scene.poses)
    user.press("Ctrl+R")
    panel, expected = user.window.evaluating.panel, evaluate_people(scene.path.parent)
    user.click_widget(panel.tabs, panel.tabs.tabRect(3).center())
    user.click_widget(panel.run)
    shown = [float(panel.precision.table.topLevelItem(row).text(1)) for row in (0, 1)]
    assert shown == [expected.figures["box_ap"], expected.figures["part_ap"]] and shown[0] > 0
    assert len(panel.precision.plot.listDataItems()) == len(expected.curves)
    assert panel.status.text().startswith("2 people in 1 photo")
    user.click_widget(panel.tabs, panel.tabs.tabRect(0).center())
    assert panel.accuracy.isVisible()
