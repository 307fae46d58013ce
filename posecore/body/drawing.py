"""A fitted body as seen from the side, which shows the depth that the photo hides."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from .figure import Figure
from .rig import unit

HEIGHT = 800
_MARGIN = 16
_AMBIENT = 0.45


class SideView(NamedTuple):
    """The photo's camera is to the left."""

    pixels: NDArray[np.uint8]
    """RGBA."""
    bones: NDArray[np.uint8]
    """The bone that each pixel shows, or 0."""


def side_view(figure: Figure, colours: NDArray[np.uint8]) -> SideView:
    """colours: RGB for each bone."""
    points = np.column_stack([-figure.vertex_depths, figure.vertices[:, ::-1]])
    points -= points.min(0)
    points = points * (HEIGHT - 2 * _MARGIN) / points[:, :2].max() + _MARGIN
    width, height = points[:, :2].max(0).astype(int) + _MARGIN
    triangles, bones = points[figure.faces], np.sort(figure.bones[figure.faces])[:, 1]
    normals = unit(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]))
    shades = colours[bones] * (_AMBIENT + (1 - _AMBIENT) * np.abs(normals[:, 2:]))
    picture = np.zeros((height, width, 4), np.uint8)
    corners = triangles[..., :2].round().astype(np.int32)
    for face in triangles[..., 2].sum(1).argsort():
        cv2.fillConvexPoly(picture, corners[face], (*shades[face], int(bones[face])))
    shown = picture[..., 3].copy()
    picture[..., 3] = 255 * (shown > 0)
    return SideView(picture, shown)
