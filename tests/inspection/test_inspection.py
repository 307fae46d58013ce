from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from posecore.data.formats import read_labels
from posecore.data.photos import load_photo
from posecore.estimation.estimator import Estimator
from posecore.estimation.reading import read_view
from posecore.features.channels import CHANNEL_NAMES, PAPER_CHANNELS
from posecore.features.views import Pyramid, View
from posecore.inspection.inspection import Inspection
from posecore.inspection.structure import poses_by_stage
from posecore.models.file import load_model


@pytest.fixture(scope="module")
def model():
    return load_model()


@pytest.fixture(scope="module")
def photo(demo_labels):
    return load_photo(read_labels(demo_labels).photos[0].path)


@pytest.fixture(scope="module")
def estimate(model, photo):
    return Estimator(model).estimate(photo, min_score=0)


@pytest.fixture(scope="module")
def inspection(model, photo, estimate):
    return Inspection(model, photo, estimate.reading)


def parts(why):
    return why.prior + why.carried + why.usual + sum(why.channels.values()) + why.joints.sum()


def value_in(maps, point):
    column, row = np.rint((point - np.array(maps.origin)) / maps.step).astype(int)
    return maps.values[row, column]


@pytest.mark.parametrize("turns", [0, 1])
def test_the_parts_of_why_add_up_to_the_score_in_the_map(model, photo, turns):
    photo = np.rot90(photo, turns).copy()
    estimate = Estimator(model).estimate(photo, min_score=0)
    inspection, rng = Inspection(model, photo, estimate.reading), np.random.default_rng(0)
    for layer, maps in enumerate(estimate.layers):
        anywhere = maps.origin + rng.uniform(0, np.subtract(maps.values.shape[1::-1], 1), (25, 2)) * maps.step
        reached = set()
        for index, point in enumerate([*inspection.structure.points, *anywhere]):
            joint = index % len(model.skeleton)
            why = inspection.why(point, layer, joint)
            assert parts(why) == pytest.approx(why.score, abs=1e-4)
            assert why.confidence == pytest.approx(value_in(maps, point)[joint], abs=1e-6)
            assert np.abs(why.point - point).max() <= maps.step / 2 + 1e-6
            reached.add(why.trees)
        assert len(reached) > 2, "the points should include some that the cascade gave up"


def test_only_layer_2_owes_anything_to_layer_1(inspection):
    first, second = (inspection.why(inspection.structure.points[3], layer, 3) for layer in (0, 1))
    assert first.carried == pytest.approx(0, abs=1e-6) and not first.joints.any()
    assert second.carried > 0 and second.joints.any()
    assert set(PAPER_CHANNELS) <= set(first.channels)
    gains = [abs(probe.gain) for probe in second.probes]
    assert gains and gains == sorted(gains, reverse=True)


def test_why_on_the_mirror_image_is_the_mirror_image_of_why(model, photo, estimate):
    """Fails if the mirrored half of a score is drawn on the wrong side or given to the wrong channel."""
    # At its own scale, so that no resampling rounds the two images differently.
    photo = Pyramid(photo).render(estimate.reading.view)
    pyramid = Pyramid(photo)
    skeleton, reading = model.skeleton, read_view(model, pyramid, View.of_box(pyramid.low, pyramid.high, 1))
    inspection = Inspection(model, photo, reading)
    view, last = reading.view, photo.shape[1] - 1
    shift = (view.shape[1] - 1 - view.shift[0] - last * view.matrix[0, 0], view.shift[1])
    lanes = [*skeleton.mirror, *range(len(skeleton), reading.grids[0].shape[2])]
    grids = [grid[:, ::-1].take(lanes, axis=2) for grid in reading.grids]
    mirrored = replace(reading, view=replace(view, shift=np.array(shift)), grids=grids)
    joint = skeleton.find("left_elbow")
    one = inspection.why(inspection.structure.points[joint], 1, joint)
    other = Inspection(model, photo[:, ::-1].copy(), mirrored).why(
        (last - one.point[0], one.point[1]), 1, skeleton.mirror[joint]
    )
    assert_allclose(other.joints[list(skeleton.mirror)], one.joints, atol=1e-4)
    rising, falling = (CHANNEL_NAMES.index(f"HOG {angle}°") for angle in (40, 140))
    assert other.channels[rising] == pytest.approx(one.channels[falling], abs=1e-4)
    flipped = one.probes[0].places * (-1, 1) + (last, 0)
    assert any(p.places.shape == flipped.shape and np.allclose(p.places, flipped) for p in other.probes)


def test_values_and_change_are_those_of_the_estimate(inspection, estimate):
    point = inspection.structure.points[5]
    first, second = (value_in(maps, point) for maps in estimate.layers)
    assert_allclose(inspection.values_at(point), [first, second], atol=1e-6)
    assert_allclose(value_in(inspection.change(1), point), second - first, atol=1e-6)
    assert inspection.values_at((-999, 0)) is None and inspection.why((-999, 0), 0) is None


def test_a_channel_lies_over_the_part_of_the_photo_that_it_measures(model, photo, inspection):
    painted, point = photo.copy(), inspection.structure.points[0]
    x, y = point.astype(int)
    painted[y - 25 : y + 25, x - 25 : x + 25] = (255, 0, 0)
    redness = Inspection(model, painted, inspection.reading).channel(CHANNEL_NAMES.index("min a"))
    assert value_in(redness, point) == 1 > np.median(redness.values)


def test_each_pyramid_level_covers_the_photo_and_can_be_explained(inspection, photo):
    steps = []
    for level in (0, len(inspection.levels) - 1):
        other = inspection.at_level(level)
        maps = other.layers[0]
        assert_allclose(np.multiply(maps.values.shape[:2], maps.step), photo.shape[:2], atol=2 * maps.step)
        why = other.why(inspection.structure.points[1], 1)
        assert parts(why) == pytest.approx(why.score, abs=1e-4)
        steps.append(maps.step / inspection.levels[level])
    assert steps[0] == pytest.approx(steps[1])


def test_the_edges_scores_add_up_to_the_poses(inspection):
    structure = inspection.structure
    total = (structure.appearance + structure.limb + structure.spatial).sum()
    assert total == pytest.approx(inspection.reading.problem.solve()[1], abs=1e-3)
    assert 0 <= structure.component < structure.components


def test_a_joint_is_one_of_its_candidates_and_lies_near_its_cluster(inspection, estimate):
    structure, skeleton = inspection.structure, estimate.skeleton
    assert structure.clusters(skeleton.root) is None
    for _, joint in skeleton.edges:
        places, scores = structure.candidates(joint)
        assert_allclose(places[structure.ranks[joint]], structure.points[joint])
        assert (np.diff(scores) <= 0).all()
        outlines, best = structure.clusters(joint)
        centre = outlines[best].mean(axis=0)
        reach = np.linalg.norm(outlines[best] - centre, axis=1).max()
        assert np.linalg.norm(structure.points[joint] - centre) < 4 * reach


def test_without_the_structure_each_joint_is_at_its_maps_peak(inspection, estimate):
    poses = poses_by_stage(estimate.reading)
    assert_allclose(poses["layer 2"], inspection.structure.points_without)
    for number, maps in enumerate(estimate.layers, 1):
        found = [value_in(maps, point)[joint] for joint, point in enumerate(poses[f"layer {number}"])]
        assert_allclose(found, maps.values.max(axis=(0, 1)))
