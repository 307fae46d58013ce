"""Every joint's map at once, each over the part of the photo that was read."""

from dataclasses import replace
from math import ceil

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from ..canvas.backdrop import Backdrop, Look, Placement
from ..canvas.figures import paint_tag
from ..document.editor import Point
from ..theme import ACCENT
from .heats import Heats
from .state import Inspector, Shown

GAP = 2


class JointGrid:
    def __init__(self, inspector: Inspector, heats: Heats) -> None:
        self._inspector, self._heats = inspector, heats
        self.tiles: dict[int, tuple[QRectF, Placement]] = {}
        """By joint, as last painted."""
        self._backdrops: dict[tuple[int, int], Backdrop] = {}

    def joint_at(self, position: QPointF) -> int | None:
        return next((joint for joint, (frame, _) in self.tiles.items() if frame.contains(position)), None)

    def point_at(self, position: QPointF) -> Point | None:
        joint = self.joint_at(position)
        return None if joint is None else self.tiles[joint][1].to_photo(position)

    def forget(self) -> None:
        self.tiles, self._backdrops = {}, {}

    def paint(self, painter: QPainter, look: Look, bounds: QRectF) -> None:
        inspector = self._inspector
        self._lay_out(bounds)
        titles, selected, font = inspector.titles, inspector.joint, painter.font()
        painter.save()
        font.setPointSizeF(font.pointSizeF() * 0.85)
        painter.setFont(font)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for joint, (frame, placement) in self.tiles.items():
            heat = self._heats.of(Shown.CONFIDENCE, joint)
            assert heat
            backdrop = self._backdrops.setdefault((inspector.layer, joint), Backdrop())
            backdrop.paint(painter, replace(look, heat=heat), placement, frame)
            peak = heat.maps.values[..., joint].max()
            paint_tag(painter, f"{titles[joint]} {peak:.0%}", frame.bottomLeft(), frame.adjusted(-2, 0, 2, 2))
            if joint == selected:
                painter.setPen(QPen(QColor(ACCENT), 3))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(frame.adjusted(1, 1, -1, -1))
        painter.restore()

    def _lay_out(self, bounds: QRectF) -> None:
        """In as many columns as makes the person largest."""
        assert self._inspector.inspection
        maps, order = self._inspector.inspection.layers[0], self._inspector.order
        extent = np.multiply(maps.values.shape[1::-1], maps.step)
        middle = maps.origin + (extent - maps.step) / 2

        def cell(columns: int) -> np.ndarray:
            return np.array([bounds.width() // columns, bounds.height() // ceil(len(order) / columns)])

        columns = max(range(1, len(order) + 1), key=lambda columns: (cell(columns) / extent).min())
        size = cell(columns)
        scale = float((size / extent).min())
        self.tiles = {}
        for place, joint in enumerate(order):
            corner = size * (place % columns, place // columns)
            origin = corner + size / 2 - middle * scale
            self.tiles[joint] = QRectF(*corner + GAP / 2, *size - GAP), Placement(scale, *origin.tolist())
