from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

import posecore
from posecore.assist.drafts import doubtful
from posecore.assist.queue import Queue
from posecore.assist.suggestions import LONGEST_SIDE, suggest
from posecore.data.pose import upper_body


@pytest.fixture(scope="module")
def demo(demo_labels):
    return posecore.read_labels(demo_labels)


def suggested(photo, confidence):
    (pose,) = photo.poses
    return [replace(pose, suggested=True, confidences=np.full(13, confidence))]


def test_the_most_doubtful_goes_first_and_the_surest_is_reviewed_first(demo):
    queue = Queue()
    for name, photo, confidence in zip("abc", demo.photos, (0.9, 0.4, 0.7), strict=False):
        queue.update(name, suggested(photo, confidence))
    queue.update("copied", [replace(demo.photos[3].poses[0], suggested=True)])
    assert (queue.best(), queue.best(lambda name: name != "b"), queue.surest()) == ("b", "c", ["a", "c", "b"])
    assert queue.best(lambda name: False) is None


def test_a_labelled_photo_leaves_the_queue_and_two_people_count_double(demo):
    queue, photo = Queue(), demo.photos[0]
    queue.update("one", suggested(photo, 0.6))
    queue.update("two", 2 * suggested(photo, 0.7))
    assert queue.best() == "two"
    queue.update("two", photo.poses)
    assert queue.surest() == ["one"]


def test_a_large_photos_suggestion_is_in_its_own_pixels(demo, tmp_path):
    photo = demo.photos[0]
    with Image.open(photo.path) as image:
        scale = 1 + LONGEST_SIDE // image.height
        image.resize((image.width * scale, image.height * scale)).save(tmp_path / "large.jpg")
    estimator = posecore.Estimator()
    (small,), (large,) = (
        suggest(estimator, path, demo.skeleton) for path in (photo.path, tmp_path / "large.jpg")
    )
    apart = np.hypot(*(large.points / scale - small.points).T) / upper_body(small.points, demo.skeleton)
    assert large.suggested and np.median(apart) < 0.05
    assert_allclose(large.confidences.mean(), small.confidences.mean(), atol=0.1)


def test_the_joints_under_a_patch_of_noise_are_the_doubtful_ones(demo, tmp_path):
    photo, (elbow, wrist) = demo.photos[1], map(demo.skeleton.find, ("left_elbow", "left_wrist"))
    pixels, arm = posecore.load_photo(photo.path).copy(), photo.poses[0].points[[elbow, wrist]].astype(int)
    (left, top), (right, bottom) = arm.min(axis=0) - 25, arm.max(axis=0) + 25
    patch = pixels[top:bottom, left:right]
    patch[:] = np.random.default_rng(0).integers(0, 255, patch.shape)
    Image.fromarray(pixels).save(tmp_path / "hidden.png")
    estimator = posecore.Estimator()
    (clear,), (hidden,) = (
        suggest(estimator, path, demo.skeleton) for path in (photo.path, tmp_path / "hidden.png")
    )
    assert doubtful(hidden)[wrist] and not doubtful(hidden)[demo.skeleton.root]
    assert hidden.confidences[wrist] < clear.confidences[wrist]
