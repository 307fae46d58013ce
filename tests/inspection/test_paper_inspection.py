from dataclasses import replace

import numpy as np
import pytest

import posecore
from posecore.inspection.paper import inspect
from posecore.settings import UNARIES


@pytest.fixture(scope="module")
def photo(demo_labels):
    return posecore.load_photo(demo_labels.with_name("figure_01.jpg"))


def opened(model, photo):
    return inspect(model, photo, posecore.Estimator(model).estimate(photo).reading)


@pytest.mark.parametrize("unary", UNARIES)
def test_votes_near_a_point_are_all_those_that_land_in_its_ring(paper_model, photo, unary):
    inspection = opened(paper_model.choosing(unary), photo)
    layer = len(inspection.layers) - 1
    strongest = inspection.votes(layer, 0).by_joint[0]
    assert (strongest.sources == strongest.targets).all() == (unary == "templates")
    cast = inspection.votes_near(strongest.targets[0], layer, 0)
    near = cast.by_joint[0]
    inside = np.linalg.norm(strongest.targets - cast.point, axis=1) <= cast.radius
    np.testing.assert_array_equal(near.sources[: inside.sum()], strongest.sources[inside])
    assert inside[0] and np.linalg.norm(near.targets - cast.point, axis=1).max() <= cast.radius
    assert inspection.votes_near((-1000, 0), layer) is None


@pytest.mark.parametrize("structure", ["single", "mixture"])
def test_the_structures_scores_add_up_and_the_best_level_is_the_estimate(paper_model, photo, structure):
    inspection = opened(paper_model.choosing(structure=structure), photo)
    parts, reading = inspection.structure, inspection.reading
    total = parts.appearance.sum() + parts.spatial.sum()
    assert total == pytest.approx(reading.score * len(paper_model.skeleton), abs=1e-3)
    assert parts.component < parts.components and (parts.components == 1) == (structure == "single")
    assert max(inspection.at_level(level).reading.score for level in range(6)) == reading.score


def test_an_evaluation_scores_and_plots_the_unaries_in_their_order(paper_model, demo_labels, tmp_path):
    labels = posecore.read_labels(demo_labels)
    result = posecore.evaluate(replace(labels, photos=labels.photos[:2]), paper_model, plots=tmp_path)
    assert list(result.stages)[::2] == ["templates", "dependent", "third", "whole model"]
    assert (tmp_path / "accuracy.png").exists()
