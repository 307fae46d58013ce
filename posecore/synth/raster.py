"""Paints a textured mesh."""

import numpy as np
from numpy.typing import NDArray

from ..kernels.jit import kernel
from .crop import Coordinates, Pixels


@kernel
def paint(
    picture: Pixels,
    cover: Pixels,
    texture: Pixels,
    sources: Coordinates,
    targets: Coordinates,
    triangles: NDArray[np.int64],
) -> None:
    """Blend the RGBA `texture` over `picture`, triangle after triangle, and keep its opacity in `cover`.

    A vertex lies at `sources` in the texture and at `targets` in the picture. A pixel on a side belongs to
    one of the two triangles only, or soft edges would show seams.
    """
    right, bottom = texture.shape[1] - 1.001, texture.shape[0] - 1.001
    for triangle in triangles:
        a, b, c = triangle[0], triangle[1], triangle[2]
        if targets[a, 1] > targets[b, 1]:
            a, b = b, a
        if targets[b, 1] > targets[c, 1]:
            b, c = c, b
        if targets[a, 1] > targets[b, 1]:
            a, b = b, a
        ax, ay, bx, by = targets[a, 0], targets[a, 1], targets[b, 0], targets[b, 1]
        cx, cy = targets[c, 0], targets[c, 1]
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        if not abs(area) > 1e-9:
            continue
        for y in range(max(int(np.ceil(ay)), 0), min(int(np.ceil(cy)), picture.shape[0])):
            one = ax + (cx - ax) * (y - ay) / (cy - ay)
            other = ax + (bx - ax) * (y - ay) / (by - ay) if y < by else bx + (cx - bx) * (y - by) / (cy - by)
            first, last = int(np.ceil(min(one, other))), int(np.ceil(max(one, other)))
            for x in range(max(first, 0), min(last, picture.shape[1])):
                of_b = ((x - ax) * (cy - ay) - (cx - ax) * (y - ay)) / area
                of_c = ((bx - ax) * (y - ay) - (x - ax) * (by - ay)) / area
                of_a = 1 - of_b - of_c
                u = min(max(of_a * sources[a, 0] + of_b * sources[b, 0] + of_c * sources[c, 0], 0), right)
                v = min(max(of_a * sources[a, 1] + of_b * sources[b, 1] + of_c * sources[c, 1], 0), bottom)
                column, row = int(u), int(v)
                u, v, opacity = u - column, v - row, 0.0
                for channel in range(3, -1, -1):
                    above = (1 - u) * texture[row, column, channel] + u * texture[row, column + 1, channel]
                    below = (1 - u) * texture[row + 1, column, channel] + u * texture[
                        row + 1, column + 1, channel
                    ]
                    value = above + v * (below - above)
                    if channel == 3:
                        opacity = value / 255
                        cover[y, x] = max(cover[y, x], int(value))
                    else:
                        picture[y, x, channel] = int(
                            opacity * value + (1 - opacity) * picture[y, x, channel] + 0.5
                        )
