"""A layer's maps in the colours and under the names that the view gives its joints."""

from dataclasses import dataclass

from posecore import overlay
from posecore.data import sides
from posecore.overlay import Pixels
from posecore.results import Estimate, Maps

from .editor import Editor


@dataclass(frozen=True, eq=False)
class Heat:
    maps: Maps
    rgba: Pixels
    is_one_joint: bool
    top: float = 1
    """The confidence at the end of the colour bar."""


def heat_for(estimate: Estimate, layer: int, editor: Editor) -> Heat | None:
    """The selected joint's map, or with none selected all of them. None if the model has no such map."""
    skeleton = estimate.skeleton
    channel = None if editor.joint is None else skeleton.find(editor.skeleton.joints[editor.joint])
    if layer >= len(estimate.layers) or (editor.joint is not None and channel is None):
        return None
    # A model names every person as if they faced the camera.
    swapped = (True, True) if editor.observer else sides.flips(editor.pose.points, editor.skeleton)
    order = sides.swap_order(skeleton, *swapped)
    maps, colours = estimate.layers[layer], overlay.joint_colours(skeleton)[order]
    joint = None if channel is None else int(order[channel])
    top = overlay.full_scale(estimate, joint)
    return Heat(maps, overlay.maps_to_rgba(maps, colours, joint, top), joint is not None, top)
