"""A view: part of a photo, turned and scaled so that a person has the size that a model expects."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ..estimation.results import Maps
from .stack import CELL, GRID, Bytes

Coordinates = NDArray[np.float64]
"""(..., 2) as x, y."""
QUARTER_TURNS = np.array([np.linalg.matrix_power([[0.0, -1.0], [1.0, 0.0]], turns) for turns in range(4)])


def rotation(degrees: float) -> NDArray[np.float64]:
    """Clockwise in a photo, like QUARTER_TURNS."""
    angle = np.radians(degrees)
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


@dataclass(frozen=True, eq=False)
class View:
    matrix: NDArray[np.float64]
    """(2, 2), from the photo's pixels to cells."""
    shift: NDArray[np.float64]
    shape: tuple[int, int]
    """Rows and columns of cells."""

    @classmethod
    def covering(cls, matrix: NDArray[np.float64], low: Coordinates, high: Coordinates) -> "View":
        """The view centred on a box, whose corners are given after `matrix`."""
        size = np.maximum(np.round((high - low - 1) / GRID), 1) * GRID + 1
        return cls(matrix, (size - 1) / 2 - (low + high) / 2, (int(size[1]), int(size[0])))

    @classmethod
    def of_box(cls, low: Coordinates, high: Coordinates, zoom: float, turns: int = 0) -> "View":
        """A box in the photo, at `zoom` view pixels to a photo pixel, after clockwise quarter turns."""
        matrix = QUARTER_TURNS[turns] * (zoom / CELL)
        one, other = matrix @ low, matrix @ high
        return cls.covering(matrix, np.minimum(one, other), np.maximum(one, other))

    @property
    def zoom(self) -> float:
        (a, b), (c, d) = self.matrix.tolist()
        return CELL * abs(a * d - b * c) ** 0.5

    @property
    def grid_shape(self) -> tuple[int, int]:
        return self.shape[0] // GRID + 1, self.shape[1] // GRID + 1

    @property
    def is_mirrored(self) -> bool:
        (a, b), (c, d) = self.matrix.tolist()
        return a * d < b * c

    @property
    def turns(self) -> int:
        """The nearest number of clockwise quarter turns."""
        return int(np.argmax(QUARTER_TURNS[:, :, 0] @ self.matrix[:, 0]))

    def as_maps(self, values: NDArray[np.float32], spacing: int = GRID) -> Maps:
        """Place a box view's `values`, (rows, columns, any) and `spacing` cells apart, on the photo."""
        corners = self.to_photo(np.array([(0, 0), (self.shape[1] - 1, self.shape[0] - 1)]))
        left, top = corners.min(axis=0).tolist()
        return Maps(
            np.ascontiguousarray(np.rot90(values, self.turns)), (left, top), spacing * CELL / self.zoom
        )

    def to_cells(self, points: Coordinates) -> Coordinates:
        return points @ self.matrix.T + self.shift

    def to_photo(self, cells: Coordinates) -> Coordinates:
        return (cells - self.shift) @ np.linalg.inv(self.matrix).T


def _halved(pixels: Bytes) -> Bytes:
    rows, columns = pixels.shape[0] // 2, pixels.shape[1] // 2
    return np.asarray(
        cv2.resize(pixels[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)
    )


class Pyramid:
    """A photo and its halvings, made when first needed, so that a small view of it doesn't alias."""

    def __init__(self, photo: Bytes, border: int = cv2.BORDER_REPLICATE) -> None:
        self.photo, self._border = photo, border
        self._levels = {0: photo}
        self.size = (photo.shape[1], photo.shape[0])
        self.low = np.full(2, -0.5)
        self.high = np.array(self.size) - 0.5

    def level_for(self, zoom: float) -> tuple[Bytes, int]:
        """The smallest level that still has the detail for `zoom`, and how many times smaller it is."""
        level = 0
        while zoom * 2**level < 0.6 and min(self.photo.shape[:2]) >> level > 1:
            level += 1
        nearest = next(kept for kept in range(level, -1, -1) if kept in self._levels)
        pixels = self._levels[nearest]
        for _ in range(nearest, level):  # Those between are not kept: for a large photo they are large too.
            pixels = _halved(pixels)
        self._levels[level] = pixels
        return pixels, 2**level

    def render(self, view: View) -> Bytes:
        """The view's pixels. Beyond the photo, its edge repeats, unless it has another `border`."""
        source, factor = self.level_for(view.zoom)
        affine = np.empty((2, 3))
        affine[:, :2] = view.matrix * (CELL * factor)
        affine[:, 2] = view.to_cells(np.full(2, (factor - 1) / 2)) * CELL + (CELL - 1) / 2
        size = (view.shape[1] * CELL, view.shape[0] * CELL)
        return np.asarray(
            cv2.warpAffine(source, affine, size, flags=cv2.INTER_LINEAR, borderMode=self._border)
        )
