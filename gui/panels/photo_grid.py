"""The grid of thumbnails, each with its skeletons and its state."""

from PySide6.QtCore import (
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QPointF,
    QRectF,
    QSize,
    QStringListModel,
    Qt,
)
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QListView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QToolTip,
)

from posecore.data.labels import LabelledPhoto, Status

from ..canvas.figures import Stroke, paint_pose, paint_tag
from ..document.editor import as_shown
from ..jobs.thumbnails import Thumbnails
from ..session import Session
from ..theme import ACCENT, icon
from .widgets import plain_tip

Index = QModelIndex | QPersistentModelIndex
CELL = 96
"""The least width of a thumbnail's cell. Cells stretch to fill the row."""
THUMBNAIL_SIDE = 160
THIN = Stroke(1.4, 0)
BADGES = {
    Status.DONE: ("check-bold", "#1a8f5c"),
    Status.SUGGESTED: ("auto-fix", ACCENT),
    Status.PARTLY_LABELLED: ("dots-horizontal", "#b9770e"),
    Status.SKIPPED: ("debug-step-over", "#6b6d7a"),
}


class PhotoGrid(QListView):
    def __init__(self, session: Session) -> None:
        super().__init__(uniformItemSizes=True)
        self._session = session
        self._is_following = False
        self.thumbnails = Thumbnails(self)
        # Qt's own model: laying out 50,000 rows of one written in Python takes seconds.
        self._names = QStringListModel(self)
        self.setModel(self._names)
        self.setItemDelegate(_Cell(self, session))
        self.setProperty("look", "flat")
        self.setAccessibleName("Photos")
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.selectionModel().currentChanged.connect(self._open_photo)
        self.selectionModel().selectionChanged.connect(self._share_selection)
        for signal in (self.thumbnails.loaded, session.edited, session.display.changed):
            signal.connect(self.viewport().update)
        session.opened.connect(self.thumbnails.clear)
        session.listed.connect(self._list)
        session.moved.connect(self._follow)

    def cell_size(self) -> QSize:
        width = max(self.viewport().width() - 1, CELL)
        width //= width // CELL
        return QSize(width, width + self.fontMetrics().height() + 12)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.gridSize() != self.cell_size():
            self.setGridSize(self.cell_size())
            self.scrollTo(self.currentIndex())
        super().resizeEvent(event)
        self.verticalScrollBar().setSingleStep(CELL // 3)

    def _list(self) -> None:
        self._is_following = True
        self._names.setStringList(self._session.names)
        self._session.selection = []
        self._is_following = False

    def _follow(self) -> None:
        index = self._names.index(self._session.row)
        if index != self.currentIndex():
            self._is_following = True
            self.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.ClearAndSelect)
            self._is_following = False

    def _open_photo(self, index: QModelIndex) -> None:
        if index.isValid() and not self._is_following:
            self._session.go_to_row(index.row())

    def _share_selection(self) -> None:
        spans = self.selectionModel().selection()
        rows = sorted(
            {
                row
                for at in range(spans.count())
                for row in range(spans.at(at).top(), spans.at(at).bottom() + 1)
            }
        )
        self._session.selection = [self._session.names[row] for row in rows] if len(rows) > 1 else []
        if not self._is_following:
            self._session.refresh()


class _Cell(QStyledItemDelegate):
    def __init__(self, grid: PhotoGrid, session: Session) -> None:
        super().__init__(grid)
        self._grid, self._session = grid, session
        self._badges = {status: icon(name, "white") for status, (name, _) in BADGES.items()}
        self._broken = icon("image-broken-variant")

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._grid.cell_size()

    def helpEvent(
        self, event: QHelpEvent, view: QAbstractItemView, option: QStyleOptionViewItem, index: Index
    ) -> bool:
        if index.isValid() and self._session.document:
            name = self._session.names[index.row()]
            QToolTip.showText(
                event.globalPos(), plain_tip(f"{name}\n{self._session.document.summary(name).status}")
            )
        return True

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        document = self._session.document
        if document is None:
            return
        name, palette = self._session.names[index.row()], option.palette
        cell = QRectF(option.rect).adjusted(2, 2, -2, -2)
        frame = cell.adjusted(4, 4, -4, -option.fontMetrics.height() - 5)
        is_selected = bool(option.state & QStyle.StateFlag.State_Selected)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        if is_selected:
            painter.setBrush(palette.highlight())
            painter.drawRoundedRect(cell, 6, 6)
        painter.fillRect(frame, palette.dark())
        painter.setPen((palette.highlightedText() if is_selected else palette.placeholderText()).color())
        text = option.fontMetrics.elidedText(
            name.rpartition("/")[2], Qt.TextElideMode.ElideMiddle, int(frame.width())
        )
        painter.drawText(
            cell.adjusted(0, 0, 0, -2), Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom, text
        )
        painter.setClipRect(frame)
        photo = document.get(name)
        self._paint_photo(painter, photo, frame)
        self._paint_state(painter, photo, frame)
        painter.restore()

    def _paint_photo(self, painter: QPainter, photo: LabelledPhoto, frame: QRectF) -> None:
        assert self._session.document
        thumbnail = self._grid.thumbnails.get(
            photo.path, round(THUMBNAIL_SIDE * self._grid.devicePixelRatioF())
        )
        if thumbnail is None:
            return
        if thumbnail.image.isNull():
            self._broken.paint(painter, QRectF(frame.center() - QPointF(14, 14), QSize(28, 28)).toRect())
            return
        painter.setOpacity(0.35 if photo.skipped else 1)
        placement, skeleton = thumbnail.paint(painter, frame), self._session.document.skeleton
        painter.setOpacity(1)
        for pose in photo.poses:
            shown = as_shown(pose, skeleton, self._session.display.observer)
            paint_pose(painter, shown, placement.to_widget(shown.points), skeleton, THIN)

    def _paint_state(self, painter: QPainter, photo: LabelledPhoto, frame: QRectF) -> None:
        if photo.status in BADGES:
            badge = QRectF(frame.right() - 21, frame.top() + 3, 18, 18)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(BADGES[photo.status][1]))
            painter.drawEllipse(badge)
            self._badges[photo.status].paint(painter, badge.adjusted(2, 2, -2, -2).toRect())
        if photo.split:
            font = painter.font()
            font.setPointSizeF(font.pointSizeF() * 0.8)
            painter.setFont(font)
            paint_tag(painter, photo.split.replace("validation", "val"), frame.bottomLeft(), frame)
