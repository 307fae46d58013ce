"""The pane with the skeletons, where the mouse places and drags joints."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter

from posecore.data.pose import Points, Pose, bounding_box
from posecore.detect.boxes import box_of

from ..display import View
from ..document.editor import Editor, describe_sides, joint_title
from ..session import Session
from .figures import paint_box, paint_ring, paint_tag
from .magnifier import paint_magnifier
from .pane import Pane
from .people import outside_handles, paint_people

REACH = 11
"""How near the cursor must be to a joint, in the widget's pixels."""
CLICK_SLACK = 3
TAG_OFFSET = QPointF(14, 12)
Button = Qt.MouseButton


@dataclass
class Press:
    position: QPointF
    button: Button
    grabbed: tuple[int, int] | None
    """Person and joint."""
    whole_pose: bool
    draws_box: bool
    moved: bool = False
    on_handle: bool = False
    """The grabbed joint is outside the photo, and the drag brings it in."""


class LabelPane(Pane):
    boxed = Signal(object)
    """A box was drawn, in the photo's pixels."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.comparison: list[Pose] = []
        self._session = session
        self._press: Press | None = None
        self._cursor: QPointF | None = None

    @property
    def _editor(self) -> Editor | None:
        return self._session.editor if self.look else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.parentWidget().setFocus()
        editor, position = self._editor, event.position()
        if self._press:
            return
        if editor and event.button() in (Button.LeftButton, Button.RightButton):
            whole_pose = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier) and editor.has_person
            is_held = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
            draws_box = event.button() == Button.LeftButton and (editor.is_boxing or is_held)
            self._press = Press(
                position, event.button(), self._joint_at(editor, position), whole_pose, draws_box
            )
        if self._pans(event.button()):
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        editor, press, self._cursor = self._editor, self._press, event.position()
        slack = CLICK_SLACK if not (editor and editor.is_placing) else 2 * CLICK_SLACK
        if editor and press and not press.moved and (self._cursor - press.position).manhattanLength() > slack:
            self._begin_drag(editor, press)
        if self._pans(Button.LeftButton):
            super().mouseMoveEvent(event)
        elif editor and press and press.moved and editor.is_dragging:
            self._drag(editor, press, self._cursor)
        self._show_cursor()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        editor, press = self._editor, self._press
        if self._pans(event.button()):
            super().mouseReleaseEvent(event)
        if press is None or event.button() != press.button:
            return
        self._press = None
        if editor and press.draws_box:
            self._end_box(editor, press, event.position())
        elif editor and press.moved and press.on_handle:
            self._place(editor, event.position())
        elif editor and press.moved:
            editor.drop()
        elif editor:
            self._click(editor, press)
        self._show_cursor()

    def leaveEvent(self, event: QEvent) -> None:
        self._cursor = None
        self.repaint_soon()

    def drawForeground(self, painter: QPainter, area: QRectF) -> None:
        super().drawForeground(painter, area)
        if editor := self._editor:
            sides = describe_sides(editor.pose, editor.skeleton, editor.observer)
            if sides and self._session.display.view is View.SKELETON:  # In a corner, off the feet.
                paint_tag(painter, sides, self.bounds.bottomLeft(), self.bounds.adjusted(4, 0, 0, -4))
            paint_people(painter, editor, self.comparison, self.placement, self.bounds)
            if self._cursor is not None and editor.is_boxing:
                self._paint_boxing(painter, self._cursor)
            elif self._cursor is not None:
                self._paint_at_cursor(painter, editor, self._cursor)

    def _pans(self, button: Button) -> bool:
        press = self._press
        if press is None:
            return button != Button.RightButton
        return press.button == Button.LeftButton and not (
            press.grabbed or press.whole_pose or press.draws_box
        )

    def _click(self, editor: Editor, press: Press) -> None:
        is_right = press.button == Button.RightButton
        if editor.is_placing:  # Even on another joint: seen from the side, two shoulders coincide.
            self._place(editor, press.position, occluded=is_right)
        elif press.grabbed:
            editor.select(*press.grabbed)
            if is_right and not editor.is_placing:
                editor.toggle_occluded()
        else:
            editor.select(self._person_at(editor, press.position), None)

    def _place(self, editor: Editor, position: QPointF, occluded: bool = False) -> None:
        if self._is_on_photo(position):
            editor.place(self.placement.to_photo(position), occluded)

    def _end_box(self, editor: Editor, press: Press, position: QPointF) -> None:
        if press.moved and editor.is_boxing:  # Or else Esc has cancelled it.
            editor.set_boxing(False)
            corners = np.sort([self.placement.to_photo(end) for end in (press.position, position)], axis=0)
            self.boxed.emit(box_of(corners))

    def _paint_boxing(self, painter: QPainter, cursor: QPointF) -> None:
        if self._press and self._press.draws_box:
            paint_box(painter, QRectF(self._press.position, cursor).normalized(), 2)

    def _person_at(self, editor: Editor, position: QPointF) -> int:
        """The smallest whose box holds the point, or else the selected one."""
        boxes = (QRectF(*bounding_box(pose, editor.skeleton)) for pose in editor.photo.poses)
        point = self.placement.to_photo(position)
        areas = {n: box.width() * box.height() for n, box in enumerate(boxes) if box.contains(*point)}
        return min(areas, key=areas.__getitem__, default=editor.person)

    def _begin_drag(self, editor: Editor, press: Press) -> None:
        press.moved = True
        if press.draws_box:
            editor.set_boxing(True)
        elif press.button == Button.LeftButton and (press.grabbed or press.whole_pose):
            person, joint = press.grabbed or (editor.person, None)
            press.on_handle = not press.whole_pose and bool(editor.people[person].outside[joint])
            if press.on_handle:
                editor.select(person, joint)
            else:
                editor.grab(person, None if press.whole_pose else joint)

    def _drag(self, editor: Editor, press: Press, position: QPointF) -> None:
        assert self.look
        shift = (position - press.position) / self.placement.scale
        editor.drag_by(shift.x(), shift.y(), self.look.picture.size)

    def _joint_at(self, editor: Editor, position: QPointF) -> tuple[int, int] | None:
        """The nearest joint within reach. Of two in one place, the selected one."""
        if not editor.photo.poses:
            return None
        offsets = self._grips(editor) - position.toTuple()
        distances = np.nan_to_num(np.hypot(offsets[..., 0], offsets[..., 1]), nan=np.inf)
        if editor.has_person and editor.joint is not None:
            distances[editor.person, editor.joint] -= 2
        person, joint = np.unravel_index(distances.argmin(), distances.shape)
        return (int(person), int(joint)) if distances[person, joint] <= REACH else None

    def _grips(self, editor: Editor) -> Points:
        """Where in the widget each person's joints can be grabbed."""
        points = self.placement.to_widget([pose.points for pose in editor.people])
        for joint, handle in outside_handles(editor, self.placement, self.bounds).items():
            points[editor.person, joint] = handle.p2().toTuple()
        return points

    def _is_on_photo(self, position: QPointF) -> bool:
        return self.look is not None and self.placement.rect(self.look.picture.size).contains(position)

    def _show_cursor(self) -> None:
        editor, cursor, shape = self._editor, self._cursor, Qt.CursorShape.ArrowCursor
        if editor and cursor is not None:
            if editor.is_dragging or editor.is_boxing or (editor.is_placing and self._is_on_photo(cursor)):
                shape = Qt.CursorShape.CrossCursor
            elif self._joint_at(editor, cursor):
                shape = Qt.CursorShape.PointingHandCursor
        self.viewport().setCursor(shape)
        self.repaint_soon()

    def _paint_at_cursor(self, painter: QPainter, editor: Editor, cursor: QPointF) -> None:
        if editor.is_dragging and editor.joint is not None:
            dragged = self.placement.to_widget(editor.shown.points[editor.joint])
            self._paint_aim(painter, editor.joint_title, QPointF(*dragged))
        elif editor.is_placing and self._is_on_photo(cursor):
            self._paint_aim(painter, editor.joint_title, cursor)
        elif not self._press and (hovered := self._joint_at(editor, cursor)):
            person, joint = hovered
            centre, title = QPointF(*self._grips(editor)[hovered]), joint_title(editor.skeleton.joints[joint])
            if editor.people[person].outside[joint]:
                title += ": marked as outside. Drag it if it is in the photo"
            paint_ring(painter, centre, 8.5)
            paint_tag(painter, title, centre + TAG_OFFSET, self.bounds)

    def _paint_aim(self, painter: QPainter, title: str, point: QPointF) -> None:
        if self.look and self._session.display.magnifier:
            paint_magnifier(painter, self.look, self.placement, point, self.bounds)
        paint_tag(painter, title, point + TAG_OFFSET, self.bounds)
