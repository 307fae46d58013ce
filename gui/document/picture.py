"""A decoded photo at several sizes, so that any zoom is sharp and quick to draw."""

from dataclasses import dataclass
from math import ceil
from pathlib import Path

import cv2
import numpy as np

from posecore.data.photos import load_photo, photo_size
from posecore.data.store.identity import Identity, glance
from posecore.errors import PoseError
from posecore.estimation.overlay import Pixels

PREVIEW_SIDE = 1600
SMALLEST_SIDE = 256


@dataclass(frozen=True, eq=False)
class Picture:
    path: Path
    size: tuple[int, int]
    """Width and height of the whole photo, whatever has been decoded."""
    levels: tuple[Pixels, ...]
    """Largest first, each half the one before."""
    version: Identity | None = None
    """The file's, when it was read."""

    @classmethod
    def preview(cls, path: Path) -> "Picture":
        """Decode enough to fill a screen. JPEG decodes fastest at a half, a quarter or an eighth."""
        version, size = glance(path.parent, path.name), photo_size(path)
        side = max(size)
        while side > PREVIEW_SIDE:
            side = ceil(side / 2)
        return cls(path, size, _halvings(load_photo(path, side), SMALLEST_SIDE), version)

    @property
    def is_complete(self) -> bool:
        return self.levels[0].shape[1::-1] == self.size

    def completed(self) -> "Picture":
        """This picture with every pixel of the photo as its first level."""
        if self.is_complete:
            return self
        larger = _halvings(load_photo(self.path), 3 * min(self.levels[0].shape[:2]))
        whole = Picture(self.path, self.size, (*larger, *self.levels), self.version)
        if not whole.is_complete:
            raise PoseError(f"{self.path}: was replaced while it was being read")
        return whole

    def sample(self, scale: float, origin: tuple[float, float], size: tuple[int, int]) -> Pixels:
        """Draw `size` pixels, with the photo's point p at the pixel `origin + scale * p`."""
        sharp_enough = (
            level for level in reversed(self.levels) if level.shape[1] >= 0.8 * scale * self.size[0]
        )
        level = next(sharp_enough, self.levels[0])
        step = scale * np.divide(self.size, level.shape[1::-1])
        first = np.add(origin, (step - scale) / 2)
        # OpenCV refuses a source as long as a panorama, so it gets only the part in view.
        low = np.clip(-first / step - 2, 0, np.subtract(level.shape[1::-1], 1)).astype(int)
        high = np.maximum((size - first) / step + 3, low + 1).astype(int)
        level = level[low[1] : high[1], low[0] : high[0]]
        level_to_screen = np.column_stack([np.diag(step), first + low * step])
        return np.asarray(cv2.warpAffine(level, level_to_screen, size, borderMode=cv2.BORDER_REPLICATE))


def _halvings(pixels: Pixels, short_side: int) -> tuple[Pixels, ...]:
    """`pixels`, then its halves until one is no larger than `short_side`."""
    levels = [pixels]
    while min(levels[-1].shape[:2]) > short_side:
        half = (levels[-1].shape[1] // 2, levels[-1].shape[0] // 2)
        levels.append(np.asarray(cv2.resize(levels[-1], half, interpolation=cv2.INTER_AREA)))
    return tuple(levels)


def tone_table(brightness: float, gamma: float) -> Pixels:
    """The 256 values that bring out detail in dark clothes. `brightness` is in stops."""
    return (255 * (np.linspace(0, 1, 256) ** (1 / gamma) * 2**brightness).clip(0, 1)).round().astype(np.uint8)
