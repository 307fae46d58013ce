"""A brush that paints smooth outlines as rounded, lit solids."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Outline = NDArray[np.float64]
"""(corners, 2) as x, y in the picture's pixels."""

OVERSAMPLING = 4
CIRCLE = np.array([(np.cos(angle), np.sin(angle)) for angle in np.linspace(0, 2 * np.pi, 32, endpoint=False)])


def rgb(code: str) -> NDArray[np.float32]:
    return np.array(list(bytes.fromhex(code)), np.float32)


def oval(centre: ArrayLike, width: float, height: float) -> Outline:
    """`width` and `height` are radii."""
    return np.asarray(centre) + CIRCLE * (width, height)


def rounded(corners: ArrayLike) -> Outline:
    """Cut a polygon's corners until it is a curve (Chaikin)."""
    outline = np.asarray(corners, float)
    for _ in range(3):
        step = (np.roll(outline, -1, axis=0) - outline) / 4
        outline = np.stack([outline + step, outline + 3 * step], axis=1).reshape(-1, 2)
    return outline


def tube(path: Sequence[ArrayLike], radii: Sequence[float], cut: bool = False) -> list[Outline]:
    """A limb along `path`. With `cut` it ends square, like a sleeve."""
    rings = [oval(point, radius, radius) for point, radius in zip(path, radii, strict=True)]
    if cut:
        along = np.subtract(path[-1], path[-2])
        along /= np.hypot(*along)
        rings[-1] -= 0.8 * np.outer(np.subtract(rings[-1], path[-1]) @ along, along)
    return [
        cv2.convexHull(np.vstack(pair).astype(np.float32))[:, 0].astype(float) for pair in pairwise(rings)
    ]


class Canvas:
    def __init__(self, width: int, height: int, random: np.random.Generator) -> None:
        self.pixels = np.zeros((height, width, 3), np.float32)
        self.light = np.array([random.uniform(-0.7, 0.7), -0.45])
        coarse = random.standard_normal((height // 9 + 2, width // 18 + 2), np.float32)
        self.creases = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)

    def paint(
        self,
        outlines: Sequence[Outline],
        colour: NDArray[np.float32],
        depth: float = 0,
        creased: float = 0,
        opacity: float = 1,
        blur: float = 0,
    ) -> None:
        """Fill the union of `outlines`.

        colour: (3,), or (rows of the canvas, 1, 3) for stripes and gradients.
        depth: how far in from the edge, in pixels, the surface curves; 0 paints flat.
        """
        corners, margin = np.vstack(outlines), 3 * max(depth, blur) + 2
        left, top = np.maximum(corners.min(0) - margin, 0).astype(int)
        right, bottom = np.minimum(corners.max(0) + margin, self.pixels.shape[1::-1]).astype(int)
        if left >= right or top >= bottom:
            return
        fine = np.zeros(((bottom - top) * OVERSAMPLING, (right - left) * OVERSAMPLING), np.uint8)
        for outline in outlines:
            cv2.fillPoly(fine, [((outline - (left, top) + 0.5) * OVERSAMPLING).astype(np.int32)], (255,))
        size = (right - left, bottom - top)
        cover: NDArray = cv2.resize(fine, size, interpolation=cv2.INTER_AREA) / np.float32(255)
        if blur:
            cover = cv2.GaussianBlur(cover, (0, 0), blur)

        area = self.pixels[top:bottom, left:right]
        shade = 1 + creased * self.creases[top:bottom, left:right]
        if depth:
            height = cv2.GaussianBlur(cover, (0, 0), depth)
            down, across = np.gradient(height * depth)
            shade *= 0.62 + 0.42 * height - 0.75 * (across * self.light[0] + down * self.light[1])
            area *= 1 - 0.22 * height[..., None]  # The shadow that a solid casts on what lies behind it.
        fill = colour if colour.ndim == 1 else colour[top:bottom]
        area += (fill * shade[..., None] - area) * (opacity * cover[..., None])
