"""Real trainings, in real processes, started from the window."""

import os
import shutil
import signal
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from posestudio.display import View
from posestudio.training import compare
from posestudio.training.bases import BUNDLED, NONE
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from posecore.data.formats import write_labels
from posecore.data.labels import Status
from posecore.data.pose import upper_body
from posecore.models.file import load_model, save_model

PATIENCE_MS = 300_000
"""The first training compiles its kernels."""
BRIEF = {"trees": 16, "depth": 4, "views": 20, "components": 1, "clusters": 4}
ENDLESS = BRIEF | {"trees": 1024}
LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def shoot(demo, tmp_path):
    """Eight labelled figures."""
    (folder := tmp_path / "shoot").mkdir()
    photos = [replace(photo, path=Path(shutil.copy(photo.path, folder))) for photo in demo.photos[:8]]
    write_labels(replace(demo, photos=photos), folder / "labels.json")
    return folder


@pytest.fixture
def user(new_user, shoot):
    user = new_user()
    user.open(shoot)
    return user


def until(user, condition):
    user.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)


def ask(user, layers=0, base=NONE, **advanced):
    user.press("T")
    dialog = user.window.training.dialog
    dialog.layers.setCurrentIndex(layers)
    dialog.base.activated.emit(base)
    for name, value in advanced.items():
        dialog.advanced[name].setValue(value)
    return read(user, dialog)


def read(user, dialog):
    until(user, lambda: not dialog.summary.text().endswith("…"))
    return dialog


def start(user, dialog):
    QTest.mouseClick(dialog.train, LEFT)
    user.activate()
    assert user.window.training.trainer.is_training, dialog.summary.text()
    return user.window.training.trainer.background.process.pid


def click(user, name):
    user.click_widget(user.window.training.panel.buttons[name])


def finish(user):
    until(user, lambda: not user.window.training.trainer.is_training)
    settle(user)


def settle(user):
    user.wait()
    until(user, lambda: not user.window.models.busy)


def rows(user):
    listing = user.window.training.panel.model_list
    items = map(listing.topLevelItem, range(listing.topLevelItemCount()))
    return [[item.text(column).strip() for column in range(4)] for item in items]


def choose_row(user, index):
    listing = user.window.training.panel.model_list
    user.click_widget(listing.viewport(), listing.visualItemRect(listing.topLevelItem(index)).center())
    settle(user)


def live_map(user):
    """Layer 1 as the canvas draws it, once it is that of the model in training."""
    until(user, lambda: user.window.assistant.live_model)
    return user.window.canvas.heat(View.LAYER_1).maps.values


