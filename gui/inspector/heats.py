"""The picture that the inspector lays over the photo, and its caption."""

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from posecore.estimation import overlay

from ..document.heat import Heat
from .state import Inspector, Shown

if TYPE_CHECKING:
    from posecore.inspection.inspection import CommonInspection


class Heats:
    """The same choice gives the same object, so that a pane knows that it need not resample."""

    def __init__(self, inspector: Inspector) -> None:
        self._inspector = inspector
        self._inspection: CommonInspection | None = None
        self._make = lru_cache(64)(_heat)

    def current(self) -> Heat | None:
        return self.of(self._inspector.shown, self._inspector.joint)

    def of(self, shown: Shown, joint: int | None) -> Heat | None:
        inspector = self._inspector
        if inspector.inspection is not self._inspection:
            self._inspection = inspector.inspection
            self._make.cache_clear()
        if self._inspection is None or shown is Shown.PHOTO:
            return None
        index = inspector.channel if shown is Shown.CHANNEL else inspector.layer
        return self._make(self._inspection, shown, index, joint, tuple(inspector.order))

    def caption(self) -> str:
        inspector = self._inspector
        if inspector.inspection is None or inspector.shown is Shown.PHOTO:
            return ""
        joint = "all joints" if inspector.joint is None else inspector.titles[inspector.joint]
        if inspector.shown is Shown.CHANNEL:
            return f"Channel · {inspector.channel_titles[inspector.channel]}"
        if inspector.shown is Shown.CHANGE:
            names = inspector.inspection.layer_names[max(inspector.layer - 1, 0) :]
            return (
                f"{names[0].capitalize()} to {names[1]} · {joint}"
                if names[1:]
                else "There is no other layer to compare with"
            )
        return f"{inspector.layer_title} · {joint}" + (" · votes" if inspector.shown is Shown.VOTES else "")


def _heat(
    inspection: "CommonInspection", shown: Shown, index: int, joint: int | None, order: tuple[int, ...]
) -> Heat | None:
    """index: the channel or the layer."""
    if shown is Shown.CHANNEL:
        maps = inspection.channel(index)
        low, high = maps.values.min(), maps.values.max()
        rgba = overlay.ramp_to_rgba((maps.values[..., 0] - low) / max(high - low, 1e-6), overlay.grey_ramp())
        return Heat(maps, rgba, overlay.grey_ramp(), (f"{255 * low:.0f}", "value", f"{255 * high:.0f}"))
    if shown is not Shown.CHANGE:
        colours = overlay.joint_colours(inspection.model.skeleton)[list(order)]
        return Heat.of_confidence(inspection.layers, index, colours, joint)
    if len(inspection.layers) < 2:
        return None
    maps = inspection.change(max(index, 1))
    largest = np.abs(maps.values).argmax(-1)[..., None]
    change = (
        np.take_along_axis(maps.values, largest, -1)[..., 0] if joint is None else maps.values[..., joint]
    )
    top = overlay.next_tenth(np.abs(change).max())
    rgba = overlay.ramp_to_rgba((change / top + 1) / 2, overlay.signed_ramp())
    return Heat(maps, rgba, overlay.signed_ramp(), (f"{-top:.0%}", "change", f"{top:+.0%}"))
