import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from posecore.body.rig import JOINTS
from posecore.data import edits
from posecore.data.formats import read_labels, write_labels
from posecore.data.photos import content_hash
from posecore.synth import missing_extra

CLIPS = Path(__file__).parents[1] / "body/clips"
PLAIN = Qt.KeyboardModifier.NoModifier
needs_extra = pytest.mark.skipif(bool(missing_extra()), reason="needs the synth extra")


@pytest.fixture
def photos(tmp_path, demo):
    """Two labelled figures, and one who lacks a hip."""
    folder = tmp_path / "photos"
    folder.mkdir()
    copies = [replace(photo, path=Path(shutil.copy(photo.path, folder))) for photo in demo.photos[:3]]
    copies[2].poses = [edits.clear_joint(copies[2].poses[0], demo.skeleton.find("left_hip"))]
    write_labels(replace(demo, photos=copies), folder / "labels.json")
    return folder


@pytest.fixture
def panel(user, photos):
    user.open(photos)
    user.press("Ctrl+G")
    return user.window.synthesizing.panel


def turn_to(user, panel, tab):
    user.click_widget(panel.tabs, panel.tabs.tabRect(tab).center())


def stored(photos):
    return read_labels(photos).photos[0].poses[0]


def dab(user, brush, point, button=Qt.MouseButton.LeftButton):
    place = QPointF(*brush.to_widget(point)).toPoint()
    QTest.mouseClick(user.window.windowHandle(), button, PLAIN, brush.mapTo(user.window, place))


@needs_extra
def test_the_next_dock_does_not_keep_this_ones_height(user, panel):
    low = user.window.canvas.height()
    user.press("Ctrl+T")
    assert user.window.canvas.height() > low + 50
    user.press("Ctrl+G")
    assert user.window.canvas.height() <= low


@needs_extra
def test_a_flip_turns_the_limb_that_the_canvas_names_and_is_saved_and_undone(user, panel, photos):
    assert (user.window.width(), user.window.height()) == (1280, 690)
    wrist, button = JOINTS.index("right_wrist"), panel.person.flips["left_wrist"]  # The viewer's left.
    before, text = panel.studio.study.depth(wrist), button.text()
    user.click_widget(button)
    assert panel.studio.study.depth(wrist) == -before and button.text() != text and button.isChecked()
    assert stored(photos).depths[user.editor.skeleton.find("right_wrist")] == -before
    user.press("Ctrl+Z")
    assert panel.studio.study.depth(wrist) == before and not stored(photos).depths.any()


@needs_extra
def test_a_click_on_the_side_view_flips_that_limb(user, panel):
    side, shin = panel.person.side, JOINTS.index("left_ankle")
    places = (QPoint(x, y) for y in range(side.height()) for x in range(0, side.width(), 2))
    user.click_widget(side, next(place for place in places if side.bone_at(QPointF(place)) == shin))
    assert np.flatnonzero(user.editor.pose.depths).tolist() == [user.editor.skeleton.find("left_ankle")]
    user.click_widget(panel.person.reset_depths)
    assert not user.editor.pose.depths.any()


@needs_extra
def test_strokes_mend_the_cut_out_which_stays_with_the_person_and_is_undone(user, panel, photos, truth):
    automatic, size = panel.studio.study.mask, user.session.pictures.current.size
    chest = truth[list(user.editor.skeleton.torso)].mean(0)
    outside = panel.studio.study.crop.low + 8.0
    at_chest, at_outside = (tuple(point.round().astype(int)[::-1]) for point in (chest, outside))
    assert automatic[at_chest] and not automatic[at_outside]
    dab(user, panel.person.brush, outside)
    dab(user, panel.person.brush, chest, Qt.MouseButton.RightButton)  # Before the first is done.
    user.wait()
    user.run("swap_legs")
    mask = stored(photos).mask.pixels(size)
    assert mask[at_outside] and not mask[at_chest] and (panel.studio.study.mask == mask).all()
    user.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert stored(photos).mask is None and (panel.studio.study.mask == automatic).all()