def is_alive(pid):
    if os.name != "posix":
        return False  # There, asking would end it.
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def test_train_label_meanwhile_watch_cancel_train_again_and_estimate(user, shoot, demo):
    training, assistant = user.window.training, user.window.assistant
    dialog = ask(user, base=BUNDLED, **ENDLESS)
    assert dialog.summary.text().startswith("8 labelled people. Training will take about ")
    pid = start(user, dialog)
    first, first_model = live_map(user), assistant.live_model
    assert training.panel.status.text().startswith("Layer 1: ") and "left" in training.panel.time_left.text()

    user.drag(user.editor.shown.points[0], (100, 100))
    moved = user.session.document.store.get("figure_01.jpg").poses[0].points[0]
    assert np.allclose(moved, (100, 100), atol=3) and training.trainer.is_training
    until(user, lambda: assistant.live_model is not first_model)
    assert not np.array_equal(live_map(user), first)
    assert first_model.base and assistant.live_model.base is first_model.base
    assert len(user.window.canvas.label_pane.comparison) == 1

    user.press("D")
    until(user, lambda: assistant.live_model and len(assistant.live_model.layers[0].forest.tests) > 2)
    second = user.editor.shown.points
    (live,) = assistant.comparison
    assert np.median(np.hypot(*(live.points - second).T)) < 0.3 * upper_body(second, demo.skeleton)

    assert user.session.display.view is View.SIDE_BY_SIDE and not training.panel.close_button.isVisible()
    click(user, "cancel_training")
    assert not is_alive(pid) and assistant.live_model is None
    assert user.session.display.view is View.SKELETON
    user.click_widget(training.panel.close_button)
    assert not training.dock.isVisible()
    assert user.window.status.model.text() == "Model: bundled" and not list(shoot.rglob("*.posemodel"))

    start(user, ask(user, **BRIEF))
    finish(user)
    curves = training.panel.curves
    for plot in (curves.loss, curves.accuracy):
        assert [len(plot.points[stage]) for stage in ("Layer 1", "Layer 2")] == [2, 2]
    assert curves.loss.points["Layer 1"][1][1] < curves.loss.points["Layer 1"][0][1]
    (name, people, score, settings), bundled = rows(user)
    assert (name, people, bundled[0]) == ("● model-1", "7 people", "○ bundled")
    assert score.endswith("% on 1 person") and settings.startswith("16 + 16 trees, depth 4")

    user.press("Shift+Del", "E")
    assert (
        user.window.status.model.text() == "Model: model-1" and user.editor.photo.status is Status.SUGGESTED
    )
    errors = np.hypot(*(user.editor.shown.points - second).T)
    assert np.median(errors) < 0.2 * upper_body(second, demo.skeleton)


def test_stop_and_keep_gives_a_working_model_and_its_layer_1_can_be_built_on(user, shoot):
    start(user, ask(user, **ENDLESS))
    live_map(user)
    click(user, "stop_and_keep")
    finish(user)
    assert rows(user)[0][3].endswith("stopped early")
    user.press("Shift+Del", "E")
    assert (
        user.window.status.model.text() == "Model: model-1" and user.editor.photo.status is Status.SUGGESTED
    )

    dialog = ask(user, layers=2, **BRIEF)
    assert dialog.layers.currentText() == "Layer 2, on layer 1 of model-1"
    start(user, dialog)
    finish(user)
    first, second = (load_model(shoot / f"posestudio-models/model-{n}.posemodel") for n in (1, 2))
    assert (len(first.layers), len(second.layers)) == (1, 2)
    assert np.array_equal(first.layers[0].forest.leaves, second.layers[0].forest.leaves)
    assert "Layer 1" not in user.window.training.panel.curves.loss.points


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_a_killed_worker_is_reported_and_a_later_window_resumes_from_its_layer(user, new_user, shoot):
    labels = (shoot / "labels.json").read_bytes()
    pid = start(user, ask(user, **BRIEF | {"trees": 32}))
    trainer = user.window.training.trainer
    until(user, lambda: trainer.status.startswith("Layer 2"))
    os.kill(pid, signal.SIGKILL)
    finish(user)
    assert "killed" in user.notice and "memory" in user.notice and "Resume" in user.notice
    assert (
        user.window.status.model.text() == "Model: bundled" and (shoot / "labels.json").read_bytes() == labels
    )
    finished = load_model(shoot / "posestudio-models/training.unfinished").layers[0].forest
    user.window.close()

    user = new_user()
    user.open(shoot)
    click(user, "resume")
    until(user, lambda: user.window.training.trainer.is_training)
    finish(user)
    assert list(user.window.training.panel.curves.loss.points) == ["Layer 2", "Limbs", "Offsets"]
    (path,) = (shoot / "posestudio-models").iterdir()
    assert np.array_equal(load_model(path).layers[0].forest.leaves, finished.leaves)
    assert not user.window.commands["resume"].isEnabled()


def test_closing_the_window_leaves_no_process(user):
    pid = start(user, ask(user, **ENDLESS))
    assert user.window.close() and not is_alive(pid)


def test_the_dialog_says_what_a_base_learns_from_and_promises_no_number_of_photos(user):
    texts = " ".join(label.text() for label in ask(user, base=BUNDLED).findChildren(QLabel))
    assert "you corrected" in texts and "enough" not in texts


