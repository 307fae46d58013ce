import shutil
from dataclasses import replace

import pytest
from numpy.testing import assert_allclose
from PIL import Image
from PySide6.QtCore import QPoint

from posecore.data.formats import read_labels, write_labels
from posecore.data.photos import content_hash, photo_size
from posecore.evaluation import evaluate
from posecore.models.file import load_model, save_model


@pytest.fixture
def scored_folder(tmp_path, demo):
    """Five labelled figures. The fourth's label lies far from its person."""
    (folder := tmp_path / "scored").mkdir()
    photos = [replace(p, path=folder / p.path.name, split=None) for p in demo.photos[:5]]
    for source, photo in zip(demo.photos, photos, strict=False):
        shutil.copyfile(source.path, photo.path)
    photos[3].poses = [replace(photos[3].poses[0], points=photos[3].poses[0].points / 3)]
    write_labels(replace(demo, photos=photos), folder / "labels.json")
    return folder


def test_the_window_shows_the_figures_of_the_command(user, scored_folder):
    user.open(scored_folder)
    user.press("Ctrl+R")
    panel, expected = user.window.evaluating.panel, evaluate(scored_folder)
    table = panel.accuracy.table
    shown = {item.text(0): float(item.text(2)) for item in map(table.topLevelItem, range(5))}
    assert shown == {name: stage.figures["pck@0.2"] for name, stage in expected.stages.items()}
    assert table.topLevelItem(0).text(0) == panel.pcp.topLevelItem(0).text(0) == "whole model"
    assert len(panel.accuracy.plot.listDataItems()) == 5 and panel.status.text().startswith("5 photos")
    loose = panel.pcp.topLevelItem(5)
    assert "loose" in loose.text(0) and float(loose.text(2)) == expected.figures["loose_pcp_limbs"]
    assert user.window.minimumSizeHint().height() <= 690


def test_a_click_in_the_gallery_shows_label_and_estimate_and_changes_nothing(user, scored_folder):
    user.open(scored_folder)
    user.press("V", "2", "Ctrl+R")
    panel = user.window.evaluating.panel
    user.click_widget(panel.tabs, panel.tabs.tabRect(2).center())
    assert panel.gallery.kinds.currentItem().text().startswith("Wrong poses")
    user.click_widget(panel.gallery.photos, QPoint(40, 40))
    assert user.editor.name == "figure_04.jpg" and user.window.canvas.label_pane.isVisible()
    (estimate,), (label,) = user.window.canvas.label_pane.comparison, user.editor.photo.poses
    assert_allclose(estimate.points, panel.gallery.mistakes[0].prediction)
    assert_allclose(label.points, read_labels(scored_folder / "labels.json").photos[3].poses[0].points)
    assert not user.session.document.done
    user.press("D")
    assert not user.window.canvas.label_pane.comparison


def test_photos_where_nobody_was_found_are_listed_apart(user, scored_folder):
    empty = scored_folder / "figure_02.jpg"
    Image.new("RGB", photo_size(empty), "skyblue").save(empty)
    user.open(scored_folder)
    user.press("Ctrl+R")
    gallery = user.window.evaluating.panel.gallery
    assert empty not in [mistake.path for mistake in gallery.mistakes]
    gallery.kinds.setCurrentRow(gallery.kinds.count() - 1)
    assert gallery.kinds.currentItem().text() == "Nobody found (1)" and gallery.mistakes[0].path == empty


def test_it_says_when_the_model_learnt_from_the_scored_photos(user, scored_folder, tmp_path):
    hashes = frozenset({content_hash(scored_folder / "figure_02.jpg")})
    save_model(replace(load_model(), photo_hashes=hashes), tmp_path / "mine.posemodel")
    user.open(scored_folder)
    user.press("E")
    user.window.opening.open(tmp_path / "mine.posemodel")
    user.press("Ctrl+R")  # While it loads: the model before it must not be scored in its place.
    assert user.window.evaluating.panel.notes.text().startswith("The model learnt from 1 photo")


def test_a_folder_without_labels_gets_a_message(user, folder):
    user.open(folder)
    user.press("Ctrl+R")
    assert "nothing to score" in user.window.evaluating.evaluator.problem


def test_cancelling_or_leaving_the_folder_shows_no_result(user, scored_folder, folder):
    user.open(scored_folder)
    user.press("E")
    evaluating = user.window.evaluating
    for interrupt in (evaluating.panel.run.click, user.window.opening.close):
        user.window.commands["evaluate"].trigger()
        assert evaluating.panel.run.text() == "Cancel"
        interrupt()
        user.wait()
        assert evaluating.evaluator.result is None and not evaluating.evaluator.problem


def test_the_time_left_follows_the_pace_so_far(user, scored_folder, monkeypatch):
    evaluating, shown = user.window.evaluating, []
    user.open(scored_folder)
    for now, done in ((100, 0), (100.5, 1), (104, 40)):
        monkeypatch.setattr("posestudio.evaluation.panel.monotonic", lambda now=now: now)
        evaluating.evaluator.worker.progressed.emit("Estimating", done, 1240)
        shown.append(evaluating.panel.time_left.text())
    assert shown == ["", "", "About 2 min left"]
    user.press("Ctrl+R")
    assert evaluating.evaluator.result and not evaluating.panel.time_left.isVisible()
