"""A body as the photo's camera sees it."""

from collections.abc import Collection
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from .model import body_model
from .rig import Floats

_SUBPIXEL_BITS = 4


@dataclass(frozen=True, eq=False)
class Figure:
    """Everything is in the photo's pixels. A larger depth is nearer the camera, and the pelvis has 0."""

    joints: Floats
    """In the order of JOINTS."""
    depths: Floats
    tips: Floats
    """Finger tips and toes, in the order of LIMBS."""
    vertices: Floats
    vertex_depths: Floats
    widths: Floats
    """The mean radius of the body round each bone."""

    @property
    def faces(self) -> NDArray[np.intp]:
        return body_model().faces

    @property
    def bones(self) -> NDArray[np.intp]:
        """The bone that moves each vertex most."""
        return body_model().bones

    def silhouette(self, size: tuple[int, int], bones: Collection[int] | None = None) -> NDArray[np.uint8]:
        """255 where the body, or these bones of it, covers a photo of this width and height."""
        faces = self.faces if bones is None else faces_of(np.isin(self.bones, list(bones)))
        return fill(self.vertices[faces], size)


def faces_of(vertices: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The faces that mostly belong to these vertices."""
    faces = body_model().faces
    return faces[vertices[faces].sum(1) > 1]


def fill(triangles: Floats, size: tuple[int, int]) -> NDArray[np.uint8]:
    mask = np.zeros(size[::-1], np.uint8)
    # One at a time: drawn together, overlapping triangles would cancel out.
    for triangle in (triangles * (1 << _SUBPIXEL_BITS)).round().astype(np.int32):
        cv2.fillConvexPoly(mask, triangle, 255, shift=_SUBPIXEL_BITS)
    return mask
