"""What the inspector draws on the photo: probes, votes, candidates, clusters and poses."""

from math import dist
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from posecore.data.pose import Pose
from posecore.estimation.overlay import FALLING, RISING

from ..canvas.backdrop import Placement
from ..canvas.figures import RIM, Stroke, joint_colour, paint_pose, paint_ring, paint_tag
from .state import Inspector

if TYPE_CHECKING:
    from posecore.inspection.why import Why

FOR, AGAINST = QColor(*RISING), QColor(*FALLING)
CLEARANCE = 40
"""Pixels around the point that was asked about, which are left to the probes."""


def paint_probes(painter: QPainter, why: "Why", placement: Placement) -> None:
    """A line joins a test's two probes: wider the more it mattered, and dotted if it counted against."""
    strongest = max((abs(probe.gain) for probe in why.probes), default=1)
    centre = QPointF(*placement.to_widget(why.point))
    for probe in reversed(why.probes):
        ends = [QPointF(*place) for place in placement.to_widget(probe.places)]
        colour, width = FOR if probe.gain > 0 else AGAINST, 1 + 3 * abs(probe.gain) / strongest
        pen = QPen(colour, width, Qt.PenStyle.SolidLine if probe.gain > 0 else Qt.PenStyle.DotLine)
        for each in (QPen(RIM, width + 2), pen):
            painter.setPen(each)
            painter.drawLine(QLineF(ends[0], ends[-1]))
        painter.setPen(QPen(RIM, 1.3))
        painter.setBrush(colour)
        for end in ends:
            painter.drawEllipse(end, width + 2, width + 2)
    paint_ring(painter, centre, 9)


def paint_landmarks(painter: QPainter, inspector: Inspector, placement: Placement, bounds: QRectF) -> None:
    """A cross at each, with its name: the estimate's above and the label's below."""
    for name, point in inspector.landmarks.items():
        centre = QPointF(*placement.to_widget(point))
        if not bounds.contains(centre):
            continue
        offset = QPointF(0, 16 if name == "label" else -painter.fontMetrics().height() - 22)
        if inspector.point is None or placement.scale * dist(point, inspector.point) > CLEARANCE:
            paint_tag(painter, name, centre + offset, bounds, centred=True)
        for pen in (QPen(RIM, 3.5), QPen(Qt.GlobalColor.white, 1.5)):
            painter.setPen(pen)
            for arm in (QPointF(5, 0), QPointF(0, 5)):
                painter.drawLine(centre - arm, centre + arm)


def paint_votes(painter: QPainter, inspector: Inspector, placement: Placement) -> None:
    """A line from each patch to a dot where it votes, fainter the less it counts."""
    assert inspector.inspection and inspector.cast
    cast, skeleton, order = inspector.cast, inspector.inspection.model.skeleton, inspector.order
    painter.save()
    for joint, votes in cast.by_joint.items():
        colour = joint_colour(skeleton, order[joint]) if len(cast.by_joint) > 1 else QColor("white")
        sources, targets = placement.to_widget(votes.sources), placement.to_widget(votes.targets)
        painter.setBrush(colour)
        for index in reversed(range(len(sources))):
            painter.setOpacity(0.15 + 0.6 * votes.weights[index] / votes.weights[0])
            painter.setPen(QPen(colour, 1))
            painter.drawLine(QLineF(*sources[index], *targets[index]))
            painter.setPen(QPen(RIM, 0.8))
            painter.drawEllipse(QPointF(*targets[index]), 1.8, 1.8)
    painter.restore()
    if cast.point is not None:
        paint_ring(painter, QPointF(*placement.to_widget(cast.point)), cast.radius * placement.scale)


def paint_structure(painter: QPainter, inspector: Inspector, placement: Placement) -> None:
    assert inspector.inspection
    structure, skeleton = inspector.inspection.structure, inspector.inspection.model.skeleton
    joint = inspector.joint
    if joint is not None and inspector.has_structure and (clusters := structure.clusters(joint)):
        painter.setBrush(Qt.BrushStyle.NoBrush)
        outlines = [
            [QPointF(*point) for point in outline] for outline in placement.to_widget(clusters.outlines)
        ]
        painter.setPen(QPen(QColor(255, 255, 255, 130), 1))
        for outline in outlines:
            painter.drawPolyline(outline)
        for pen in (QPen(RIM, 4.5), QPen(FOR, 2.5)):
            painter.setPen(pen)
            painter.drawPolyline(outlines[clusters.best])
    points = structure.points_without
    if inspector.has_structure:
        points = np.where(inspector.inspection.reading.outside[:, None], np.nan, structure.points)
    shown = Pose(points[inspector.order])
    stroke = Stroke() if joint is None else Stroke(1.8, 3.5, 0.8)
    paint_pose(painter, shown, placement.to_widget(shown.points), skeleton, stroke)
    if joint is None:
        return
    places, scores = structure.candidates(joint)
    painter.setPen(QPen(RIM, 1))
    painter.setBrush(Qt.GlobalColor.white)
    for place, radius in zip(
        placement.to_widget(places), 1.8 + 3 * np.exp((scores - scores[:1]) / 2), strict=True
    ):
        painter.drawEllipse(QPointF(*place), radius, radius)
    if not np.isnan(points[joint, 0]):
        paint_ring(painter, QPointF(*placement.to_widget(points[joint])), 10)
