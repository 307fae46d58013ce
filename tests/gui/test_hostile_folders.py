"""Photos that change under the window, and names that look like markup."""

import json
import shutil
from dataclasses import replace

import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractItemView,
    QDockWidget,
    QGraphicsTextItem,
    QGraphicsView,
    QLabel,
    QWidget,
)

import posecore
from posecore.data.skeleton import Skeleton

MARKUP = "<h1>x<img src=y>"


@pytest.mark.parametrize("fate", ["deleted", "replaced", "cut short"])
def test_labels_outlast_a_photo_that_changes_while_it_is_open(
    labelled, new_user, folder, demo, as_seen, fate
):
    user, photo = labelled, folder / "a1.jpg"
    store, original = user.session.document.store, photo.read_bytes()
    user.qtbot.waitUntil(lambda: store._contents.identities["a1.jpg"].sha256 is not None, timeout=60_000)
    photo.unlink()
    user.drag(as_seen[6], as_seen[6] + 20)
    edited = user.editor.photo.poses[0].points
    if fate != "deleted":
        photo.write_bytes(demo.photos[9].path.read_bytes() if fate == "replaced" else original[:2000])
    user.press("D", "D", "D", "A", "A", "A")
    cause = {"deleted": "No such file", "replaced": "", "cut short": "damaged"}[fate]
    assert cause in user.session.pictures.error
    user.window.close()

    (kept,) = posecore.read_labels(folder).photos
    assert (kept.poses[0].points == edited).all()
    assert kept.path.name == ("a1 (missing 1).jpg" if fate == "replaced" else "a1.jpg")


def test_a_replaced_photo_is_noticed_when_it_is_opened_and_labelled_afresh(labelled, folder, demo, as_seen):
    user, store, old = labelled, labelled.session.document.store, labelled.editor.pose.points
    user.qtbot.waitUntil(lambda: store._contents.identities["a1.jpg"].sha256 is not None, timeout=60_000)
    user.press("D")
    shutil.copyfile(demo.photos[9].path, folder / "a1.jpg")
    user.press("A")
    assert user.notice.startswith("a1.jpg was replaced") and "a1 (missing 1).jpg" in user.notice
    assert user.editor.name == "a1.jpg" and not user.editor.photo.poses
    user.click(as_seen[0] + 30)
    user.window.close()
    poses = {photo.path.name: photo.poses[0] for photo in posecore.read_labels(folder).photos}
    assert poses["a1.jpg"].labelled.sum() == 1
    assert_array_equal(poses["a1 (missing 1).jpg"].points, old)


def wait_for_picture(user, is_wanted):
    user.qtbot.waitUntil(lambda: bool(is_wanted(user.session.pictures)), timeout=60_000)
    user.wait()


def test_the_photo_in_view_follows_its_file_even_through_a_slow_copy(user, folder, tmp_path):
    user.open(folder)
    Image.effect_noise((90, 120), 50).save(new := tmp_path / "new.jpg")
    (folder / "a1.jpg").write_bytes(new.read_bytes()[:2000])
    wait_for_picture(user, lambda pictures: "damaged" in pictures.error)
    new.replace(folder / "a1.jpg")
    wait_for_picture(user, lambda pictures: pictures.current and pictures.current.size == (90, 120))
    assert user.editor.name == "a1.jpg" and not user.notice


def test_a_labelled_photo_that_is_replaced_in_view_loses_its_labels_at_once(labelled, folder):
    store = labelled.session.document.store
    labelled.qtbot.waitUntil(lambda: store._contents.identities["a1.jpg"].sha256 is not None, timeout=60_000)
    Image.new("RGB", (90, 120)).save(folder / "a1.jpg")
    wait_for_picture(labelled, lambda pictures: pictures.current and pictures.current.size == (90, 120))
    assert labelled.notice.startswith("a1.jpg was replaced") and not labelled.editor.photo.poses


def test_the_next_photo_is_shown_as_it_is_now_though_it_was_decoded_ahead(user, folder):
    user.open(folder)
    Image.new("RGB", (90, 120)).save(folder / "a2.jpg")
    user.press("D")
    assert user.editor.name == "a2.jpg" and user.session.pictures.current.size == (90, 120)


def test_new_photos_are_found_after_the_one_that_opened_the_folder_is_deleted(estimated, folder):
    (folder / "a1.jpg").rename(folder / "c.jpg")
    estimated.press("F5")
    assert estimated.session.names == ["a2.jpg", "a10.jpg", "b.jpg", "c.jpg"]


def shown_as_markup(window):
    """The texts that hold MARKUP unescaped, where Qt would take it for HTML."""
    labels = (label for label in window.findChildren(QLabel) if label.textFormat() != Qt.TextFormat.PlainText)
    texts = [label.text() for label in labels] + [widget.toolTip() for widget in window.findChildren(QWidget)]
    for view in window.findChildren(QAbstractItemView):
        model = view.model()
        cells = (model.index(row, column) for row in range(model.rowCount()) for column in range(8))
        texts += [cell.data(Qt.ItemDataRole.ToolTipRole) or "" for cell in cells if cell.isValid()]
    items = [item for view in window.findChildren(QGraphicsView) for item in view.items()]
    texts += [item.toolTip() for item in items]
    drawn = [item.toHtml() for item in items if isinstance(item, QGraphicsTextItem)]
    return [text for text in texts if MARKUP in text] + [text for text in drawn if "<img" in text]


def test_names_stay_text_in_every_panel(user, demo, tmp_path):
    (folder := tmp_path / MARKUP).mkdir()
    described = json.dumps(demo.skeleton.to_dict()).replace('"nose"', json.dumps(MARKUP))
    skeleton = Skeleton.from_dict(json.loads(described) | {"name": MARKUP})
    photos = [
        replace(photo, path=shutil.copyfile(demo.photos[index % 3].path, folder / f"{MARKUP}{index}.jpg"))
        for index, photo in enumerate(demo.photos[:4])
    ]
    posecore.data.formats.write_labels(
        replace(demo, skeleton=skeleton, photos=photos), folder / "labels.json"
    )
    model = posecore.load_model()
    model = replace(model, skeleton=skeleton, mixture=replace(model.mixture, skeleton=skeleton))
    posecore.save_model(model, path := folder / f"posestudio-models/{MARKUP}.posemodel")
    user.window.models.prefer(path)
    user.open(folder)
    for command in ("estimate", "evaluate", "check"):
        user.run(command)
    user.qtbot.waitUntil(lambda: not user.window.checking.checker.busy, timeout=300_000)
    for dock in user.window.findChildren(QDockWidget):
        dock.show()
        dock.raise_()
        user.wait()
        assert not shown_as_markup(user.window)
    assert any(MARKUP in label.text() for label in user.window.findChildren(QLabel))
