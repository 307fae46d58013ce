"""Paint everyone on the open photo, and the handles of the selected person's outside joints."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from posecore.data.pose import Pose

from ..document.editor import Editor
from .backdrop import Placement
from .figures import RIM, Stroke, joint_colour, paint_box, paint_doubts, paint_pose, paint_ring, paint_tag
from .upright import upright_points

SELECTED, OTHER, COMPARED = Stroke(), Stroke(2, 3.5), Stroke(1.6, 2.8, 0.9)
HANDLE_DISTANCE = 36


def paint_people(
    painter: QPainter, editor: Editor, comparison: list[Pose], placement: Placement, bounds: QRectF
) -> None:
    skeleton = editor.skeleton
    for pose in comparison:
        paint_pose(
            painter, replace(pose, suggested=True), placement.to_widget(pose.points), skeleton, COMPARED
        )
    for index, pose in enumerate(editor.people):
        if pose.box and (pose.suggested or not pose.labelled.any()):
            box = placement.box_to_widget(pose.box)
            paint_box(painter, box, 2 if index == editor.person else 1, style=Qt.PenStyle.DotLine)
            if pose.score is not None and box.intersects(bounds):
                above = box.topLeft() - QPointF(0, painter.fontMetrics().height() + 8)
                paint_tag(painter, f"Person {pose.score:.0%}", above, bounds)
        if index != editor.person:
            paint_pose(painter, pose, placement.to_widget(pose.points), skeleton, OTHER)

    shown = editor.shown
    points = placement.to_widget(shown.points)
    for joint, handle in outside_handles(editor, placement, bounds).items():
        _paint_handle(painter, handle, joint_colour(skeleton, joint))
    paint_pose(painter, shown, points, skeleton, SELECTED)
    paint_doubts(painter, shown, points, SELECTED)
    if editor.joint is not None and shown.labelled[editor.joint]:
        paint_ring(painter, QPointF(*points[editor.joint]), 10)


def outside_handles(editor: Editor, placement: Placement, bounds: QRectF) -> dict[int, QLineF]:
    """For each outside joint next to a placed one, a short line from that one to where it can be grabbed."""
    pose, handles = editor.shown, {}
    if not pose.outside.any():
        return {}
    points, upright = placement.to_widget(pose.points), upright_points(editor)
    for edge in editor.skeleton.edges:
        for placed, outside in (edge, edge[::-1]):
            if pose.labelled[placed] and pose.outside[outside] and bounds.contains(*points[placed]):
                limb = upright[outside] - upright[placed]
                end = points[placed] + HANDLE_DISTANCE * limb / max(np.hypot(*limb), 1e-9)
                end = end.clip(8, (bounds.right() - 8, bounds.bottom() - 8))
                handles[outside] = QLineF(*points[placed], *end)
    return handles


def _paint_handle(painter: QPainter, handle: QLineF, colour: QColor) -> None:
    cross = [QLineF(handle.p2() - arm, handle.p2() + arm) for arm in (QPointF(4, 4), QPointF(4, -4))]
    for pen in (QPen(RIM, 3.6), QPen(colour, 1.8)):
        painter.setPen(pen)
        painter.drawLines([*cross, QLineF(handle.p1(), handle.pointAt(0.6))])
