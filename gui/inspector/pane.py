"""The Inspect view's pane. The cursor reads values, and a click asks why."""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter

from ..canvas.label_pane import CLICK_SLACK
from ..canvas.pane import Pane
from .grid import JointGrid
from .heats import Heats
from .marks import paint_landmarks, paint_probes, paint_structure, paint_votes
from .state import Inspector, Shown, Tab


class InspectorPane(Pane):
    def __init__(self, inspector: Inspector) -> None:
        super().__init__()
        self._inspector = inspector
        self.heats = Heats(inspector)
        self.grid = JointGrid(inspector, self.heats)
        self._pressed = QPointF()
        self.viewport().setCursor(Qt.CursorShape.CrossCursor)

    @property
    def _shows_grid(self) -> bool:
        return self._inspector.shown is Shown.GRID and self._inspector.inspection is not None

    def release(self) -> None:
        """Let go of the photo that was inspected."""
        self.grid.forget()
        self.heats.current()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.parentWidget().setFocus()
        self._pressed = event.position()
        if not self._shows_grid:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._shows_grid:
            self._inspector.hover(self.grid.point_at(event.position()))
        else:
            super().mouseMoveEvent(event)
            self._inspector.hover(self.placement.to_photo(event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        position = event.position()
        if (
            event.button() != Qt.MouseButton.LeftButton
            or (position - self._pressed).manhattanLength() > CLICK_SLACK
        ):
            return
        if not self._shows_grid:
            self._inspector.ask_why(self.placement.to_photo(position))
        elif (joint := self.grid.joint_at(position)) is not None:
            self._inspector.shown = Shown.CONFIDENCE
            self._inspector.choose_joint(joint)

    def leaveEvent(self, _: QEvent) -> None:
        self._inspector.hover(None)

    def drawBackground(self, painter: QPainter, area: QRectF) -> None:
        if self._shows_grid and self.look:
            painter.fillRect(self.bounds, self.window().palette().dark())
            self.grid.paint(painter, self.look, self.bounds)
        else:
            self.grid.forget()
            super().drawBackground(painter, area)

    def drawForeground(self, painter: QPainter, area: QRectF) -> None:
        inspector = self._inspector
        if self._shows_grid:
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if inspector.tab is Tab.WHY:
            paint_landmarks(painter, inspector, self.placement, self.bounds)
        if inspector.cast:
            paint_votes(painter, inspector, self.placement)
        if inspector.inspection and inspector.tab is Tab.STRUCTURE:
            paint_structure(painter, inspector, self.placement)
        elif inspector.why and inspector.tab is Tab.WHY:
            paint_probes(painter, inspector.why, self.placement)
        super().drawForeground(painter, area)
