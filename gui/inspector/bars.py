"""A scrolling list of named bars. All three of the inspector's tabs are made of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from ..panels.widgets import plain_tip

Align = Qt.AlignmentFlag
MARGIN = 4


@dataclass(frozen=True)
class Row:
    name: str
    texts: Sequence[str] = ()
    bars: Sequence[tuple[float, QColor]] = ()
    """Each from -1 to 1. Several lie one above the other."""
    is_heading: bool = False
    is_selected: bool = False
    tip: str = ""
    clicked: Callable[[], object] | None = None


class Bars(QAbstractScrollArea):
    def __init__(self, name: str, text_width: int, bar_width: int = 0) -> None:
        """With a `bar_width`, bars are signed and have a column. Otherwise each lies behind its text."""
        super().__init__()
        self.rows: list[Row] = []
        self.text_width, self._bar_width = text_width, bar_width
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def show_rows(self, rows: list[Row]) -> None:
        self.rows = rows
        self._fit_scroll_bar()
        self.viewport().update()

    def row_rect(self, index: int) -> QRectF:
        height = self.fontMetrics().height() + 4
        return QRectF(0, index * height - self.verticalScrollBar().value(), self.viewport().width(), height)

    def resizeEvent(self, _: QResizeEvent) -> None:
        self._fit_scroll_bar()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (row := self._row_at(event.position().y())) and row.clicked:
            row.clicked()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (row := self._row_at(event.y())):
            QToolTip.showText(event.globalPos(), plain_tip(row.tip or row.name))
            return True
        return super().viewportEvent(event)

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.viewport().rect(), self.palette().window())
            for index, row in enumerate(self.rows):
                if (area := self.row_rect(index)).intersects(QRectF(self.viewport().rect())):
                    self._paint_row(painter, row, area)

    def _row_at(self, y: float) -> Row | None:
        first = self.row_rect(0)
        index = int((y - first.top()) // first.height())
        return self.rows[index] if 0 <= index < len(self.rows) else None

    def _fit_scroll_bar(self) -> None:
        bar, height = self.verticalScrollBar(), int(self.row_rect(0).height())
        bar.setRange(0, max(0, len(self.rows) * height - self.viewport().height()))
        bar.setPageStep(self.viewport().height())
        bar.setSingleStep(height)

    def _paint_row(self, painter: QPainter, row: Row, area: QRectF) -> None:
        palette, font = self.palette(), self.font()
        font.setBold(row.is_heading)
        painter.setFont(font)
        painter.setPen(palette.text().color())
        if row.is_selected:
            painter.fillRect(area, palette.alternateBase())
        right = area.right() - MARGIN - self.text_width * len(row.texts)
        cells = [
            QRectF(right + index * self.text_width, area.top(), self.text_width, area.height())
            for index in range(len(row.texts))
        ]
        if row.bars and self._bar_width:
            right -= self._bar_width
            self._paint_signed(painter, row, QRectF(right, area.top(), self._bar_width, area.height()))
        else:
            for (value, colour), cell in zip(row.bars, cells, strict=False):
                painter.fillRect(cell.adjusted(3, 1, -(1 - value) * (cell.width() - 3), -1), colour)
        for text, cell in zip(row.texts, cells, strict=True):
            painter.drawText(cell.adjusted(-20, 0, -2, 0), Align.AlignRight | Align.AlignVCenter, text)
        name = QRectF(MARGIN, area.top(), right - MARGIN, area.height())
        elided = painter.fontMetrics().elidedText(row.name, Qt.TextElideMode.ElideRight, int(name.width()))
        painter.drawText(name, Align.AlignVCenter, elided)

    def _paint_signed(self, painter: QPainter, row: Row, area: QRectF) -> None:
        middle, height = area.center().x(), (area.height() - 6) / len(row.bars)
        painter.fillRect(QRectF(middle, area.top(), 1, area.height()), self.palette().mid())
        for index, (value, colour) in enumerate(row.bars):
            bar = QRectF(middle, area.top() + 3 + index * height, value * (area.width() / 2 - 2), height)
            painter.fillRect(bar.normalized(), colour)
