import shutil
import sys
import threading

import numpy as np
import pytest
from PIL import Image
from posestudio.errors import report_errors
from posestudio.panels.keys import KeySheet
from posestudio.places import own_folder
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from posecore.data.labels import Status


def choose_filter(user, text):
    box = user.window.browser.filter
    user.press("L")
    for key in (Qt.Key.Key_Home, *[Qt.Key.Key_Down] * box.findText(text), Qt.Key.Key_Return):
        QTest.keyClick(box.view(), key)
    user.activate()
    user.wait()


def test_photos_are_in_natural_order_with_subfolders(user, folder):
    (folder / "sub").mkdir()
    shutil.copy(folder / "b.jpg", folder / "sub/c.jpg")
    user.open(folder)
    seen = [user.editor.name]
    for _ in range(5):
        user.press("D")
        seen.append(user.editor.name)
    assert seen == ["a1.jpg", "a2.jpg", "a10.jpg", "b.jpg", "sub/c.jpg", "sub/c.jpg"]


@pytest.mark.filterwarnings("ignore:.*QDragEnterEvent:DeprecationWarning")
@pytest.mark.parametrize("source_is_gone", [False, True])
def test_a_dropped_folder_opens_or_the_window_says_why_not(user, folder, source_is_gone):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(folder)])
    rest = (Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(user.window.windowHandle(), QDragEnterEvent(QPoint(600, 300), *rest))
    if source_is_gone:
        data.clear()
    QApplication.sendEvent(user.window.windowHandle(), QDropEvent(QPointF(600, 300), *rest))
    user.wait()
    assert "no file" in user.notice if source_is_gone else len(user.session.names) == 4


def test_photos_are_found_in_a_folder_that_had_none(user, folder, tmp_path):
    (tmp_path / "empty").mkdir()
    user.open(tmp_path / "empty")
    (folder / "b.jpg").rename(tmp_path / "empty" / "b.jpg")
    user.press("F5")
    assert user.session.names == ["b.jpg"]


def test_typing_a_search_triggers_no_command(user, folder):
    user.open(folder)
    user.press("/", "A", "1", "0", "Return")
    assert user.session.names == ["a10.jpg"] and user.editor.name == "a10.jpg"
    assert not user.session.document.done and user.window.canvas.hasFocus()
    user.press("/", "Z", "Return")
    assert user.editor is None and "No photo matches" in user.window.canvas.label_pane.message
    user.press("/", "Esc")
    assert len(user.session.names) == 4


def test_filters(labelled):
    labelled.press("D", "K", "D", "Ctrl+3")
    labelled.click((50, 50))
    expected = {
        "Unlabelled": ["b.jpg"],
        "Partly labelled": ["a10.jpg"],
        "Done": ["a1.jpg"],
        "Skipped": ["a2.jpg"],
        "Sides assumed": ["a1.jpg", "a10.jpg"],
        "Tagged test": ["a10.jpg"],
        "Suggested": [],
    }
    for text, names in expected.items():
        choose_filter(labelled, text)
        assert labelled.session.names == names
    assert labelled.window.browser.count.text() == "1 of 3 done"


def test_a_filtered_photo_stays_while_it_is_labelled(user, folder):
    user.open(folder)
    choose_filter(user, "Unlabelled")
    user.click((50, 50))
    assert user.editor.name == "a1.jpg" and len(user.session.names) == 4


def test_a_selection_is_tagged_and_undone_as_one(user, folder):
    user.open(folder)
    grid = user.window.browser.grid
    third = grid.visualRect(grid.model().index(2)).center()
    user.click_widget(grid.viewport(), third, Qt.KeyboardModifier.ShiftModifier)
    user.press("Ctrl+2")
    store = user.session.document.store
    assert [store.get(name).split for name in store.names] == ["validation"] * 3 + [None]
    user.press("Ctrl+Z")
    assert {store.get(name).split for name in store.names} == {None}
    user.press("Esc")
    assert user.session.selection == []


def test_many_photos_are_changed_together_and_few_thumbnails_decoded(user, tmp_path):
    Image.new("RGB", (16, 16)).save(tmp_path / "0.png")
    for number in range(1, 300):
        shutil.copy(tmp_path / "0.png", tmp_path / f"{number}.png")
    user.open(tmp_path)
    decoded = []
    user.window.browser.grid.thumbnails.loaded.connect(lambda: decoded.append(1))
    user.press("Ctrl+A", "K")
    assert user.session.document.store.counts() == {Status.SKIPPED: 300}
    user.press("Ctrl+Z")
    assert user.session.document.store.counts() == {Status.UNLABELLED: 300}
    assert len(decoded) < 20


def test_thumbnails_show_skeletons(user, folder, as_seen, qtbot):
    def first_cell():
        grid = user.window.browser.grid
        qtbot.waitUntil(lambda: grid.viewport().grab() and not grid.thumbnails.busy)
        cell = grid.visualRect(grid.model().index(0)).adjusted(0, 30, 0, 0)  # Below the badge.
        return grid.viewport().grab(cell).toImage()

    user.open(folder)
    bare = first_cell()
    assert first_cell() == bare
    user.click_through(as_seen)
    assert first_cell() != bare


def test_the_last_place_is_restored(new_user, folder):
    user = new_user()
    user.open(folder)
    user.press("D", "D")
    user.window.close()
    user = new_user()
    assert user.window.welcome.recent.item(0).text() == str(folder)
    user.window.opening.restore()
    user.wait()
    assert user.editor.name == "a10.jpg"


def test_a_label_file_shows_its_labels_at_once(user, demo_labels, tmp_path):
    shutil.copytree(demo_labels.parent, tmp_path / "set")
    before = sorted((tmp_path / "set").iterdir())
    user.open(tmp_path / "set/labels.json")
    assert user.editor.shown.labelled.all() and user.window.browser.count.text() == "24 of 24 done"
    user.window.close()
    assert sorted((tmp_path / "set").iterdir()) == before


def test_a_broken_photo_says_so_and_browsing_goes_on(user, folder):
    (folder / "a1.jpg").write_bytes(b"not a photo")
    user.open(folder)
    assert "a1.jpg: not a JPEG" in user.window.canvas.label_pane.message
    user.press("E", "Up", "D")
    assert user.session.pictures.current.size == (480, 640)


def test_a_bad_path_leaves_the_open_folder_open(labelled, tmp_path):
    labelled.open(tmp_path / "nowhere")
    assert "nowhere" in labelled.notice
    labelled.press("Ctrl+Z")
    assert labelled.editor.shown.labelled.sum() == 12


def test_an_empty_folder_says_so(user, tmp_path):
    user.open(tmp_path)
    assert "no photos" in user.window.canvas.label_pane.message


def test_a_rotated_photo_is_shown_upright(user, tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.zeros((3000, 4000, 3), np.uint8)).save(tmp_path / "turned.jpg", exif=exif)
    user.open(tmp_path)
    picture = user.session.pictures.current
    assert picture.size == (3000, 4000) and picture.is_complete


def test_everything_fits_a_small_screen(labelled):
    window = labelled.window
    assert window.minimumSizeHint().width() <= 1280 and window.minimumSizeHint().height() <= 660
    assert window.joints.joints.verticalScrollBar().maximum() == 0


def test_each_key_has_one_command_and_is_on_the_sheet(user):
    commands = [command for menu in user.window.commands.menus for command in menu.commands()]
    keys = [key for command in commands for key in command.keys]
    assert len(keys) == len(set(keys))
    user.press("F1")
    listed = {label.text() for label in user.window.findChild(KeySheet).findChildren(QLabel)}
    assert {command.text.rstrip("…") for command in commands if command.keys and command.text} <= listed
    size = user.window.findChild(KeySheet).sizeHint()
    assert size.width() <= 1280 and size.height() <= 690


def test_the_lower_panels_and_a_notice_fit_a_small_screen_on_a_later_launch(user, new_user, folder):
    user.open(folder)
    user.window.close()
    user = new_user()
    assert user.window.welcome.recent.count()
    user.open(folder)
    user.session.report("Something\nto read")
    for key in ("Ctrl+T", "Ctrl+R", "Ctrl+G"):
        user.press(key)
        assert user.window.minimumSizeHint().height() <= 690


def test_an_unexpected_error_is_shown_and_logged_and_work_goes_on(user, folder, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(threading, "excepthook", threading.excepthook)
    report_errors(user.session.report)
    user.open(folder)
    user.window.commands["next"].triggered.connect(lambda: 1 / 0)
    user.press("D")
    assert "ZeroDivisionError" in user.notice
    (thread := threading.Thread(target=lambda: {}["elsewhere"])).start()
    thread.join()
    log = (own_folder() / "log.txt").read_text()
    assert log.count("Traceback") == 2 and "elsewhere" in log
    user.click((50, 50))
    assert user.session.document.store.get("a2.jpg").poses


@pytest.mark.parametrize("name", ["<img src=x>&[*].jpg", "Ünï 写真 %1.JPG", "latin\udce9.jpg"])
def test_any_file_name_is_shown_and_labelled(user, folder, name):
    (folder / "b.jpg").rename(folder / name)
    user.open(folder)
    user.session.go_to(name)
    user.wait()
    user.click((50, 50))
    user.window.grab()
    assert user.session.document.store.get(name).poses and not user.notice


def test_a_folder_opened_after_one_of_its_photos_shows_its_subfolders(user, folder):
    (folder / "sub").mkdir()
    shutil.copy(folder / "b.jpg", folder / "sub/c.jpg")
    user.window.opening.open(folder / "a2.jpg", "a2.jpg")
    user.wait()
    user.open(folder)
    assert "sub/c.jpg" in user.session.names
