"""A cut-out's colours and opacity, ready to be painted."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from .crop import Coordinates, Crop, Pixels, resized
from .mincut import Plane

_SHARP_SIZE = 96.0
"""A smaller upper body's texture is enlarged first, since bilinear sampling would blur it."""


def fringe(unit: float) -> float:
    """The pixels beyond the outline over which a texture fades out."""
    return 1.5 + unit / 48


class Edges:
    """Turns a picture of the person into coats of RGBA, each to be painted over the one before."""

    def __init__(self, distance: Plane, vertices: Coordinates, unit: float) -> None:
        crop = Crop.around(vertices, 2, distance, 1)
        self._crop = replace(crop, size=(2 * crop.size[0], 2 * crop.size[1])) if unit < _SHARP_SIZE else crop
        self.vertices = self._crop.place(vertices)
        """In a coat."""
        distance, self._rim = distance[crop.window], max(unit / 80, 0.8)
        self._inner = (distance < -self._rim).view(np.uint8)
        self._weights = cv2.merge([self._blurred(self._inner.astype(np.float32))] * 3)
        self._fringed = self._opacity((fringe(unit) - distance) / (0.6 * fringe(unit)))
        self._bare = self._opacity(0.5 - distance)
        self._soft = self._opacity(0.45 - self._blurred(distance) / (1.5 * self._rim))

    def own(self, picture: Pixels) -> list[Pixels]:
        """For the person's own photo. A fringe of it goes along, so the edges stay the camera's.

        The second coat keeps a limb's fringe off the body beside it.
        """
        colours = self._crop.take(picture)
        return [np.asarray(cv2.merge([colours, opacity])) for opacity in (self._fringed, self._bare)]

    def clean(self, picture: Pixels) -> list[Pixels]:
        """For another photo. The soft edge takes its colours from inside, so no halo comes along."""
        colours = picture[self._crop.window]
        sums = self._blurred(cv2.copyTo(colours, self._inner).astype(np.float32))
        spread = cv2.divide(sums, self._weights, dtype=cv2.CV_8U)
        cv2.copyTo(colours, self._inner | (self._weights[..., 0] < 1e-3), spread)
        return [np.asarray(cv2.merge([resized(spread, self._crop.size), self._soft]))]

    def _blurred(self, values: NDArray[Any]) -> NDArray[Any]:
        return cv2.GaussianBlur(values, (0, 0), self._rim)

    def _opacity(self, shares: NDArray[Any]) -> Pixels:
        return resized((255 * shares.clip(0, 1)).astype(np.uint8), self._crop.size)
