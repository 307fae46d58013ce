"""An enlarged patch of the photo beside the cursor."""

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPen

from .backdrop import Backdrop, Look, Placement
from .figures import RIM, TAG_BACKGROUND, paint_ring

RADIUS = 64
POWER = 3
REACH = RADIUS + 14


def paint_magnifier(
    painter: QPainter, look: Look, placement: Placement, cursor: QPointF, bounds: QRectF
) -> None:
    fits_right = cursor.x() + REACH + RADIUS < bounds.right()
    fits_above = cursor.y() - REACH - RADIUS > bounds.top()
    centre = cursor + QPointF(REACH if fits_right else -REACH, -REACH if fits_above else REACH + 24)
    scale = placement.scale * POWER
    origin = centre - QPointF(*placement.to_photo(cursor)) * scale
    lens = QPainterPath()
    lens.addEllipse(centre, RADIUS, RADIUS)

    painter.save()
    painter.setClipPath(lens)
    painter.fillPath(lens, TAG_BACKGROUND)
    Backdrop().paint(painter, look, Placement(scale, origin.x(), origin.y()), lens.boundingRect())
    painter.restore()
    arms = [QPointF(*direction) for direction in ((1, 0), (-1, 0), (0, 1), (0, -1))]
    for pen in (QPen(RIM, 3), QPen(Qt.GlobalColor.white, 1)):
        painter.setPen(pen)
        painter.drawLines([QLineF(centre + arm * 4, centre + arm * 13) for arm in arms])
    paint_ring(painter, centre, RADIUS)
