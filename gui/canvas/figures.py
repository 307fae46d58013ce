"""Paint a pose. Left joints are round and orange, right ones square and blue."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from posecore.assist.drafts import doubtful
from posecore.data.pose import Points, Pose
from posecore.data.skeleton import Skeleton
from posecore.estimation.overlay import OUTLINE, joint_colours, joint_side

RIM = QColor(*OUTLINE, 190)
TAG_BACKGROUND = QColor(*OUTLINE, 215)
DOUBT = QColor("#ffe14d")


@dataclass(frozen=True)
class Stroke:
    bone: float = 2.5
    radius: float = 5
    opacity: float = 1


def joint_colour(skeleton: Skeleton, joint: int) -> QColor:
    return QColor(*joint_colours(skeleton)[joint].tolist())


def paint_pose(painter: QPainter, pose: Pose, points: Points, skeleton: Skeleton, stroke: Stroke) -> None:
    """`points` are in the painter's coordinates. A suggestion is dashed, occluded joints hollow."""
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setOpacity(stroke.opacity)
    labelled = pose.labelled
    for parent, child in skeleton.edges:
        if labelled[parent] and labelled[child]:
            line = QLineF(*points[parent], *points[child])
            painter.setPen(QPen(RIM, stroke.bone * 1.7))
            painter.drawLine(line)
            pen = QPen(joint_colour(skeleton, child), stroke.bone)
            if pose.suggested:
                pen.setDashPattern([1.5, 2.5])
            painter.setPen(pen)
            painter.drawLine(line)
    for joint in np.flatnonzero(labelled).tolist() if stroke.radius else ():
        paint_joint(painter, QPointF(*points[joint]), skeleton, joint, stroke.radius, pose.occluded[joint])
    painter.restore()


def paint_joint(
    painter: QPainter, centre: QPointF, skeleton: Skeleton, joint: int, radius: float, hollow: bool = False
) -> None:
    colour = joint_colour(skeleton, joint)
    side = joint_side(skeleton.joints[joint])
    painter.setPen(QPen(RIM, 4 if hollow else 1.3))
    painter.setBrush(Qt.BrushStyle.NoBrush if hollow else colour)
    _paint_shape(painter, centre, side, radius)
    if hollow:
        painter.setPen(QPen(colour, 2))
        _paint_shape(painter, centre, side, radius)


def _paint_shape(painter: QPainter, centre: QPointF, side: str, radius: float) -> None:
    if side == "left":
        painter.drawEllipse(centre, radius, radius)
    elif side == "right":
        half = 0.9 * radius
        painter.drawRect(QRectF(centre.x() - half, centre.y() - half, 2 * half, 2 * half))
    else:
        corners = ((0, -1.25), (1.25, 0), (0, 1.25), (-1.25, 0))
        painter.drawPolygon([centre + QPointF(*corner) * radius for corner in corners])


def paint_ring(painter: QPainter, centre: QPointF, radius: float) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(RIM, 3.5), QPen(Qt.GlobalColor.white, 1.5)):
        painter.setPen(pen)
        painter.drawEllipse(centre, radius, radius)


def paint_box(
    painter: QPainter,
    box: QRectF,
    width: float,
    colour: str = "white",
    style: Qt.PenStyle = Qt.PenStyle.SolidLine,
) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(QColor(*OUTLINE, 110), width + 1.5), QPen(QColor(colour), width, style)):
        painter.setPen(pen)
        painter.drawRect(box)


def paint_doubts(painter: QPainter, pose: Pose, points: Points, stroke: Stroke) -> None:
    """A broken ring around each joint that the model doubts and nobody has touched."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    radius = 2 * stroke.radius + 3
    for x, y in points[doubtful(pose)]:
        for pen in (QPen(RIM, 3), QPen(DOUBT, 1.6, Qt.PenStyle.DotLine)):
            painter.setPen(pen)
            painter.drawEllipse(QPointF(x, y), radius, radius)


def paint_tag(painter: QPainter, text: str, anchor: QPointF, bounds: QRectF, centred: bool = False) -> None:
    """A caption with its top left, or top middle, at `anchor`, moved as needed to stay within `bounds`."""
    metrics = painter.fontMetrics()
    text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, int(bounds.width()) - 24)
    box = QRectF(0, 0, metrics.horizontalAdvance(text) + 14, metrics.height() + 6)
    left = anchor.x() - (box.width() / 2 if centred else 0)
    box.moveTo(
        max(bounds.left() + 4, min(left, bounds.right() - box.width() - 4)),
        max(bounds.top() + 4, min(anchor.y(), bounds.bottom() - box.height() - 4)),
    )
    paint_plate(painter, box)
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def paint_plate(painter: QPainter, box: QRectF) -> None:
    """The background of a caption. It leaves the pen white, for the text."""
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(TAG_BACKGROUND)
    painter.drawRoundedRect(box, 5, 5)
    painter.setPen(Qt.GlobalColor.white)
