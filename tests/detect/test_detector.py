from dataclasses import replace

import numpy as np
import pytest

import posecore
from posecore.data.pose import torso_ends, upper_body
from posecore.detect.boxes import corners_of, overlaps
from posecore.detect.components import find_components
from posecore.detect.detector import sizes_to_detect
from posecore.detect.storage import detector_arrays
from posecore.detect.training import DetectorSettings, train_detector
from posecore.errors import PoseError
from posecore.running.parallel import one_core


def shared(one, other):
    return overlaps(corners_of(one)[None], corners_of(other)[None])[0][0, 0]


def test_it_finds_the_box_and_torso_of_figures_that_it_has_not_seen(demo_detector, demo_labels):
    labels = posecore.read_labels(demo_labels)
    for photo in labels.photos[:4]:
        found, (pose,) = demo_detector.detect(posecore.load_photo(photo.path)), photo.poses
        best, size = found[0], upper_body(pose.points, labels.skeleton)
        assert shared(best.box, pose.box) > 0.5
        assert np.abs(best.torso - torso_ends(pose.points, labels.skeleton)).max() < 0.5 * size
        assert best.likelihood > 0.5
        assert all(shared(best.box, other.box) < 0.5 for other in found[1:])
        assert len(best.parts) == 8
        assert all(shared(part, best.root) > 0 for part in best.parts)


def test_it_finds_a_figure_cut_at_the_knees(demo_detector, demo_labels):
    photo = posecore.read_labels(demo_labels).photos[1]
    left, top, width, height = photo.poses[0].box
    best = demo_detector.detect(posecore.load_photo(photo.path)[: int(top + 0.72 * height)])[0]
    assert shared(best.box, (left, top, width, 0.72 * height)) > 0.5


@pytest.mark.parametrize("shape", [(1, 1), (20, 20), (3, 900), (900, 3)])
def test_it_finds_nobody_in_tiny_and_thin_photos(demo_detector, shape):
    assert not demo_detector.detect(np.full((*shape, 3), 90, np.uint8), floor=0)


@pytest.mark.parametrize("size", [(640, 480), (8000, 6000), (60_000, 400), (200, 30_000)])
def test_the_pyramid_is_bounded(size):
    assert np.prod(size) / sizes_to_detect(*size)[0] ** 2 <= 3601


def test_components_are_poses_up_to_a_mirror_image():
    skeleton, rng = posecore.load_skeleton("lsp"), np.random.default_rng(0)
    kinds = rng.normal(0, 6, (2, len(skeleton), 2))
    poses = np.concatenate([kinds, kinds[:, skeleton.mirror] * (-1, 1)] * 10)
    components = find_components(poses + rng.normal(0, 9, (40, 1, 2)), skeleton, 2, "poses", rng)
    nearest = [components.nearest(pose)[0] for pose in poses[:4]]
    assert sorted(nearest) == [0, 1, 2, 3]
    assert nearest[0] ^ 1 == nearest[2]


def test_a_seed_gives_one_detector_on_any_number_of_cores(demo_labels):
    labels = posecore.read_labels(demo_labels)
    labels.photos = labels.photos[:5]
    settings = DetectorSettings("aspects", positives=20, views=1)
    one = detector_arrays(train_detector([labels], settings=settings))
    with one_core():
        other = detector_arrays(train_detector([labels], settings=settings))
    assert all(np.array_equal(one[name], other[name]) for name in one)


def test_the_model_file_keeps_it_and_refuses_a_filter_out_of_range(demo_detector, tmp_path):
    model, file = posecore.load_model(), tmp_path / "with.posemodel"
    model = replace(model, layers=model.layers[:1], limbs=None, offsets=None, detector=demo_detector)
    posecore.save_model(model, file)
    saved, loaded = detector_arrays(demo_detector), detector_arrays(posecore.load_model(file).detector)
    assert all(np.array_equal(saved[name], loaded[name]) for name in saved)
    filters = demo_detector.components
    for change in (
        {"anchors": filters.anchors - 30},
        {"anchors": filters.anchors + 30},
        {"shapes": filters.shapes + 1},
    ):
        spoilt = replace(demo_detector, components=filters._replace(**change))
        posecore.save_model(replace(model, detector=spoilt), file)
        with pytest.raises(PoseError, match="filter that is out of range"):
            posecore.load_model(file)
