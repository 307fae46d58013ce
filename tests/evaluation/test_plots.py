from dataclasses import replace

import numpy as np

from posecore.data.formats import read_labels
from posecore.data.photos import load_photo
from posecore.evaluation import evaluate


def test_plots_show_the_curves_and_only_the_latest_mistakes(demo_labels, tmp_path):
    labels, predictions = read_labels(demo_labels), read_labels(demo_labels)
    first = predictions.photos[0].poses
    first[0] = replace(first[0], points=first[0].points + 100)
    evaluate(labels, predictions=predictions, plots=tmp_path)
    before = {path.name: load_photo(path) for path in tmp_path.iterdir()}
    assert len(before) == 6
    assert len(before["worst_gross_miss.jpg"]) > len(before["worst_near_miss.jpg"])

    evaluate(labels, predictions=labels, plots=tmp_path)
    assert len(load_photo(tmp_path / "worst_gross_miss.jpg")) == len(before["worst_near_miss.jpg"])
    for name in ("accuracy.png", "accuracy_by_joint.png", "pcp.png"):
        assert not np.array_equal(load_photo(tmp_path / name), before[name])
