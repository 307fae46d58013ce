import numpy as np

import posecore
from posecore.assist.drafts import DOUBTFUL
from posecore.assist.people import weighed
from posecore.data.labels import LabelSet
from posecore.data.pose import upper_body
from posecore.data.sides import facing_camera


def test_a_model_on_the_bundled_one_is_as_sure_as_it_is_right(pose_data):
    labels = posecore.read_labels(pose_data / "fashionista" / "train.json")
    skeleton = labels.skeleton
    model = posecore.train(LabelSet(skeleton, labels.photos[:8]), "quick", trees=8, views=30)
    estimator, stated, right = posecore.Estimator(model), [], []
    for photo in labels.photos[200:230]:
        truth = facing_camera(photo.poses[0].points, skeleton)
        size = upper_body(truth, skeleton)
        (pose,) = weighed(estimator.estimate(posecore.load_photo(photo.path), size, min_score=0)).poses
        stated += [*pose.confidences]
        right += [*(np.hypot(*(pose.points - truth).T) < 0.2 * size)]
    stated, right = np.array(stated), np.array(right)
    assert abs(stated.mean() - right.mean()) < 0.08
    assert (stated[~right] < DOUBTFUL).mean() > 0.4
