"""Paint everyone on the open photo, and say which way the selected person faces."""

from dataclasses import replace

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from posecore.data.pose import Pose

from ..document.editor import Editor, describe_sides
from .backdrop import Placement
from .figures import Stroke, paint_box, paint_doubts, paint_pose, paint_ring, paint_tag

SELECTED, OTHER, COMPARED = Stroke(), Stroke(2, 3.5, 0.8), Stroke(1.4, 2.5, 0.85)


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
    if not editor.is_placing and (sides := describe_sides(editor.pose, skeleton, editor.observer)):
        placed = points[shown.labelled]
        paint_tag(painter, sides, QPointF(placed[:, 0].mean(), placed[:, 1].max() + 22), bounds, centred=True)
    paint_pose(painter, shown, points, skeleton, SELECTED)
    paint_doubts(painter, shown, points, SELECTED)
    if editor.joint is not None and shown.labelled[editor.joint]:
        paint_ring(painter, QPointF(*points[editor.joint]), 10)
