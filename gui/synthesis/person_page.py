"""The page on which the user corrects the 3D pose and the cut-out."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QGridLayout, QToolButton, QWidget

from posecore.body.fitting import CHOOSABLE
from posecore.data.pose import Depth

from ..panels.widgets import column, configured, label, row, slider, text_button
from .brush import Brush
from .studio import Studio
from .views import SideFigure

BONES = {"elbow": "Upper arm", "wrist": "Forearm", "knee": "Thigh", "ankle": "Shin"}
SIDES = ("left", "right")


class PersonPage(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        self.side, self.brush = SideFigure(studio.flip), Brush(studio)
        self.flips: dict[str, QToolButton] = {}
        """By the name that the canvas gives the joint at the bone's end."""
        self._bones: dict[str, int] = {}
        self.reset_depths = text_button("Reset depths", studio.forget_depths)
        self.reset_mask = text_button("Reset cut-out", studio.forget_mask)
        self.keep, self.remove = (
            configured(text_button(text, partial(setattr, self.brush, "keeps", keeps)), checkable=True)
            for text, keeps in (("Keep", True), ("Remove", False))
        )
        modes = QButtonGroup(self)
        for mode in (self.keep, self.remove):
            modes.addButton(mode)
        self.keep.setChecked(True)
        size = slider("Brush size", 2, 30, partial(setattr, self.brush, "radius"))
        size.setValue(self.brush.radius)

        side = column(self.side, label("← Camera", "quiet"), spacing=0)
        depths = column(
            label("Limbs and the camera", "heading"),
            self._flip_grid(),
            row(self.reset_depths, None),
            None,
            spacing=4,
        )
        tools = column(
            label("Brush", "heading"),
            row(self.keep, self.remove, None, spacing=2),
            size,
            label("Right button: opposite\nWheel: zoom", "quiet"),
            row(self.reset_mask, None),
            None,
        )
        layout = row(depths, side, self.brush, tools, spacing=10)
        side.setStretch(0, 1)
        layout.setStretch(1, 3)
        layout.setStretch(2, 5)
        self.setLayout(layout)
        studio.changed.connect(self._refresh)

    def _flip_grid(self) -> QGridLayout:
        grid = QGridLayout()
        grid.setSpacing(3)
        for x, side in enumerate(SIDES, 1):
            grid.addWidget(label(side.capitalize(), "quiet"), 0, x, Qt.AlignmentFlag.AlignCenter)
        for y, (joint, title) in enumerate(BONES.items(), 1):
            grid.addWidget(label(title), y, 0)
            for x, side in enumerate(SIDES, 1):
                name = f"{side}_{joint}"
                self.flips[name] = flip = text_button("Towards", partial(self._flip, name))
                tip = f"Flip the {side} {title.lower()} towards or away from the camera"
                configured(flip, checkable=True, toolTip=tip, accessibleName=tip)
                flip.setFixedWidth(flip.fontMetrics().horizontalAdvance("Towards") + 18)
                grid.addWidget(flip, y, x)
        return grid

    def _flip(self, name: str) -> None:
        self._studio.flip(self._bones[name])

    def _refresh(self) -> None:
        study, pose = self._studio.study, self._studio.pose
        self.side.present_side(study.side if study else None)
        self._bones = {study.request.shown_name(bone): bone for bone in CHOOSABLE} if study else {}
        for name, flip in self.flips.items():
            flip.setEnabled(name in self._bones)
            if study and pose and name in self._bones:
                bone = self._bones[name]
                chosen = Depth(pose.depths[study.request.joint(bone)])
                flip.setText((chosen or study.depth(bone)).name.capitalize())
                flip.setChecked(bool(chosen))
            else:
                flip.setText("")
                flip.setChecked(False)
        self.reset_depths.setEnabled(bool(pose and pose.depths.any()))
        self.reset_mask.setEnabled(bool(pose and pose.mask))
