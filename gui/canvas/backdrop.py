"""The photo under its maps, resampled once for each place and zoom so that a drag only copies it."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QImage, QPainter

from posecore.data.pose import Box, Points
from posecore.estimation.overlay import Pixels, draw_maps

from ..document.heat import Heat
from ..document.picture import Picture, tone_table


@dataclass(frozen=True)
class Placement:
    """Where the photo lies in a widget: its point p is at `(x, y) + scale * p`."""

    scale: float
    x: float
    y: float

    def to_widget(self, points: ArrayLike) -> Points:
        return np.multiply(points, self.scale) + np.array([self.x, self.y])

    def box_to_widget(self, box: Box) -> QRectF:
        return QRectF(*self.to_widget(box[:2]), *np.multiply(box[2:], self.scale))

    def to_photo(self, position: QPointF) -> tuple[float, float]:
        return (position.x() - self.x) / self.scale, (position.y() - self.y) / self.scale

    def rect(self, size: tuple[int, int]) -> QRectF:
        """The outline of a photo of `size`."""
        return QRectF(
            self.x - self.scale / 2, self.y - self.scale / 2, size[0] * self.scale, size[1] * self.scale
        )


@dataclass(frozen=True)
class Look:
    picture: Picture
    brightness: float
    gamma: float
    heat: Heat | None
    opacity: float


def to_image(pixels: Pixels) -> QImage:
    """A copy in the format that Qt paints fastest."""
    pixels = np.ascontiguousarray(pixels)
    image = QImage(
        pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], QImage.Format.Format_RGB888
    )
    return image.convertToFormat(QImage.Format.Format_RGB32)


class Backdrop:
    def __init__(self) -> None:
        self._key: object = None
        self._image = QImage()

    def paint(self, painter: QPainter, look: Look, placement: Placement, bounds: QRectF) -> None:
        ratio = painter.device().devicePixelRatioF()
        visible = placement.rect(look.picture.size) & bounds
        area = QRectF(visible.topLeft() * ratio, visible.size() * ratio).toRect()
        if area.isEmpty():
            return
        if self._key != (key := (look, placement, area, ratio)):
            origin = np.array([placement.x * ratio - area.left(), placement.y * ratio - area.top()]) - 0.5
            self._key = key
            self._image = to_image(
                _render(look, placement.scale * ratio, origin, (area.width(), area.height()))
            )
            self._image.setDevicePixelRatio(ratio)
        painter.drawImage(QPointF(area.topLeft()) / ratio, self._image)


def _render(look: Look, scale: float, origin: Points, size: tuple[int, int]) -> Pixels:
    pixels = look.picture.sample(scale, tuple(origin), size)
    if (look.brightness, look.gamma) != (0, 1):
        pixels = np.asarray(cv2.LUT(pixels, tone_table(look.brightness, look.gamma)))
    if look.heat is None:
        return pixels
    maps = look.heat.maps
    on_screen = replace(maps, origin=tuple(origin + np.multiply(maps.origin, scale)), step=maps.step * scale)
    return draw_maps(pixels, on_screen, look.heat.rgba, look.opacity)
