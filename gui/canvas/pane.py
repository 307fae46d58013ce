"""One view of the photo, with pan and zoom."""

from typing import TYPE_CHECKING

import numpy as np
import pyqtgraph
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QHideEvent, QPainter, QPalette, QWheelEvent
from PySide6.QtWidgets import QSizePolicy

from ..document.heat import Heat
from .backdrop import Backdrop, Look, Placement, to_image
from .figures import paint_box, paint_plate, paint_tag

if TYPE_CHECKING:
    from posecore.detect.detector import Detection

MAX_SCALE = 40
SMALLEST_PHOTO = 48
"""Zooming out stops when the photo is this many pixels long."""
ZOOM_PER_NOTCH = 1.25
RAMP_WIDTH, GAP = 70, 6
ROOT, PART = "#ff5ac8", "#5cf0a0"


class Pane(pyqtgraph.GraphicsView):
    def __init__(self) -> None:
        super().__init__(background=None)
        self.box = pyqtgraph.ViewBox(lockAspect=True, invertY=True, enableMenu=False, defaultPadding=0)
        self.box.disableAutoRange()
        self.box.sigRangeChanged.connect(self.repaint_soon)
        self.setCentralItem(self.box)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)  # Panes share equally.
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAcceptDrops(False)  # The window takes dropped files.
        self.viewport().setAcceptDrops(False)
        self.look: Look | None = None
        self.detection: Detection | None = None
        self.caption = ""
        self.message = ""
        self._backdrop = Backdrop()

    @property
    def placement(self) -> Placement:
        (left, right), (top, _) = self.box.viewRange()
        scale = max(self.box.width(), 1) / (right - left)
        return Placement(scale, -left * scale, -top * scale)

    @property
    def bounds(self) -> QRectF:
        return QRectF(self.viewport().rect())

    def repaint_soon(self) -> None:
        self.viewport().update()

    def fit(self, size: tuple[int, int]) -> None:
        self.box.setRange(QRectF(-0.5, -0.5, *size), padding=0.015)

    def zoom(self, factor: float, centre: tuple[float, float] | None = None) -> None:
        if self.look:
            scale, side = self.placement.scale, max(self.look.picture.size)
            wanted = np.clip(scale * factor, min(scale, SMALLEST_PHOTO / side), max(scale, MAX_SCALE))
            self.box.scaleBy((scale / wanted,) * 2, centre)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom(ZOOM_PER_NOTCH ** (event.angleDelta().y() / 120), self.placement.to_photo(event.position()))

    def hideEvent(self, _: QHideEvent) -> None:
        self._backdrop = Backdrop()  # It holds on to a whole photo.

    def drawBackground(self, painter: QPainter, _: QRectF) -> None:
        painter.fillRect(self.bounds, self.window().palette().color(QPalette.ColorRole.Dark))
        if self.look:
            self._backdrop.paint(painter, self.look, self.placement, self.bounds)

    def drawForeground(self, painter: QPainter, _: QRectF) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self.look and self.detection:
            self._paint_detection(painter, self.detection)
        if self.look and self.look.heat:
            self._paint_colour_bar(painter, self.look.heat)
        if self.caption:
            paint_tag(painter, self.caption, QPointF(8, 8), self.bounds)
        if self.message and self.look:
            paint_tag(painter, self.message, QPointF(self.bounds.center().x(), 40), self.bounds, centred=True)
        elif self.message:
            painter.setPen(self.window().palette().color(QPalette.ColorRole.PlaceholderText))
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(self.bounds.adjusted(30, 0, -30, 0), flags, self.message)

    def _paint_detection(self, painter: QPainter, detection: "Detection") -> None:
        paint_box(painter, self.placement.box_to_widget(detection.root), 2, ROOT)
        for part in detection.parts:
            paint_box(painter, self.placement.box_to_widget(part), 1.3, PART)

    def _paint_colour_bar(self, painter: QPainter, heat: Heat) -> None:
        """One line, so that it covers little. A narrow pane leaves out the title."""
        low, title, high = heat.legend
        metrics, room = painter.fontMetrics(), self.bounds.width() - 16
        fixed = metrics.horizontalAdvance(high) + RAMP_WIDTH + 4 * GAP
        before = f"{title}   {low}" if metrics.horizontalAdvance(f"{title}   {low}") + fixed <= room else low
        width, height = metrics.horizontalAdvance(before), metrics.height() + 6
        plate = QRectF(8, self.bounds.bottom() - height - 8, width + fixed, height)
        paint_plate(painter, plate)
        inner, align = plate.adjusted(GAP, 0, -GAP, 0), Qt.AlignmentFlag
        painter.drawText(inner, align.AlignLeft | align.AlignVCenter, before)
        painter.drawText(inner, align.AlignRight | align.AlignVCenter, high)
        ramp = QRectF(inner.left() + width + GAP, plate.center().y() - 4, RAMP_WIDTH, 8)
        painter.drawImage(ramp, to_image(heat.ramp[None, :, :3]))
