"""The window with a model of the paper's preset."""

import shutil
from itertools import product

import numpy as np
import pytest
from posestudio.display import View
from posestudio.inspector.state import Shown, Tab
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import posecore
from posecore.settings import UNARIES

PATIENCE_MS = 300_000
TINY = {"trees": 8, "depth": 4, "views": 10}


@pytest.fixture
def inspecting(user, folder, paper_model, tmp_path):
    posecore.save_model(paper_model, tmp_path / "paper.posemodel")
    user.open(folder / "a1.jpg")
    user.window.models.choose(tmp_path / "paper.posemodel")
    user.wait()
    user.press("6")
    return user


@pytest.fixture
def dialog(user, demo_labels, tmp_path):
    user.open(shutil.copytree(demo_labels.parent, tmp_path / "demo"))
    user.press("T")
    return user.window.training.dialog


def picture(user):
    return user.window.canvas.inspector_pane.grab().toImage()


def choose_preset(dialog, name):
    dialog.preset.setCurrentIndex(dialog.preset.findData(name))


def train(user, dialog, scheduler):
    choose_preset(dialog, "paper")
    dialog.layers.setCurrentText("Three layers")
    for name, value in TINY.items():
        dialog.advanced[name].setValue(value)
    dialog.validation.setValue(0)
    QTest.keyClicks(dialog.scheduler, scheduler)
    user.qtbot.waitUntil(dialog.train.isEnabled, timeout=PATIENCE_MS)
    QTest.mouseClick(dialog.train, Qt.MouseButton.LeftButton)
    user.activate()
    user.qtbot.waitUntil(lambda: not user.window.training.trainer.is_training, timeout=PATIENCE_MS)
    user.wait()


def test_each_unary_from_the_menu_gives_the_maps_and_pose_of_the_api(inspecting, paper_model, folder):
    window, photo = inspecting.window, posecore.load_photo(folder / "a1.jpg")
    for unary, structure in zip(UNARIES, ("none", "single", "mixture", "single"), strict=True):
        inspecting.run(f"unary_{unary}")
        inspecting.run(f"structure_{structure}")
        expected = posecore.Estimator(paper_model.choosing(unary, structure)).estimate(photo)
        np.testing.assert_array_equal(
            window.canvas.heat(View.INSPECT).maps.values, expected.layers[-1].values
        )
        np.testing.assert_array_equal(window.assistant.estimate.poses[0].points, expected.poses[0].points)
        assert window.commands[f"unary_{unary}"].isChecked()
        assert window.inspector_panel.unary.currentText().lower() in window.status.model.text()


def test_the_panel_chooses_a_unary_and_a_layer_that_it_lacks_says_so(inspecting):
    inspecting.window.inspector_panel.unary.setFocus()
    inspecting.press("Up", "Up")
    assert inspecting.window.canvas.inspector_pane.caption == "Independent joint regressors · all joints"
    inspecting.window.canvas.setFocus()
    inspecting.press("3")
    assert inspecting.window.canvas.panes[View.LAYER_2].message == "The chosen unary has no layer 2"


def test_votes_are_drawn_for_all_joints_for_one_and_around_a_click(inspecting):
    inspector, plain = inspecting.window.inspector, picture(inspecting)
    inspecting.press("I", "I")
    assert inspector.shown is Shown.VOTES and len(inspector.cast.by_joint) == 13
    assert picture(inspecting) != plain
    inspecting.press("S")
    assert list(inspector.cast.by_joint) == [inspector.joint]
    inspecting.press("Y")
    assert "the ring gets votes from" in inspecting.window.inspector_panel.lead.text()
    assert len(inspector.cast.by_joint[inspector.joint].weights) > 0


def test_every_map_and_tab_shows_and_a_boosted_model_takes_the_choices_away(inspecting):
    window, inspector = inspecting.window, inspecting.window.inspector
    inspecting.press("S", "Y")
    for level, shown, tab in product((None, 5), Shown, Tab):
        inspector.level, inspector.shown = level, shown
        inspector.set("tab", tab)
        inspecting.wait()
        window.grab()
        assert not inspecting.notice and (tab is Tab.WHY or window.inspector_panel.bars[tab].rows)
    inspector.level = None
    inspector.set("shown", Shown.VOTES)
    inspecting.run("bundled_model")
    assert inspector.shown is Shown.CONFIDENCE and inspector.cast is None
    assert not window.inspector_panel.unary.isVisible() and not window.commands["unary_templates"].isEnabled()


def test_an_evaluation_has_a_curve_for_each_unary_in_the_chain(inspecting, as_seen):
    inspecting.press("4", "Del")
    inspecting.click_through(as_seen)
    inspecting.press("Ctrl+R")
    result = inspecting.window.evaluating.evaluator.result
    assert list(result.stages)[::2] == ["templates", "dependent", "third", "whole model"]
    assert result.stages["third + structure"].figures == result.figures


def test_only_the_paper_preset_offers_a_scheduler_and_three_layers(user, dialog):
    assert not dialog.scheduler.isVisible() and dialog.layers.findText("Three layers") < 0
    choose_preset(dialog, "paper")
    dialog.layers.setCurrentText("Three layers")
    dialog.advanced["depth"].setValue(14)
    dialog.bins.setChecked(True)
    QTest.keyClicks(dialog.scheduler, "tcp://127.0.0.1:1")
    user.qtbot.waitUntil(dialog.train.isEnabled, timeout=PATIENCE_MS)
    recipe = dialog.plan.job.recipe
    assert (recipe.layers, recipe.depth, recipe.bins) == (3, 14, True)
    choose_preset(dialog, "quick")
    user.qtbot.waitUntil(dialog.train.isEnabled, timeout=PATIENCE_MS)
    job = dialog.plan.job
    assert (job.scheduler, job.recipe.layers, job.recipe.depth, job.recipe.bins) == (None, None, 10, None)
    dialog.reject()


def test_three_layers_train_on_a_cluster_and_are_put_to_use(user, dialog, cluster):
    train(user, dialog, f" {cluster.address} ")
    assert user.window.assistant.engine.model.paper.unaries == UNARIES, user.notice
    assert list(user.window.training.panel.curves.loss.points) == ["Layer 1", "Layer 2", "Layer 3"]


def test_an_unreachable_scheduler_is_reported(user, dialog, closed_address):
    pytest.importorskip("distributed")
    train(user, dialog, closed_address)
    assert f"{closed_address}: no scheduler answers" in user.notice
