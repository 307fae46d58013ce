"""The Joints dock: the people on the photo, the selected one's joints, and their sides."""

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QHeaderView,
    QSizePolicy,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from posecore.assist.drafts import doubtful, untouched
from posecore.data.pose import Origin, Pose
from posecore.data.sides import can_face
from posecore.data.skeleton import Skeleton

from ..canvas.figures import paint_joint
from ..commands.command import Actions
from ..document.editor import joint_title
from ..session import Session
from .diagram import BodyDiagram
from .widgets import button, column, configured, row

JOINTS_TIP = """A percentage is the model's confidence, and ? marks a doubtful joint.
placed: you put it there
accepted: the model put it there
imported: it came from a file
occluded: it is hidden behind something
outside: it is beyond the photo's edge"""


class JointsPanel(QWidget):
    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        self._session = session
        self._skeleton: Skeleton | None = None
        self.people = configured(QComboBox(), accessibleName="Person", focusPolicy=Qt.FocusPolicy.NoFocus)
        self.people.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.people.activated.connect(self._select_person)
        self.diagram = BodyDiagram(session)
        self.joints = configured(
            QTreeWidget(), columnCount=2, headerHidden=True, rootIsDecorated=False, uniformRowHeights=True
        )
        self.joints.setProperty("look", "flat")
        self.joints.setAccessibleName("Joints")
        self.joints.setToolTip(JOINTS_TIP)
        self.joints.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.joints.header().setStretchLastSection(False)
        self.joints.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.joints.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.joints.itemPressed.connect(self._select_joint)
        self._observer = configured(QCheckBox(actions["observer"].text()), focusPolicy=Qt.FocusPolicy.NoFocus)
        self._observer.setToolTip("Unticked, left is the person's own left  (V)")
        self._observer.clicked.connect(actions["observer"].trigger)

        people = row(
            self.people,
            *(button(actions[name]) for name in ("add_person", "draw_box", "copy", "delete_person")),
            spacing=2,
        )
        people.setStretch(0, 1)
        facing = (button(actions[name], "TextOnly", "framed") for name in ("front", "back"))
        swaps = (button(actions[name], "TextOnly", "framed") for name in ("swap_arms", "swap_legs"))
        layout = column(
            people,
            self.diagram,
            self.joints,
            row(*facing, None, *swaps, spacing=3),
            self._observer,
            spacing=4,
        )
        layout.setContentsMargins(8, 4, 8, 6)
        self.setLayout(layout)
        session.changed.connect(self._refresh)
        session.display.changed.connect(self._refresh)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self._skeleton:
            self._refresh()  # The list's items hold their own colours.

    def _select_person(self, person: int) -> None:
        if (editor := self._session.editor) and person < len(editor.photo.poses):
            editor.select(person, None)

    def _select_joint(self, item: QTreeWidgetItem) -> None:
        if editor := self._session.editor:
            joint = self.joints.indexOfTopLevelItem(item)
            editor.select(editor.person, None if joint == editor.joint else joint)

    def _refresh(self) -> None:
        editor = self._session.editor
        self._observer.setChecked(editor.observer if editor else self._session.display.observer)
        self._observer.setEnabled(editor is not None and can_face(editor.skeleton))
        self.setEnabled(editor is not None)
        if editor is None or editor.is_dragging:
            return
        if editor.skeleton != self._skeleton:
            self._list_joints(editor.skeleton)
        poses = editor.photo.poses
        titles = [f"{'Suggestion' if pose.suggested else 'Person'} {n}" for n, pose in enumerate(poses, 1)]
        if not editor.has_person:
            empty = "Nobody here" if editor.photo.nobody else "Nobody yet"
            titles.append("New person" if editor.is_placing else empty)
        self.people.clear()
        self.people.addItems(titles)
        self.people.setCurrentIndex(editor.person)
        shown = editor.shown
        for joint, item in enumerate(self._items):
            item.setText(1, joint_state(shown, joint))
            item.setForeground(1, self.palette().placeholderText())
            item.setSelected(joint == editor.joint)
        if editor.joint is not None:
            self.joints.scrollToItem(self._items[editor.joint])

    def _list_joints(self, skeleton: Skeleton) -> None:
        self._skeleton = skeleton
        self.joints.clear()
        self._items = [QTreeWidgetItem(self.joints, [joint_title(name)]) for name in skeleton.joints]
        for joint, item in enumerate(self._items):
            swatch = QPixmap(48, 48)
            swatch.setDevicePixelRatio(3)
            swatch.fill(Qt.GlobalColor.transparent)
            with QPainter(swatch) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                paint_joint(painter, QPointF(8, 8), skeleton, joint, 4.5)
            marker = QIcon(swatch)
            marker.addPixmap(swatch, QIcon.Mode.Selected)
            item.setIcon(0, marker)
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)


def joint_state(pose: Pose, joint: int) -> str:
    if not pose.labelled[joint]:
        return "outside" if pose.outside[joint] else ""
    if pose.confidences is not None and untouched(pose)[joint]:
        percent = int(100 * pose.confidences[joint])  # Rounded down, or 80% could be doubtful or not.
        return f"{'? ' if doubtful(pose)[joint] else ''}{percent}%"
    if pose.suggested:
        return "suggested"
    return "occluded" if pose.occluded[joint] else Origin(pose.origins[joint]).name.lower()