def test_too_few_labels_are_told_how_many_and_other_labels_can_be_added(new_user, folder, demo_labels):
    user = new_user()
    user.open(folder)
    dialog = ask(user)
    assert "at least 5 labelled people" in dialog.summary.text() and not dialog.train.isEnabled()
    dialog.add_source(demo_labels)
    assert read(user, dialog).summary.text().startswith("24 labelled people") and dialog.train.isEnabled()
    dialog.add_source(folder / "gone.json")
    assert "gone.json" in read(user, dialog).summary.text() and not dialog.train.isEnabled()
    QTest.keyClick(dialog, Qt.Key.Key_Escape)
    assert not user.window.training.trainer.is_training and len(list(folder.iterdir())) == 4


@pytest.fixture
def shelved(user, shoot):
    """The folder has a model of one layer, and a file that only looks like a model."""
    bundled = load_model()
    save_model(replace(bundled, layers=bundled.layers[:1]), shoot / "posestudio-models/shallow.posemodel")
    (shoot / "posestudio-models/broken.posemodel").write_text("nothing")
    user.press("Ctrl+T")
    settle(user)
    return user


def test_a_click_switches_models_and_each_folder_remembers_its_own(shelved, new_user, shoot, folder):
    user = shelved
    assert [row[0] for row in rows(user)] == ["○ shallow", "○ broken", "● bundled"]
    choose_row(user, 0)
    choose_row(user, 1)
    assert "broken.posemodel" in user.notice and user.window.status.model.text() == "Model: shallow"
    user.open(folder)
    assert user.window.status.model.text() == "Model: bundled"
    user.window.close()
    user = new_user()
    user.open(shoot)
    assert user.window.status.model.text() == "Model: shallow"


def test_the_list_follows_a_model_file_that_is_replaced(shelved, shoot):
    assert "trees" not in rows(shelved)[1][3]
    shutil.copyfile(*(shoot / f"posestudio-models/{name}.posemodel" for name in ("shallow", "broken")))
    shelved.press("Ctrl+T")
    settle(shelved)
    assert rows(shelved)[1][1:] == rows(shelved)[0][1:]


def test_the_models_come_in_front_of_a_dock_that_shares_their_place(shelved):
    shelved.window.checking.panel.reveal()
    shelved.press("Ctrl+T")
    assert not shelved.window.training.panel.visibleRegion().isEmpty()


def test_two_models_are_compared_on_the_open_photo(shelved, monkeypatch):
    click(shelved, "compare")
    comparison = shelved.window.training.comparison
    for _ in range(2):
        until(shelved, lambda: all(pane.estimate for pane in comparison.panes))
        assert [len(pane.estimate.layers) for pane in comparison.panes] == [2, 1]
        assert all(
            pane.asked[1] == pane.look.picture.path == shelved.session.path for pane in comparison.panes
        )
        shelved.session.step(1)
    until(shelved, lambda: all(pane.estimate for pane in comparison.panes))
    dotted = []
    monkeypatch.setattr(compare, "paint_pose", lambda _, pose, *rest: dotted.append(pose.suggested))
    comparison.panes[0].grab()
    assert dotted == [False, True]  # The label, then the estimate.
    comparison.view.setCurrentText(View.LAYER_2)
    assert comparison.panes[0].look.heat and comparison.panes[1].message == "The model has no such map"
    assert shelved.window.status.model.text() == "Model: bundled"


def test_the_ratio_of_synthetic_photos_reaches_the_job_and_its_forecast(user):
    pytest.importorskip("igl")
    dialog = ask(user)
    assert dialog.plan.job.recipe.synthetic is None
    dialog.synthetic.selectAll()
    QTest.keyClicks(dialog.synthetic, "3\t")
    plan = read(user, dialog).plan
    assert plan.job.recipe.synthetic == 3 and plan.forecast.stages["Synthesizing"] > 0
