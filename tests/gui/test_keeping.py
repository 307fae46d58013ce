"""Imports, exports and the store's troubles, as the window shows them."""

import resource
import signal
import sqlite3
from contextlib import closing, contextmanager

import pytest
from numpy.testing import assert_allclose
from PySide6.QtCore import Qt

from posecore.data.formats import FORMATS, read_labels, write_labels
from posecore.data.labels import LabelledPhoto, LabelSet
from posecore.data.pose import Origin, Pose
from posecore.data.store import STORE_NAME


@contextmanager
def full_disk():
    """No file can grow."""
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.fixture
def other_labels(folder, demo, truth, tmp_path):
    photos = [LabelledPhoto(folder / name, [Pose(truth + 25)]) for name in ("a1.jpg", "a2.jpg")]
    write_labels(LabelSet(demo.skeleton, photos), tmp_path / "other.json")
    return tmp_path / "other.json"


def first_pose(user, name):
    return next(iter(user.session.document.store.get(name).poses), None)


def export(user, name="coco", suggestions=False):
    targets = []

    def fill(dialog):
        dialog.format.setCurrentIndex(dialog.format.findData(name))
        dialog.suggestions.setChecked(suggestions)
        targets.append(dialog.choice().target)
        dialog.buttons.accepted.emit()

    user.answer(fill)
    user.press("Ctrl+E")
    user.activate()
    return targets[0]


@pytest.mark.parametrize("take", [False, True])
def test_an_import_shows_conflicts_and_can_be_undone(labelled, other_labels, truth, take):
    def choose(dialog):
        assert [dialog.photos.item(0).text(), dialog.photos.count()] == ["a1.jpg", 1]
        if take:
            dialog.photos.item(0).setCheckState(Qt.CheckState.Checked)
        dialog.grab()
        dialog.accept()

    labelled.answer(choose)
    labelled.window.exchange.import_labels(other_labels)
    labelled.wait()
    assert_allclose(first_pose(labelled, "a1.jpg").points, truth + 25 * take, atol=1.2)
    assert (first_pose(labelled, "a2.jpg").origins == Origin.IMPORTED).all()
    assert labelled.window.browser.count.text() == "2 of 4 done"
    labelled.activate()
    labelled.press("Ctrl+Z")
    assert_allclose(first_pose(labelled, "a1.jpg").points, truth, atol=1.2)
    assert first_pose(labelled, "a2.jpg") is None
    labelled.press("Ctrl+Z")
    assert first_pose(labelled, "a1.jpg").labelled.sum() == 12


def test_a_cancelled_import_changes_nothing(labelled, other_labels):
    labelled.answer(lambda dialog: dialog.reject())
    labelled.open(other_labels)
    assert first_pose(labelled, "a2.jpg") is None


def test_a_broken_label_file_gets_a_message(user, folder, tmp_path):
    (tmp_path / "bad.json").write_text("{")
    user.open(folder)
    user.answer(tmp_path / "bad.json")
    user.press("Ctrl+I")
    assert "bad.json, line 1" in user.notice


def test_every_format_is_exported_and_adds_no_photo_to_the_folder(labelled):
    for name in FORMATS:
        exported = read_labels(export(labelled, name))
        assert sum(pose.labelled.sum() for photo in exported.photos for pose in photo.poses) >= 12, name
        assert name == "fashionpose" or "only assumed" in labelled.notice
    labelled.press("F5")
    assert len(labelled.session.names) == 4


def test_suggestions_are_exported_only_when_asked_for(labelled):
    labelled.press("D", "C")
    assert len(read_labels(export(labelled)).photos) == 1
    assert len(read_labels(export(labelled, suggestions=True)).photos) == 2


def test_a_second_window_is_told_and_the_first_goes_on(labelled, new_user, folder):
    second = new_user()
    second.open(folder)
    assert "another window" in second.notice and second.session.document is None
    labelled.activate()
    labelled.press("B")
    assert not first_pose(labelled, "a1.jpg").sides_assumed


def test_a_full_disk_loses_nothing(labelled):
    labelled.press("D")
    with full_disk():
        labelled.click((50, 60))
    assert labelled.notice.startswith("Not saved") and labelled.window.status.saved.text() == "NOT SAVED"
    assert first_pose(labelled, "a2.jpg") is None and labelled.editor.shown.labelled[0]
    assert len(labelled.session.document.labels(suggestions=False).photos) == 2
    with full_disk():
        labelled.answer(lambda box: box.reject())
        assert not labelled.window.close()
    labelled.activate()
    labelled.press("Ctrl+S")
    assert_allclose(first_pose(labelled, "a2.jpg").points[0], (50, 60), atol=1.2)
    assert labelled.notice == "" and labelled.window.status.saved.text() == "Saved"


def test_a_newer_store_is_refused(labelled, new_user, folder):
    labelled.window.close()
    with closing(sqlite3.connect(folder / STORE_NAME)) as database:
        database.execute("PRAGMA user_version = 999")
    user = new_user()
    user.open(folder)
    assert "newer" in user.notice and user.session.document is None


def test_a_missing_photo_keeps_its_labels_and_is_relinked(labelled, folder):
    (folder / "a1.jpg").unlink()
    labelled.press("F5")
    assert labelled.hint == "Photo missing" and "missing" in labelled.notice
    labelled.answer(folder / "b.jpg")
    labelled.run("relink")
    assert labelled.editor.name == "b.jpg" and labelled.editor.shown.labelled.all()
    assert "a1.jpg" not in labelled.session.names
