"""The worst photos of each kind, with label and estimate."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain

from PySide6.QtCore import QModelIndex, QRectF, QSize, QStringListModel, Qt
from PySide6.QtGui import QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QListView,
    QListWidget,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from posecore.data.pose import Pose
from posecore.data.sides import view_order
from posecore.evaluation import Evaluation
from posecore.evaluation.mistakes import Mistake

from ..canvas.figures import Stroke, paint_pose
from ..display import Display
from ..jobs.thumbnails import Thumbnails
from ..panels.photo_grid import THUMBNAIL_SIDE, Index
from ..panels.widgets import column, configured, label, row

LABEL, ESTIMATE = Stroke(1.2, 0, 0.75), Stroke(2, 0)
LEGEND = "Solid: label. Dotted: estimate.\nMean error in upper bodies."


class Gallery(QWidget):
    def __init__(self, display: Display, open_photo: Callable[[Mistake], None]) -> None:
        super().__init__()
        self.display = display
        self.result: Evaluation | None = None
        self.mistakes: list[Mistake] = []
        """Those of the chosen group."""
        self._groups: list[list[Mistake]] = []
        self.thumbnails = Thumbnails(self)
        self.kinds = configured(
            QListWidget(), accessibleName="Kind of mistake", focusPolicy=Qt.FocusPolicy.TabFocus
        )
        self.kinds.setFixedWidth(self.fontMetrics().horizontalAdvance("   Left/right swaps (0,000)") + 24)
        self.kinds.currentRowChanged.connect(self._list)
        self.photos = configured(
            QListView(),
            accessibleName="Worst photos",
            uniformItemSizes=True,
            flow=QListView.Flow.LeftToRight,
            wrapping=True,
            resizeMode=QListView.ResizeMode.Adjust,
            editTriggers=QListView.EditTrigger.NoEditTriggers,
            focusPolicy=Qt.FocusPolicy.TabFocus,
        )
        self._names = QStringListModel(self)
        self.photos.setModel(self._names)
        self.photos.setItemDelegate(_Cell(self))
        for view in (self.kinds, self.photos):
            view.setProperty("look", "flat")

        def open_at(index: QModelIndex) -> None:
            if index.isValid():
                open_photo(self.mistakes[index.row()])

        self.photos.clicked.connect(open_at)
        self.photos.selectionModel().currentChanged.connect(open_at)
        for signal in (self.thumbnails.loaded, display.changed):
            signal.connect(self.photos.viewport().update)
        self.setLayout(row(column(self.kinds, label(LEGEND, "quiet"), spacing=2), self.photos))

    def present(self, result: Evaluation) -> None:
        self.result = result
        self.thumbnails.clear()
        self.kinds.clear()
        groups = _grouped(result)
        self._groups = list(groups.values())
        self.kinds.addItems([f"{title} ({len(group):,})" for title, group in groups.items()])
        self.kinds.setCurrentRow(next((row for row, group in enumerate(self._groups) if group), 0))

    def resizeEvent(self, _: QResizeEvent) -> None:
        self.photos.doItemsLayout()

    def _list(self, row: int) -> None:
        self.mistakes = self._groups[row] if row >= 0 else []
        self._names.setStringList([mistake.path.name for mistake in self.mistakes])


def _grouped(result: Evaluation) -> dict[str, list[Mistake]]:
    """Photos where nobody was found stand apart, or they would fill the first pages."""
    every = sorted(chain(*result.mistakes.values()), key=lambda mistake: -mistake.error)
    return {
        "Wrong poses": [mistake for mistake in every if mistake.joint],
        **{f"   {kind.capitalize()}": [m for m in own if m.joint] for kind, own in result.mistakes.items()},
        "Nobody found": [mistake for mistake in every if not mistake.joint],
    }


class _Cell(QStyledItemDelegate):
    def __init__(self, gallery: Gallery) -> None:
        super().__init__(gallery)
        self._gallery = gallery

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(136, min(max(self._gallery.height(), 100), 200))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        gallery, palette, metrics = self._gallery, option.palette, option.fontMetrics
        assert gallery.result
        mistake, skeleton = gallery.mistakes[index.row()], gallery.result.skeleton
        cell = QRectF(option.rect).adjusted(1, 1, -1, -1)
        frame = cell.adjusted(3, 3, -3, -metrics.height() - 3)
        is_selected = bool(option.state & QStyle.StateFlag.State_Selected)
        painter.save()
        if is_selected:
            painter.fillRect(cell, palette.highlight())
        painter.fillRect(frame, palette.dark())
        painter.setPen((palette.highlightedText() if is_selected else palette.placeholderText()).color())
        text = f"{mistake.error:.2f} · {mistake.path.name}" if mistake.joint else mistake.path.name
        text = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, int(frame.width()))
        painter.drawText(cell, Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom, text)
        painter.setClipRect(frame)
        thumbnail = gallery.thumbnails.get(mistake.path, round(THUMBNAIL_SIDE * gallery.devicePixelRatioF()))
        if thumbnail and not thumbnail.image.isNull():
            placement = thumbnail.paint(painter, frame)
            for pose, stroke in ((Pose(mistake.label), LABEL), (Pose(mistake.prediction), ESTIMATE)):
                shown = pose.take(view_order(pose.points, skeleton, gallery.display.observer))
                shown = replace(shown, suggested=stroke is ESTIMATE)
                paint_pose(painter, shown, placement.to_widget(shown.points), skeleton, stroke)
        painter.restore()
