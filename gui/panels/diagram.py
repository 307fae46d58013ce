"""A small body that shows which joint is next, and selects one when clicked."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from posecore.data.pose import Points
from posecore.data.skeleton import Skeleton

from ..canvas.figures import paint_joint
from ..canvas.upright import upright_points
from ..session import Session

MARGIN = 12


class BodyDiagram(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setFixedHeight(136)
        session.changed.connect(self.update)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if editor := self._session.editor:
            distances = np.hypot(*(self.places() - event.position().toTuple()).T)
            editor.select(editor.person, int(distances.argmin()) if distances.min() < 14 else None)

    def places(self) -> Points:
        """Where each joint is drawn: as it would lie on the photo of an upright person."""
        editor = self._session.editor
        assert editor
        return upright_points(editor) * (self.height() - 2 * MARGIN) + (self.width() / 2, MARGIN)

    def paintEvent(self, _: QPaintEvent) -> None:
        if (editor := self._session.editor) is None:
            return
        skeleton, shown, palette = editor.skeleton, editor.shown, self.palette()
        points = [QPointF(*point) for point in self.places()]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_body(painter, skeleton, points)
            for joint, point in enumerate(points):
                if shown.labelled[joint] or joint == editor.joint:
                    paint_joint(painter, point, skeleton, joint, 3.8, shown.occluded[joint])
                elif not shown.outside[joint]:
                    painter.setPen(QPen(palette.placeholderText(), 1))
                    painter.setBrush(palette.base())
                    painter.drawEllipse(point, 3, 3)
            if editor.joint is not None:
                painter.setPen(QPen(palette.link(), 2))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawEllipse(points[editor.joint], 8.5, 8.5)
            painter.setPen(palette.placeholderText().color())
            for side, name in (("L", "left_shoulder"), ("R", "right_shoulder")):
                if (shoulder := skeleton.find(name)) is not None:
                    x = self.width() / 2 + (56 if points[shoulder].x() > self.width() / 2 else -56)
                    painter.drawText(QPointF(x - 4, points[shoulder].y() + 4), side)

    def _paint_body(self, painter: QPainter, skeleton: Skeleton, points: list[QPointF]) -> None:
        fill = self.palette().mid()
        painter.setPen(QPen(fill, 9, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
        painter.setBrush(fill)
        head = (
            {skeleton.find(name) for name in ("nose", "left_eye", "right_eye")} if skeleton.torso else set()
        )
        painter.drawLines([QLineF(points[a], points[b]) for a, b in skeleton.edges if a not in head])
        if skeleton.torso:
            painter.drawPolygon([points[skeleton.torso[corner]] for corner in (0, 1, 3, 2)])
            painter.drawEllipse(QPointF(self.width() / 2, MARGIN + 10), 6, 7)
