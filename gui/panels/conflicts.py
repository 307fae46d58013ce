"""The dialog that shows where an import disagrees with the user's labels, and asks which to keep."""

from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QListWidget, QListWidgetItem, QPushButton, QWidget

from posecore.data.importing import Conflict, ImportPlan
from posecore.data.labels import LabelledPhoto, counted
from posecore.data.skeleton import Skeleton

from ..canvas.figures import Stroke, paint_pose, paint_tag
from ..jobs.thumbnails import Thumbnails
from ..jobs.worker import stop_jobs
from .widgets import column, configured, label, row

PREVIEW_SIDE = 640


class ConflictDialog(QDialog):
    def __init__(self, parent: QWidget, plan: ImportPlan, skeleton: Skeleton) -> None:
        super().__init__(parent)
        self.setWindowTitle("Import labels")
        self._conflicts = plan.conflicts
        self._comparison = _Comparison(skeleton)
        self.photos = configured(QListWidget(), uniformItemSizes=True, maximumWidth=240)
        self._items = [QListWidgetItem(conflict.name, self.photos) for conflict in plan.conflicts]
        self._tick_all(False)
        self.photos.currentRowChanged.connect(lambda at: self._comparison.present(self._conflicts[at]))
        self.photos.setCurrentRow(0)
        self.take_all, keep_all = (
            QPushButton("Tick all", autoDefault=False),
            QPushButton("Tick none", autoDefault=False),
        )
        self.take_all.clicked.connect(partial(self._tick_all, True))
        keep_all.clicked.connect(partial(self._tick_all, False))
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.addButton("Import", QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        heading = label(
            f"The file disagrees with your labels on {counted(len(plan.conflicts), 'photo')}", "heading"
        )
        others = f" {counted(len(plan.new), 'other photo')} will gain labels." if plan.new else ""
        advice = label(
            f"Ticked photos take the file's labels. Orange is the person's own left.{others}", "quiet"
        )
        middle = row(self.photos, self._comparison, spacing=10)
        middle.setStretch(1, 1)
        self.setLayout(
            column(heading, advice, middle, row(self.take_all, keep_all, None, buttons), margin=16, spacing=8)
        )
        self.finished.connect(lambda: stop_jobs(self))
        self.resize(900, 560)

    def taken(self) -> list[str]:
        pairs = zip(self._conflicts, self._items, strict=True)
        return [conflict.name for conflict, item in pairs if item.checkState() == Qt.CheckState.Checked]

    def _tick_all(self, ticked: bool, _: bool = False) -> None:
        for item in self._items:
            item.setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)


class _Comparison(QWidget):
    def __init__(self, skeleton: Skeleton) -> None:
        super().__init__()
        self._skeleton = skeleton
        self._conflict: Conflict | None = None
        self.thumbnails = Thumbnails(self)
        self.thumbnails.loaded.connect(self.update)

    def present(self, conflict: Conflict) -> None:
        self._conflict = conflict
        self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        if self._conflict is None:
            return
        half = QRectF(0, 0, self.width() / 2 - 2, self.height())
        with QPainter(self) as painter:
            self._paint(painter, "Yours", self._conflict.ours, half)
            self._paint(painter, "The file's", self._conflict.theirs, half.translated(half.width() + 4, 0))

    def _paint(self, painter: QPainter, title: str, photo: LabelledPhoto, frame: QRectF) -> None:
        painter.setClipRect(frame)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(frame, self.palette().dark())
        thumbnail = self.thumbnails.get(photo.path, PREVIEW_SIDE)
        if thumbnail and not thumbnail.image.isNull():
            placement = thumbnail.paint(painter, frame)
            for pose in photo.poses:
                paint_pose(painter, pose, placement.to_widget(pose.points), self._skeleton, Stroke(2, 3.5))
        people = "nobody here" if photo.nobody else counted(len(photo.poses), "person", "people")
        paint_tag(
            painter,
            " · ".join(filter(None, (title, people, photo.split))),
            frame.topLeft() + QPointF(6, 6),
            frame,
        )
