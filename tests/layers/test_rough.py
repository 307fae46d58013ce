import numpy as np

import posecore
from posecore.features.channels import write_channels
from posecore.features.stack import IMAGE_BANKS, allocate, grid_positions
from posecore.features.views import Pyramid, View
from posecore.forest.trees import Forest
from posecore.layers.map_layer import starting_scores


def test_each_joints_peak_gets_the_later_trees_and_most_of_a_scene_does_not(demo_labels):
    model, photo = posecore.load_model(), posecore.load_photo(demo_labels.with_name("figure_01.jpg"))
    pyramid = Pyramid(np.pad(photo, ((0, photo.shape[0]), (0, photo.shape[1]), (0, 0)), "edge"))
    size = posecore.Estimator(model).estimate(photo).upper_body
    view = View.of_box(pyramid.low, pyramid.high, model.upper_body / size)
    stack, (window,) = allocate([view.shape], IMAGE_BANKS)
    write_channels(stack, window, pyramid.render(view), model.skin)
    patches, layer = grid_positions(stack, window), model.layers[0]
    rough, everywhere = (starting_scores(len(patches), 13, 16, None) for _ in range(2))
    layer.rough.add_scores(stack, patches, rough)
    Forest(layer.forest.tests[:24], layer.forest.leaves[:24]).add_scores(stack, patches, everywhere)

    is_finished = (rough == everywhere).all(axis=1)
    assert is_finished.mean() < 0.1
    assert is_finished[everywhere[:, :13].argmax(axis=0)].mean() > 0.9
