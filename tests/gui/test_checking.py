"""Checking labels and learning from them, in real processes, started from the window."""

import shutil
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from posestudio.checks.panel import FIX
from posestudio.training import learner as learner_module
from posestudio.training.bases import ANOTHER, MOVENET, NONE
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from posecore.data.formats import write_labels
from posecore.data.labels import Status
from posecore.data.pose import Pose
from posecore.data.skeleton import Skeleton
from posecore.models.file import load_model, save_model
from posecore.settings import Boosting, Settings

PATIENCE_MS = 300_000


def until(user, condition):
    user.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)


@pytest.fixture
def shoot(demo, tmp_path):
    """Makes a folder of the first nine figures, with each pose's points as `change` gives them."""

    def make(change=lambda number, points: points, skeleton=demo.skeleton):
        photos = []
        for number, photo in enumerate(demo.photos[:9]):
            points = change(number, photo.poses[0].points)
            path = shutil.copy(photo.path, tmp_path / photo.path.name)
            photos += [] if points is None else [replace(photo, path=path, poses=[Pose(points)])]
        write_labels(replace(demo, skeleton=skeleton, photos=photos), tmp_path / "labels.json", "coco")
        return tmp_path

    return make


def test_a_check_can_be_cancelled_and_its_fix_is_one_click_and_one_undo(user, shoot, demo):
    wrists = [
        twin if "wrist" in demo.skeleton.joints[j] else j for j, twin in enumerate(demo.skeleton.mirror)
    ]
    user.open(shoot(lambda number, points: points[wrists] if number == 3 else points))
    checker, panel = user.window.checking.checker, user.window.checking.panel
    user.press("Ctrl+K")
    until(user, lambda: checker.background.process)
    user.click_widget(panel.run)
    assert not checker.busy and checker.report is None

    user.press("Ctrl+K", "D")
    assert checker.busy and user.editor.name == "figure_02.jpg"
    until(user, lambda: not checker.busy)
    cell, truth = panel.rows.index(0, FIX), demo.photos[3].poses[0].points
    assert [panel.rows.index(0, column).data() for column in (1, 2, FIX)] == [
        "figure_04.jpg",
        "Left and right seem swapped: wrist",
        "Swap",
    ]
    user.click_widget(panel.listing.viewport(), panel.listing.visualRect(cell).center())
    assert np.allclose(user.session.document.store.get("figure_04.jpg").poses[0].points, truth)
    assert cell.data() == "Done"
    user.press("Ctrl+Z")
    assert np.allclose(user.editor.pose.points, truth[wrists]) and cell.data() == "Swap"
    user.press("D", "Shift+J")
    assert cell.data() == "Swap"
    user.press("A", "Shift+J")
    assert cell.data() == "Done"


def test_a_better_model_is_learnt_only_on_request_and_takes_over_at_the_next_photo(
    user, shoot, demo, monkeypatch
):
    forest, make_task = Boosting(2, 1, 40, depth=5, rate=0.5), learner_module._task
    brief = Settings((forest,), forest, forest, upper_body=32.0, components=1, clusters=5)
    monkeypatch.setattr(learner_module, "_task", lambda *given: partial(make_task(*given), preset=brief))
    raised = np.array([[0, 40 * name.endswith(("hip", "knee"))] for name in demo.skeleton.joints])
    folder = shoot(lambda number, points: points - raised if number else None)
    user.open(folder)
    learner, status = user.window.training.learner, user.window.status.model
    user.press("E", "Del")
    assert not learner.background.busy
    user.run("learn")
    until(user, lambda: not learner.background.busy)
    user.wait()
    assert user.window.training.trainer.status.endswith("It takes over at the next photo.")
    assert status.text() == "Model: bundled" and user.editor.photo.status is Status.UNLABELLED
    assert not user.window.training.dock.isVisible() and not user.notice
    user.press("D")
    assert status.text() == "Model: learnt-as-you-label"
    assert [path.stem for path in (folder / "posestudio-models").iterdir()] == ["learnt-as-you-label"]
    until(user, lambda: not user.window.models.busy)
    assert "on the bundled model" in user.window.models.entries[0].settings

    # The fifth newly labelled photo starts the next retraining, and choosing a model ends it.
    user.press(*["Shift+Del", "D"] * 5, *["Ctrl+Z"] * 4)
    assert not learner.background.busy
    user.press("Ctrl+Z")
    assert learner.background.busy
    user.run("bundled_model")
    assert not learner.background.busy


def planned(user):
    dialog = user.window.training.dialog
    until(user, lambda: not dialog.summary.text().endswith("…"))
    return dialog.plan


def choose(box, index):
    box.setCurrentIndex(index)
    box.activated.emit(index)


def test_the_dialog_is_centred_and_offers_each_base_where_it_can_apply(user, shoot, tmp_path):
    user.open(shoot())
    user.press("T")
    dialog = user.window.training.dialog
    offset = dialog.frameGeometry().center() - user.window.frameGeometry().center()
    is_off_screen = not dialog.screen().availableGeometry().contains(user.window.frameGeometry())
    assert is_off_screen or offset.manhattanLength() < 30
    assert dialog.screen().availableGeometry().contains(dialog.frameGeometry())
    assert planned(user).job.base.photo_hashes == load_model().photo_hashes

    save_model(replace(load_model(), photo_hashes=frozenset("a")), tmp_path / "own.posemodel")
    user.answer(tmp_path / "own.posemodel")
    choose(dialog.base, ANOTHER)
    assert planned(user).job.base.photo_hashes == {"a"}
    seconds = dialog.plan.forecast.seconds
    dialog.detector.click()
    assert planned(user).job.recipe.detector and dialog.plan.forecast.seconds > seconds
    dialog.preset.setCurrentText("Paper")
    assert planned(user).job.base is None and not dialog.base.isEnabled()
    dialog.preset.setCurrentText("Quick")
    assert planned(user).job.base and dialog.base.currentText() == "own.posemodel"

    choose(dialog.base, NONE)
    assert planned(user).job.base is None
    QTest.keyClick(dialog, Qt.Key.Key_Escape)


def test_nothing_is_downloaded_without_consent_and_foreign_joints_get_no_base(user, shoot, demo):
    names = tuple(f"{name}_x" for name in demo.skeleton.joints)
    user.open(shoot(skeleton=Skeleton("own", names, demo.skeleton.parents)))
    user.press("T")
    dialog, asked = user.window.training.dialog, []
    assert planned(user).job.base is None and "from nothing" in dialog.plan.notes[0]

    def decline():
        asked.append((question := QApplication.activeModalWidget()).text())
        question.reject()

    QTimer.singleShot(0, decline)
    choose(dialog.base, MOVENET)
    assert "25 MB" in asked[0] and dialog.base.currentText() == "The bundled model" and planned(user)
    QTest.keyClick(dialog, Qt.Key.Key_Escape)
