"""Widgets that show pictures as large as fits."""

from collections.abc import Callable, Sequence
from math import ceil

import numpy as np
from PIL import Image
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from posecore.body.drawing import SideView
from posecore.body.fitting import CHOOSABLE
from posecore.estimation.overlay import Pixels

GAP = 4


class Tiles(QWidget):
    """Pictures of one size, in the grid that shows them largest."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.images: list[QImage] = []
        self._pictures: Sequence[Pixels] = ()

    def present(self, pictures: Sequence[Pixels]) -> None:
        if list(map(id, pictures)) != list(map(id, self._pictures)):
            self._pictures, self.images = pictures, [Image.fromarray(p).toqimage() for p in pictures]
            self.update()

    def places(self) -> list[QRectF]:
        if not (count := len(self.images)):
            return []

        def tile(columns: int) -> QSizeF:
            cell = QSizeF(self.width() / columns - GAP, self.height() / ceil(count / columns) - GAP)
            return QSizeF(self.images[0].size()).scaled(cell, Qt.AspectRatioMode.KeepAspectRatio)

        columns = max((n for n in range(1, count + 1) if count % n == 0), key=lambda n: tile(n).width())
        size = tile(columns)
        step = np.add(size.toTuple(), GAP)
        first = (self.size().toTuple() - step * (columns, count // columns) + GAP) / 2
        return [QRectF(QPointF(*first + step * divmod(n, columns)[::-1]), size) for n in range(count)]

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for image, place in zip(self.images, self.places(), strict=True):
                width = round(place.width() * self.devicePixelRatioF())
                if width < image.width():  # Painting alone would skip pixels.
                    image = image.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
                painter.drawImage(place, image)


class SideFigure(Tiles):
    """A click on a limb flips it."""

    def __init__(self, flip: Callable[[int], None]) -> None:
        super().__init__("The body from the side")
        self.setMouseTracking(True)
        self._flip = flip
        self._side: SideView | None = None

    def present_side(self, side: SideView | None) -> None:
        self._side = side
        self.present([side.pixels] if side else [])

    def bone_at(self, position: QPointF) -> int | None:
        if self._side is None:
            return None
        place, bones = self.places()[0], self._side.bones
        x, y = ((position - place.topLeft()) * (bones.shape[1] / place.width())).toTuple()
        inside = 0 <= y < bones.shape[0] and 0 <= x < bones.shape[1]
        return bone if inside and (bone := int(bones[int(y), int(x)])) in CHOOSABLE else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        is_on_limb = self.bone_at(event.position()) is not None
        self.setCursor(Qt.CursorShape.PointingHandCursor if is_on_limb else Qt.CursorShape.ArrowCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (bone := self.bone_at(event.position())) is not None:
            self._flip(bone)