@needs_extra
def test_a_stroke_never_lands_on_the_next_photo(user, panel, truth):
    dab(user, panel.person.brush, truth[0])
    user.session.step(1)
    user.wait()
    assert user.editor.pose.mask is None and panel.studio.study.request.pose is user.editor.pose


@needs_extra
def test_sliders_change_the_preview_and_the_grid_is_drawn_again(user, panel):
    assert panel.studio.preview is None
    turn_to(user, panel, 1)
    page, studio = panel.samples, panel.studio
    own, samples = studio.preview, studio.samples
    assert len(page.grid.images) == 10 and len({sample.tobytes() for sample in samples}) == 10
    for slider in (page.tallness, page.build, page.pose):
        slider.setValue(slider.maximum())
        user.wait()
        assert not np.array_equal(studio.preview, own), slider.accessibleName()
        slider.setValue(0)
    user.wait()
    assert np.array_equal(studio.preview, own) and studio.samples is samples
    user.click_widget(page.again)
    assert not np.array_equal(studio.samples[0], samples[0])


@needs_extra
def test_own_clips_are_added_and_remembered_and_bad_ones_reported(user, new_user, panel, photos, tmp_path):
    turn_to(user, panel, 1)
    user.answer(CLIPS / "stick.bvh")
    user.click_widget(panel.samples.add_clips)
    assert "1 clip of yours" in panel.samples.poses.text()
    assert panel.studio.study.request.bank is panel.studio.clips.bank is not None
    (tmp_path / "notes.bvh").write_text("Buy milk")
    user.answer(tmp_path / "notes.bvh")
    user.click_widget(panel.samples.add_clips)
    assert "notes.bvh: not BVH" in user.notice
    user.window.close()
    again = new_user()
    again.open(photos)
    again.press("Ctrl+G")
    assert list(again.window.synthesizing.panel.studio.clips.poses) == [CLIPS / "stick.bvh"]


@needs_extra
def test_a_set_is_written_and_a_skipped_person_is_listed_and_opened(user, panel, photos):
    turn_to(user, panel, 2)
    page = panel.set
    page.count.setValue(6)
    user.click_widget(page.write)
    written = read_labels(photos.with_name("photos-synthetic"))
    assert len(written.photos) == 6 and "Wrote 6 photos of 2 people" in page.outcome.text()
    assert {photo.synthetic_from for photo in written.photos} == set(
        map(content_hash, sorted(photos.glob("*.jpg"))[:2])
    )
    item = page.skipped.topLevelItem(0)
    assert page.skipped.topLevelItemCount() == 1 and "both hips" in item.text(2)
    user.click_widget(page.skipped.viewport(), page.skipped.visualItemRect(item).center())
    turn_to(user, panel, 0)
    assert user.editor.name == item.text(0) and "both hips" in panel.status.text()
    user.open(photos.with_name("photos-synthetic"))
    assert any(text.text().endswith("synthetic") for text in user.window.status.findChildren(QLabel))


@needs_extra
def test_a_cancelled_set_leaves_nothing_and_none_goes_into_the_open_folder(user, panel, photos):
    turn_to(user, panel, 2)
    panel.set.out.setText("~not a user")
    panel.set.write.click()
    assert panel.set.write.text() == "Cancel"
    user.click_widget(panel.set.write)
    assert "Cancelled" in panel.set.outcome.text() and list(photos.parent.iterdir()) == [photos]
    panel.set.out.setText(str(photos / "more"))
    user.click_widget(panel.set.write)
    assert "outside the open one" in panel.set.outcome.text() and not (photos / "more").exists()


def test_without_the_extra_the_dock_says_what_to_install(user, photos, monkeypatch):
    monkeypatch.setitem(sys.modules, "igl", None)
    user.open(photos)
    user.press("Ctrl+G")
    text = user.window.synthesizing.dock.widget().status
    assert text.isVisible() and 'pip install ".[synth]"' in text.text()
