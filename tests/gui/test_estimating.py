"""The window with the real engine and the bundled model."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from posestudio.display import View
from posestudio.jobs import engine

from posecore.data.formats import read_labels
from posecore.data.labels import Status
from posecore.data.photos import load_photo, photo_size
from posecore.data.pose import Origin, upper_body
from posecore.models.file import load_model, save_model


def test_opening_a_photo_shows_its_skeleton_and_leaves_no_file(user, folder, truth, demo):
    user.open(folder / "a1.jpg")
    (pose,) = user.editor.photo.poses
    assert pose.suggested and user.hint.startswith("Suggestion")
    assert np.median(np.hypot(*(pose.points - truth).T)) < 0.2 * upper_body(truth, demo.skeleton)
    user.press("5", "D", "4", "Del", "Ctrl+Z", "Ctrl+S")
    user.window.close()
    assert len(list(folder.iterdir())) == 4


def test_the_first_run_compiles_in_another_process_with_progress(user, folder, monkeypatch):
    monkeypatch.setattr(engine, "kernels_are_cached", lambda: False)
    reports = []
    user.window.assistant.engine.progressed.connect(lambda *report: reports.append(report))
    user.open(folder / "a1.jpg")
    assert any(stage.startswith("First run") and total for stage, _, total in reports)
    assert user.editor.photo.status is Status.SUGGESTED and user.window.status.stage.text() == ""


def test_one_key_accepts_and_space_goes_on(estimated):
    estimated.press("Return", "Space")
    (pose,) = estimated.session.document.store.get("a1.jpg").accepted
    assert (pose.origins == Origin.ACCEPTED).all() and pose.sides_assumed
    assert (estimated.editor.name, estimated.editor.photo.status) == ("a2.jpg", Status.SUGGESTED)


def test_space_starts_with_the_open_photo_and_does_not_bring_back_what_was_discarded(user, folder):
    user.open(folder)
    user.press("Space")
    assert (user.editor.name, user.editor.photo.status) == ("a1.jpg", Status.SUGGESTED)
    user.press("Del", "Space")
    assert user.editor.name == "a2.jpg" and not user.session.document.get("a1.jpg").poses


def test_with_nothing_left_to_label_the_hint_says_what_comes_next(estimated):
    estimated.press("D", "K", "D", "K", "D", "K", "A", "A", "A", "Return")
    assert estimated.hint == "All done" and "T to train" in estimated.window.hint_bar.hint.text()


def test_the_hint_counts_the_doubtful_joints(estimated):
    confidences = np.array([0.3, 0.5, *[0.99] * 11])
    pose = replace(estimated.editor.pose, confidences=confidences)
    estimated.editor.replace_photo(None, replace(estimated.editor.photo, poses=[pose]))
    assert estimated.window.hint_bar.hint.text() == "Check 2 ringed joints, then press Enter"


def test_dragging_a_suggestion_records_who_placed_what(estimated):
    estimated.drag(estimated.editor.shown.points[0], (30, 30))
    (pose,) = estimated.session.document.store.get("a1.jpg").accepted
    assert pose.origins.tolist() == [Origin.PLACED] + [Origin.ACCEPTED] * 12


def test_an_estimate_never_replaces_a_label(labelled):
    before = labelled.editor.pose.points
    labelled.click_widget(labelled.window.view_bar.estimate)
    (pose,) = labelled.editor.photo.poses
    assert_array_equal(pose.points, before)
    assert not pose.suggested and len(labelled.window.canvas.label_pane.comparison) == 1


@pytest.mark.parametrize("keys", [(), ("V",), ("V", "B")])
def test_a_joints_map_lies_under_the_joint_of_that_name(estimated, keys):
    estimated.press(*keys, "3", "S", "S")
    heat, (left, right) = estimated.window.canvas.heat(View.LAYER_2), estimated.editor.shown.points[1:3]
    assert estimated.window.canvas.panes[View.LAYER_2].caption == "Layer 2 · left shoulder"
    row, column = np.unravel_index(heat.rgba.sum(-1).argmax(), heat.rgba.shape[:2])
    peak = np.add(heat.maps.origin, np.multiply((column, row), heat.maps.step))
    assert np.hypot(*(peak - left)) < np.hypot(*(peak - right))


def test_side_by_side_panes_pan_and_zoom_together(estimated):
    estimated.press("5", "+")
    panes = [estimated.window.canvas.panes[view] for view in View.SIDE_BY_SIDE.panes]
    before = panes[0].placement.to_widget((240, 320))
    estimated.drag((240, 560), (300, 500))
    assert not np.allclose(panes[0].placement.to_widget((240, 320)), before, atol=10)
    for pane in panes:
        assert pane.isVisible() and abs(pane.width() - panes[2].width()) <= 1
        assert_allclose(
            pane.placement.to_widget((240, 320)), panes[2].placement.to_widget((240, 320)), atol=2
        )


def test_a_photo_without_a_person_says_so(user, tmp_path):
    Image.new("RGB", (400, 300), "skyblue").save(tmp_path / "sky.png")
    user.open(tmp_path / "sky.png")
    assert user.hint == user.window.canvas.label_pane.message == "No person found"
    assert not user.editor.photo.poses


def test_the_overlay_and_the_pose_are_saved(estimated, folder, tmp_path):
    estimated.press("5")
    for key, path in (("Ctrl+Shift+S", tmp_path / "overlay.png"), ("Ctrl+J", tmp_path / "pose.json")):
        estimated.answer(path)
        estimated.press(key)
        estimated.activate()
    stages = np.hsplit(load_photo(tmp_path / "overlay.png"), 3)
    assert all((stage != load_photo(folder / "a1.jpg")).any() for stage in stages)
    saved = read_labels(tmp_path / "pose.json", suggestions=True).photos[0].poses[0]
    assert_allclose(saved.points, estimated.editor.pose.points, atol=0.01)


def test_saving_under_the_offered_names_leaves_the_folder_as_it_opens(user, demo_labels, tmp_path):
    folder = shutil.copytree(demo_labels.parent, tmp_path / "demo")
    user.open(folder)
    for key in ("Ctrl+J", "Ctrl+Shift+S"):
        user.answer(None)
        user.press(key)
        user.activate()
    assert len(list(folder.glob("figure_01.jpg.*"))) == 2
    user.press("Ctrl+W")
    user.open(folder)
    assert user.window.browser.count.text() == "24 of 24 done"
    assert len(read_labels(folder).photos) == 24


def test_another_model_is_opened_and_a_broken_one_changes_nothing(estimated, tmp_path):
    save_model(load_model(), tmp_path / "mine.posemodel")
    (tmp_path / "broken.posemodel").write_bytes(b"nothing")
    estimated.answer(tmp_path / "mine.posemodel")
    estimated.press("Ctrl+M")
    estimated.activate()
    estimated.open(tmp_path / "broken.posemodel")
    assert "broken.posemodel" in estimated.notice and estimated.window.status.model.text() == "Model: mine"
    estimated.press("D", "E")
    assert estimated.editor.photo.status is Status.SUGGESTED


def test_the_empty_window_offers_the_demo_set(user, demo_labels):
    user.click_widget(user.window.welcome.demo)
    assert user.editor.photo.status is Status.SUGGESTED
    assert user.window.browser.count.text() == "16 of 24 done"
    assert user.session.folder != demo_labels.parent


def run_without_display(*arguments, cwd, **variables):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in hidden} | variables
    command = [sys.executable, "-m", "posestudio", *arguments]
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_the_overlay_is_written_but_over_no_file(folder):
    shutil.copy(folder / "b.jpg", folder / "a1.jpg.overlay.jpg")
    result = run_without_display("a1.jpg", cwd=folder)
    assert result.returncode == 0 and "no display" in result.stderr
    assert photo_size(folder / "a1.jpg-2.overlay.jpg") == (3 * 480, 640)
    assert (folder / "a1.jpg.overlay.jpg").read_bytes() == (folder / "b.jpg").read_bytes()
    assert run_without_display(cwd=folder, WAYLAND_DISPLAY=str(folder / "gone")).returncode == 0
    assert (folder / "figure_01.jpg.overlay.jpg").exists()
    result = run_without_display("absent.jpg", cwd=folder)
    assert result.returncode == 1 and "absent.jpg" in result.stderr and "Traceback" not in result.stderr
