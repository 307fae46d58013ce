"""Runs the layers over one window. Training and estimation share it."""

from collections.abc import Sequence

from ..features.stack import Bytes, Window, grid_positions, lanes_for
from ..forest.trees import Scores
from .map_channels import write_maps
from .map_layer import MapLayer, starting_scores
from .rough import RoughLayer


def apply_layer(
    layer: MapLayer | RoughLayer | None, stack: Bytes, window: Window, joints: int, earlier: Scores | None
) -> Scores:
    """Score the window's grid. With no layer, give the scores that a new one would start from."""
    if earlier is not None:
        write_maps(stack, window, earlier)
    patches = grid_positions(stack, window)
    scores = starting_scores(len(patches), joints, lanes_for(joints), earlier)
    if layer is not None:
        layer.add_scores(stack, patches, scores)
    return scores


def apply_layers(
    layers: Sequence[MapLayer | None], stack: Bytes, window: Window, joints: int, base: Scores | None = None
) -> Scores:
    scores = apply_layer(layers[0], stack, window, joints, base)
    for layer in layers[1:]:
        scores = apply_layer(layer, stack, window, joints, scores)
    return scores
