"""The text files that Ultralytics writes with `save_txt`, and with `save_conf`."""

import numpy as np
import pytest

from posecore.data.formats import read_labels
from posecore.errors import PoseError

SIZE = (160, 120)


@pytest.mark.parametrize("has_yaml", [False, True])
@pytest.mark.parametrize("skeleton", ["fashionpose", "lsp", "coco"])
@pytest.mark.parametrize(("dimensions", "score"), [(3, 0.9), (3, None), (2, 0.9), (2, None)])
def test_confidences_make_a_line_an_estimate(folder, standing, skeleton, has_yaml, dimensions, score):
    points = standing(skeleton).points
    confidences = np.linspace(0.05, 1, len(points))
    joints = np.c_[points / SIZE, confidences][:, :dimensions]
    numbers = [0, 0.25, 0.5, 0.25, 0.95, *joints.ravel(), *([score] if score else [])]
    (folder / "1.txt").write_text(" ".join(f"{number:g}" for number in numbers))
    if has_yaml:
        (folder / "data.yaml").write_text(f"kpt_shape: [{len(points)}, {dimensions}]")
    (pose,) = read_labels(folder, suggestions=True).photos[0].poses
    assert np.allclose(pose.points, points, atol=0.01) and not pose.occluded.any()
    assert (pose.suggested, pose.score) == (dimensions == 3 or bool(score), score)
    assert np.allclose(pose.confidences, confidences) if dimensions == 3 else pose.confidences is None
    assert len(read_labels(folder).photos[0].poses) == (not pose.suggested)


def test_pairs_that_may_as_well_be_triples_and_a_score_need_the_yaml(folder):
    (folder / "1.txt").write_text("0 0.5 0.5 1 1" + " 0.4 0.6 0.9" * 13 + " 0.8")
    with pytest.raises(PoseError, match=r"two ways.*\[20, 2\] or \[13, 3\]"):
        read_labels(folder)


def test_that_a_model_found_nobody_is_no_label(folder):
    (folder / "1.txt").write_text("0 0.5 0.5 0.3 0.3 0.4 0.4 0.7 0.6 0.6 0.8 0.5 0.5 0.9")
    (folder / "2.txt").write_text("")
    assert [photo.nobody for photo in read_labels(folder).photos] == [False, False]
