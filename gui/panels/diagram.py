"""A small body that shows which joint is next, and selects one when clicked."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from posecore.data.pose import Points
from posecore.data.sides import Facing, facing
from posecore.data.skeleton import Skeleton
from posecore.overlay import joint_side

from ..canvas.figures import paint_joint
from ..session import Session

# From the body's midline outwards, and from the top down, as shares of its height.
PLACES = {
    "head_top": (0, 0.02), "eye": (0.045, 0.06), "ear": (0.11, 0.09), "nose": (0, 0.115), "neck": (0, 0.2),
    "shoulder": (0.12, 0.24), "elbow": (0.19, 0.39), "wrist": (0.24, 0.54),
    "hip": (0.075, 0.54), "knee": (0.095, 0.76), "ankle": (0.105, 0.97),
}  # fmt: skip
MARGIN = 12


@lru_cache(maxsize=8)
def body_layout(skeleton: Skeleton) -> Points:
    """Each joint's place with left on the left. A joint of unknown name hangs from its parent."""
    points = np.zeros((len(skeleton), 2))
    for parent, joint in ((skeleton.root, skeleton.root), *skeleton.edges):
        name = skeleton.joints[joint]
        side = joint_side(name)
        sign = {"left": -1, "right": 1}.get(side, 0)
        if (place := PLACES.get(name.removeprefix(f"{side}_"))) is not None:
            points[joint] = sign * place[0], place[1]
        elif joint != parent:
            siblings = [child for above, child in skeleton.edges if above == parent]
            spread = siblings.index(joint) - (len(siblings) - 1) / 2
            points[joint] = points[parent] + (0.06 * (sign or 1.5 * spread), 0.08)
    points[:, 1] /= max(points[:, 1].max(), 0.5)
    return points / [max(3 * np.abs(points[:, 0]).max(), 1), 1]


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
        mirrored = not editor.observer and facing(editor.pose.points, editor.skeleton) is not Facing.BACK
        size = self.height() - 2 * MARGIN
        return body_layout(editor.skeleton) * (-size if mirrored else size, size) + (self.width() / 2, MARGIN)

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
        flesh = self.palette().mid()
        painter.setPen(QPen(flesh, 9, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
        painter.setBrush(flesh)
        head = (
            {skeleton.find(name) for name in ("nose", "left_eye", "right_eye")} if skeleton.torso else set()
        )
        painter.drawLines([QLineF(points[a], points[b]) for a, b in skeleton.edges if a not in head])
        if skeleton.torso:
            painter.drawPolygon([points[skeleton.torso[corner]] for corner in (0, 1, 3, 2)])
            painter.drawEllipse(QPointF(self.width() / 2, MARGIN + 10), 6, 7)
