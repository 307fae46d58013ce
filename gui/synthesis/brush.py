"""The cut-out, and the brush that corrects it."""

import cv2
import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF, QWheelEvent

from posecore.estimation.overlay import FALLING, RISING, VEIL
from posecore.synth.crop import Coordinates
from posecore.synth.cutout import Stroke

from .studio import Studio
from .study import Study
from .views import Tiles

MAX_ZOOM = 12


class Brush(Tiles):
    """The left button paints what the panel has chosen, and the right the opposite. The wheel zooms."""

    def __init__(self, studio: Studio) -> None:
        super().__init__("The cut-out")
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.keeps, self.radius = True, 6
        """The radius is on the screen, so zooming in makes the brush finer."""
        self._studio = studio
        self._study: Study | None = None
        self._outlines: list[Coordinates] = []
        self._zoom, self._shift = 1.0, QPointF()
        self._pointer: QPointF | None = None
        self._path: list[Coordinates] = []
        self._path_keeps = True
        studio.changed.connect(self._follow)

    def places(self) -> list[QRectF]:
        return [
            QRectF(at.topLeft() * self._zoom + self._shift, at.size() * self._zoom) for at in super().places()
        ]

    def to_widget(self, points: Coordinates) -> Coordinates:
        origin, scale = self._placement()
        return origin + scale * points

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._study is None:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(*RISING), 1.2))
            place = self.places()[0]
            for outline in self._outlines:
                points = (outline + 0.5) * place.width() / self.images[0].width() + place.topLeft().toTuple()
                painter.drawPolygon(_polygon(points))
            for stroke in [*self._studio.strokes, *([self._stroke()] if self._path else [])]:
                colour = QColor(*(RISING if stroke.keep else FALLING), 150)
                pen = QPen(colour, 2 * stroke.radius * self._placement()[1].mean())
                pen.setCapStyle(Qt.PenCapStyle.RoundCap)
                pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
                painter.setPen(pen)
                painter.drawPolyline(
                    _polygon(self.to_widget(np.vstack([stroke.points, stroke.points[-1] + 0.01])))
                )
            if self._pointer is not None:
                painter.setPen(QPen(QColor(*(RISING if self.keeps else FALLING)), 1.2))
                painter.drawEllipse(self._pointer, self.radius, self.radius)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._study and event.button() in (Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton):
            self._path_keeps = self.keeps == (event.button() == Qt.MouseButton.LeftButton)
            self._path = [self._to_photo(event.position())]
            self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()
        if self._path:
            self._path.append(self._to_photo(event.position()))
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._path:
            stroke, self._path = self._stroke(), []
            self._studio.brush(stroke)

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        zoom = min(max(self._zoom * 1.002 ** event.angleDelta().y(), 1), MAX_ZOOM)
        shift = event.position() + (self._shift - event.position()) * (zoom / self._zoom)
        self._zoom, self._shift = zoom, shift if zoom > 1 else QPointF()
        self.update()

    def _placement(self) -> tuple[Coordinates, Coordinates]:
        """Where the photo's first pixel lies in the widget, and how large one is."""
        assert self._study
        place = self.places()[0]
        first, second = (self._study.crop.place(np.array([[0.0, 0], [1, 1]])) + 0.5) * (
            place.width() / self.images[0].width()
        )
        return first + place.topLeft().toTuple(), second - first

    def _to_photo(self, position: QPointF) -> Coordinates:
        origin, scale = self._placement()
        return (position.toTuple() - origin) / scale

    def _stroke(self) -> Stroke:
        return Stroke(np.array(self._path), self.radius / self._placement()[1].mean(), self._path_keeps)

    def _follow(self) -> None:
        study = self._studio.study
        if study is None:
            self._zoom, self._shift, self._path = 1.0, QPointF(), []
            self.present([])
        elif study is not self._study:
            inside = study.crop.share(study.mask) > 0.5
            outlines = cv2.findContours(inside.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
            self._outlines = [outline[:, 0].astype(float) for outline in outlines]
            self.present([np.where(inside[..., None], study.photo, (VEIL * study.photo).astype(np.uint8))])
        self._study = study
        self.update()


def _polygon(points: Coordinates) -> QPolygonF:
    return QPolygonF([QPointF(*point) for point in points.tolist()])
