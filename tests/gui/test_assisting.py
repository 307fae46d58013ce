"""Joints that follow a drag, suggest for all, the queue and the grid, with the real engine."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from posestudio.assist import suggesting
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from posecore.data.labels import LabelledPhoto, Status
from posecore.data.pose import Origin, upper_body
from posecore.data.store import Edit, LabelStore

HIP, OTHER_HIP = 3, 4


@pytest.fixture(autouse=True)
def quick_ticks(monkeypatch):
    monkeypatch.setattr(suggesting, "TICK_MS", 20)


@pytest.fixture
def stored(user, folder, demo):
    """Suggestions that an earlier window left, the third the most doubtful and the first two confident."""
    names, confidences = ("a1.jpg", "a2.jpg", "a10.jpg", "b.jpg"), (0.95, 0.9, 0.1, 0.7)
    photos = {
        name: LabelledPhoto(
            folder / name, [replace(photo.poses[0], suggested=True, confidences=np.full(13, sure))]
        )
        for name, photo, sure in zip(names, demo.photos, confidences, strict=False)
    }
    with LabelStore(folder) as store:
        store.apply(Edit(photos))
    user.open(folder)
    return user


def lower(user, joint, release=True):
    """Drag a joint a quarter of an upper body down, and return the joints as they were shown before."""
    before = user.editor.shown.points
    user.drag(
        before[joint], before[joint] + (0, upper_body(before, user.editor.skeleton) / 4), release=release
    )
    return before


def moved(user, before):
    return np.flatnonzero((user.editor.shown.points != before).any(axis=1)).tolist()


def statuses(user):
    return {name: user.session.document.summary(name).status for name in user.session.names}


@pytest.mark.parametrize("keys", [(), ("V",), ("V", "B")])
def test_a_joint_follows_during_the_drag_and_one_undo_takes_both_back(estimated, keys):
    estimated.press(*keys)
    before = lower(estimated, HIP, release=False)
    assert moved(estimated, before) == [HIP, OTHER_HIP]
    estimated.release()
    (label,) = estimated.session.document.store.get("a1.jpg").accepted
    assert label.confidences is None and (label.origins == Origin.PLACED).sum() == 1
    assert_allclose(np.sort(label.points, axis=0), np.sort(estimated.editor.shown.points, axis=0))
    estimated.press("Ctrl+Z")
    assert_array_equal(estimated.editor.shown.points, before)


def test_untouched_joints_follow_later_drags_but_a_placed_one_stays(estimated):
    lower(estimated, HIP)
    assert moved(estimated, lower(estimated, OTHER_HIP)) == [OTHER_HIP]
    assert len(moved(estimated, lower(estimated, estimated.editor.skeleton.find("left_knee")))) == 2


@pytest.mark.parametrize("keys", [("Return",), ("D", "A"), ("R",)])
def test_nothing_follows_once_accepted_or_left_or_switched_off(estimated, keys):
    lower(estimated, 0)
    estimated.press(*keys)
    assert moved(estimated, lower(estimated, HIP)) == [HIP]


def test_a_stored_suggestion_follows_without_being_replaced(stored, truth):
    assert_array_equal(stored.editor.pose.points, truth)
    assert moved(stored, lower(stored, HIP)) == [HIP, OTHER_HIP]


def test_suggest_for_all_keeps_labels_and_reports_what_it_could_not_do(labelled, folder):
    label = labelled.editor.pose.points
    (folder / "broken.jpg").write_bytes(b"no photo")
    Image.new("RGB", (120, 160), "white").save(folder / "blank.png")
    labelled.press("F5", "Shift+E")
    assert list(statuses(labelled).values()) == [
        Status.DONE,
        *[Status.SUGGESTED] * 3,
        *[Status.UNLABELLED] * 2,
    ]
    assert_array_equal(labelled.editor.pose.points, label)
    assert "3 photos. No person was found in 1." in labelled.notice and "broken.jpg" in labelled.notice
    assert labelled.session.document.store.summary("b.jpg").status is Status.SUGGESTED


def test_a_stopped_run_goes_on_in_the_next_window(new_user, folder, monkeypatch):
    monkeypatch.setattr(suggesting, "cores", lambda: 1)
    for number in range(4):
        shutil.copyfile(folder / "b.jpg", folder / f"c{number}.jpg")
    user = new_user()
    user.run("everyone")
    user.open(folder)
    at_first_suggestion = Qt.ConnectionType.SingleShotConnection
    user.session.edited.connect(user.window.assisting.progress.cancel.click, at_first_suggestion)
    user.press("Shift+E")
    kept = user.session.document.counts[Status.SUGGESTED]
    user.window.close()
    assert 0 < kept < 8
    user = new_user()
    user.open(folder)
    user.press("Shift+E")
    assert user.window.assisting.suggesting.total == 8 - kept
    assert set(statuses(user).values()) == {Status.SUGGESTED} and "Space goes through" in user.notice
    user.press("Space")
    assert not user.notice


def test_progress_counts_a_photo_only_once_it_has_been_estimated(estimated):
    estimated.window.commands["suggest_all"].trigger()
    assert estimated.window.assisting.progress.text.text() == "Suggesting 0 / 3"
    estimated.wait()
    assert estimated.window.assisting.suggesting.done == 3


def test_a_label_made_while_its_photo_was_being_estimated_stands(user, folder, as_seen):
    user.run("everyone")
    user.open(folder)
    user.window.assistant.engine.warm_up()
    user.wait()
    user.window.commands["suggest_all"].trigger()
    user.editor.place(tuple(as_seen[0]))
    user.wait()
    assert [int(pose.labelled.sum()) for pose in user.editor.photo.poses] == [1]


def test_only_replacing_changes_a_suggestion(stored):
    before = stored.session.document.get("b.jpg").poses[0].points
    stored.run("everyone")
    stored.press("Return", "Shift+E")
    assert_array_equal(stored.session.document.get("b.jpg").poses[0].points, before)
    stored.run("suggest_again")
    assert (stored.session.document.get("b.jpg").poses[0].points != before).any()
    assert list(statuses(stored).values()) == [Status.DONE, *[Status.SUGGESTED] * 3]


def test_space_goes_to_the_most_doubtful_and_then_never_sticks(stored):
    visited = []
    for _ in range(4):
        stored.press("Space")
        visited.append(stored.editor.name)
    assert visited == ["a10.jpg", "b.jpg", "a2.jpg", "a10.jpg"]


def test_space_can_keep_to_the_list(stored):
    stored.run("most_doubtful_first")
    stored.press("Space")
    assert stored.editor.name == "a2.jpg"


def test_the_grid_accepts_what_is_ticked_as_one_step(stored, qtbot):
    def review(dialog):
        qtbot.waitUntil(
            lambda: all(card.was_seen for card in dialog.cards[:4]) and not dialog.thumbnails.busy
        )
        ticks.extend((card.name, card.isChecked()) for card in dialog.cards[:4])
        for key in (
            Qt.Key.Key_Right,
            Qt.Key.Key_Space,
            Qt.Key.Key_Right,
            Qt.Key.Key_Space,
            Qt.Key.Key_Return,
        ):
            QTest.keyClick(dialog.focusWidget(), key)

    ticks = []
    stored.answer(review)
    stored.press("Shift+Space")
    assert ticks == [("a1.jpg", True), ("a2.jpg", True), ("b.jpg", False), ("a10.jpg", False)]
    assert [name for name, status in statuses(stored).items() if status is Status.DONE] == ["a1.jpg", "b.jpg"]
    stored.run("undo")
    assert set(statuses(stored).values()) == {Status.SUGGESTED}


def test_the_grid_ticks_a_whole_page(stored, qtbot):
    def review(dialog):
        qtbot.waitUntil(lambda: dialog.cards[3].was_seen and not dialog.thumbnails.busy)
        QTest.keyClick(dialog.focusWidget(), Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
        qtbot.waitUntil(lambda: dialog.accept_button.text() == "Accept 4 photos")
        dialog.accept_button.click()

    stored.answer(review)
    stored.press("Shift+Space")
    assert set(statuses(stored).values()) == {Status.DONE}
