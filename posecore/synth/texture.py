"""A cut-out's colours and opacity, ready to be painted."""

from dataclasses import replace
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from .crop import Coordinates, Crop, Pixels
from .mincut import Plane

_SHARP_SIZE = 96.0
"""A smaller upper body's texture is enlarged first, since bilinear sampling would blur it."""


class Texture(NamedTuple):
    coats: list[Pixels]
    """RGBA, each painted over the one before."""
    vertices: Coordinates
    """The mesh's, in a coat."""


def fringe(unit: float) -> float:
    """The pixels beyond the outline over which a texture fades out."""
    return 1.5 + unit / 48


def with_own_edges(picture: Pixels, distance: Plane, vertices: Coordinates, unit: float) -> Texture:
    """For the person's own photo. A fringe of it goes along, so the edges are the camera's, not the cut's."""
    opacity = (fringe(unit) - distance) / (0.6 * fringe(unit))
    # The second coat keeps a limb's fringe off the body beside it.
    return _texture(picture, [opacity, 0.5 - distance], vertices, unit)


def with_clean_edges(picture: Pixels, distance: Plane, vertices: Coordinates, unit: float) -> Texture:
    """For another photo. The soft edge takes its colours from inside, so no halo comes along."""
    rim = max(unit / 80, 0.8)
    inner = (distance < -rim).astype(np.float32)[..., None]
    weights = cv2.GaussianBlur(inner, (0, 0), rim)[..., None] + 1e-3
    spread = (cv2.GaussianBlur(picture * inner, (0, 0), rim) + 1e-3 * picture) / weights
    opacity = 0.45 - cv2.GaussianBlur(distance, (0, 0), rim) / (1.5 * rim)
    return _texture(np.where(inner > 0, picture, np.rint(spread)).astype(np.uint8), [opacity], vertices, unit)


def _texture(colours: Pixels, opacities: list[NDArray[Any]], vertices: Coordinates, unit: float) -> Texture:
    coats = [np.dstack([colours, (255 * opacity.clip(0, 1)).astype(np.uint8)]) for opacity in opacities]
    crop = Crop.around(vertices, 2, colours, 1)
    if unit < _SHARP_SIZE:
        crop = replace(crop, size=(2 * crop.size[0], 2 * crop.size[1]))
    return Texture([crop.take(coat) for coat in coats], crop.place(vertices))
