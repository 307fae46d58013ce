"""A part of a picture at another scale, and the way there and back."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ..data.pose import rescaled

Coordinates = NDArray[np.float64]
"""(..., 2) as x, y."""
Pixels = NDArray[np.uint8]
Region = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Crop:
    low: NDArray[np.int64]
    high: NDArray[np.int64]
    size: tuple[int, int]
    """Width and height, after scaling."""

    @classmethod
    def around(cls, points: NDArray[Any], margin: float, picture: NDArray[Any], zoom: float) -> "Crop":
        limits = np.array(picture.shape[1::-1])
        low = np.clip(points.min(axis=0) - margin, 0, limits - 1).astype(np.int64)
        high = np.clip(points.max(axis=0) + margin + 1, low + 1, limits).astype(np.int64)
        width, height = np.maximum(np.round((high - low) * zoom), 1).astype(int).tolist()
        return cls(low, high, (width, height))

    @property
    def zoom(self) -> Coordinates:
        return self.size / (self.high - self.low)

    @property
    def window(self) -> tuple[slice, slice]:
        return slice(self.low[1], self.high[1]), slice(self.low[0], self.high[0])

    def place(self, points: Coordinates) -> Coordinates:
        return rescaled(points - self.low, self.zoom)

    def take(self, picture: NDArray[Any]) -> NDArray[Any]:
        return resized(picture[self.window], self.size)

    def share(self, region: Region) -> NDArray[np.float32]:
        """How much of each of the crop's pixels lies in the picture's `region`."""
        return self.take(region.view(np.uint8) * np.uint8(255)) / np.float32(255)

    def restore(self, values: NDArray[Any]) -> NDArray[Any]:
        """The crop's `values` at the picture's scale, to fill its `window`."""
        width, height = (self.high - self.low).tolist()
        return resized(values, (width, height))


def resized(picture: NDArray[Any], size: tuple[int, int]) -> NDArray[Any]:
    shrinks = size[0] < picture.shape[1]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)


def signed_distance(region: NDArray[Any]) -> NDArray[np.float32]:
    """Pixels to the region's outline, negative inside."""
    inside = (region > 0).view(np.uint8)
    outwards, inwards = (cv2.distanceTransform(side, cv2.DIST_L2, 5) for side in (1 - inside, inside))
    return np.clip(outwards - inwards + inside - 0.5, -1e4, 1e4, dtype=np.float32)


def lines(ends: Coordinates, size: tuple[int, int], thickness: float = 1) -> Region:
    """Where the (lines, points, 2) pass."""
    drawn = np.zeros(size[::-1], np.uint8)
    cv2.polylines(drawn, list(np.rint(ends).astype(np.int32)), False, 1, max(round(thickness), 1))
    return drawn.view(np.bool_)
