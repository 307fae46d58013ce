"""A layer's maps in the colours and under the names that the view gives its joints."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from posecore.data import sides
from posecore.data.pose import Order
from posecore.data.skeleton import Skeleton
from posecore.estimation import overlay
from posecore.estimation.overlay import Pixels
from posecore.estimation.results import Estimate, Maps

from .editor import Editor


@dataclass(frozen=True, eq=False)
class Heat:
    maps: Maps
    rgba: Pixels
    ramp: Pixels
    """(256, 4), for the colour bar."""
    legend: tuple[str, str, str]
    """Its low end, its title and its high end."""

    @classmethod
    def of_confidence(cls, layers: Sequence[Maps], layer: int, colours: Pixels, joint: int | None) -> "Heat":
        top, white = overlay.full_scale(layers, joint), np.full((1, 3), 255, np.uint8)
        ramp = overlay.tinted_ramps(white)[0] if joint is None else overlay.heat_ramp()
        rgba = overlay.maps_to_rgba(layers[layer], colours, joint, top)
        return cls(layers[layer], rgba, ramp, ("0", "confidence", f"{top:.0%}"))


def model_order(skeleton: Skeleton, editor: Editor) -> Order:
    """Between a model's joints and the view's. A model names every person as if they faced the camera."""
    swapped = (True, True) if editor.observer else sides.flips(editor.pose.points, editor.skeleton)
    return sides.swap_order(skeleton, *swapped)


def heat_for(estimate: Estimate, layer: int, editor: Editor) -> Heat | None:
    """The selected joint's map, or with none selected all of them. None if the model has no such map."""
    skeleton, layer = estimate.skeleton, layer + estimate.has_base
    channel = None if editor.joint is None else skeleton.find(editor.skeleton.joints[editor.joint])
    if not 0 <= layer < len(estimate.layers) or (editor.joint is not None and channel is None):
        return None
    order = model_order(skeleton, editor)
    joint = None if channel is None else int(order[channel])
    return Heat.of_confidence(estimate.layers, layer, overlay.joint_colours(skeleton)[order], joint)
