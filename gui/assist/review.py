"""A page of suggestions at a time, the surest first, to accept together."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QDialog, QGridLayout, QPushButton, QSizePolicy, QWidget

from posecore.assist.drafts import is_confident
from posecore.data.labels import LabelledPhoto, counted
from posecore.data.pose import bounding_box

from ..canvas.figures import Stroke, paint_doubts, paint_pose
from ..document import photo_edits
from ..document.editor import as_shown
from ..jobs.thumbnails import Thumbnail, Thumbnails
from ..jobs.worker import stop_jobs
from ..panels.widgets import column, configured, label, plain_tip, row
from ..session import Session
from ..theme import icon

ROWS, COLUMNS = 2, 6
THUMBNAIL_SIDE = 640
STROKE = Stroke(1.8, 3)
ARROWS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Up: -COLUMNS, Qt.Key.Key_Down: COLUMNS}
TICKED = "#1a8f5c"


class Card(QAbstractButton):
    """One photo, cut to its suggestions. A click or Space ticks it."""

    def __init__(self, session: Session, thumbnails: Thumbnails, open_photo: Callable[[str], None]) -> None:
        super().__init__(checkable=True)
        self.name = ""
        self.was_seen = False
        """Its picture has been on the screen. Nothing is accepted unseen."""
        self._session, self._thumbnails, self._open_photo = session, thumbnails, open_photo
        self._tick = icon("check-bold", "white")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        thumbnails.loaded.connect(self.update)

    @property
    def photo(self) -> LabelledPhoto:
        assert self._session.document
        return self._session.document.get(self.name)

    def present(self, name: str) -> None:
        self.name, self.was_seen = name, False
        configured(self, enabled=bool(name), accessibleName=name, toolTip=name and plain_tip(name))
        self.setChecked(bool(name) and is_confident(self.photo.poses))
        self.update()

    def mouseDoubleClickEvent(self, _: QMouseEvent) -> None:
        self._open_photo(self.name)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            super().keyPressEvent(event)
        else:
            event.ignore()

    def paintEvent(self, _: QPaintEvent) -> None:
        if not self.name:
            return
        frame = QRectF(self.rect()).adjusted(2, 2, -2, -2)
        thumbnail = self._thumbnails.get(self.photo.path, THUMBNAIL_SIDE)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(frame, self.palette().dark())
            if thumbnail and not thumbnail.image.isNull():
                painter.setClipRect(frame)
                self._paint_people(painter, thumbnail, frame)
                painter.setClipping(False)
                self.was_seen = True
            badge = QRectF(frame.right() - 28, frame.top() + 6, 22, 22)
            painter.setPen(QPen(Qt.GlobalColor.white, 1.5))
            painter.setBrush(QColor(TICKED) if self.isChecked() else QColor(0, 0, 0, 90))
            painter.drawEllipse(badge)
            if self.isChecked():
                self._tick.paint(painter, badge.adjusted(3, 3, -3, -3).toRect())
            if self.hasFocus():
                painter.setPen(QPen(self.palette().highlight(), 3))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(frame)

    def _paint_people(self, painter: QPainter, thumbnail: Thumbnail, frame: QRectF) -> None:
        assert self._session.document
        skeleton, poses = self._session.document.skeleton, self.photo.poses
        area = QRectF()
        for pose in poses:
            area |= QRectF(*bounding_box(pose, skeleton))
        scale = min(frame.width() / max(area.width(), 1), frame.height() / max(area.height(), 1)) / 1.08
        whole = QRectF(frame.center() - area.center() * scale, QSizeF(*thumbnail.size) * scale)
        placement = thumbnail.paint(painter, whole)
        for pose in poses:
            shown = as_shown(pose, skeleton, self._session.display.observer)
            points = placement.to_widget(shown.points)
            paint_pose(painter, replace(shown, suggested=False), points, skeleton, STROKE)
            paint_doubts(painter, shown, points, STROKE)


class Review(QDialog):
    def __init__(self, parent: QWidget, session: Session, names: list[str]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Review suggestions")
        self._session, self._names, self._first = session, names, 0
        self.thumbnails = Thumbnails(self)
        self.cards = [Card(session, self.thumbnails, self._open_photo) for _ in range(ROWS * COLUMNS)]
        grid = QGridLayout()
        grid.setSpacing(2)
        for index, card in enumerate(self.cards):
            grid.addWidget(card, *divmod(index, COLUMNS))
            card.toggled.connect(self._count)
        self.place = label(look="heading")
        hint = label("Tick the poses that are right. Double-click a photo to correct it.", "quiet")
        tick_all = QPushButton("Tick all", autoDefault=False)
        configured(
            tick_all, shortcut="Ctrl+A", toolTip="Or none  (Ctrl+A)", focusPolicy=Qt.FocusPolicy.NoFocus
        )
        tick_all.clicked.connect(self._tick_all)
        self.accept_button = configured(QPushButton(), default=True, focusPolicy=Qt.FocusPolicy.NoFocus)
        self.accept_button.clicked.connect(self._accept_ticked)
        close = configured(QPushButton("Close"), autoDefault=False, focusPolicy=Qt.FocusPolicy.NoFocus)
        close.clicked.connect(self.reject)
        bar = row(self.place, hint, None, tick_all, close, self.accept_button, spacing=10)
        layout = column(grid, bar, margin=10)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.resize(parent.size() - QSize(40, 40))
        self.finished.connect(lambda: stop_jobs(self))
        self._turn_to(0)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        focus = self.focusWidget()
        if isinstance(focus, Card) and (step := ARROWS.get(Qt.Key(event.key()))):
            self.cards[(self.cards.index(focus) + step) % len(self.cards)].setFocus()
        elif not event.isAutoRepeat():  # A held Enter would run through the pages.
            super().keyPressEvent(event)

    def _turn_to(self, first: int) -> None:
        self._first, page = first, self._names[first : first + len(self.cards)]
        if not page:
            self.accept()
            return
        for index, card in enumerate(self.cards):
            card.present(page[index] if index < len(page) else "")
        self.cards[0].setFocus()
        self.place.setText(f"{first + 1:,} to {first + len(page):,} of {len(self._names):,}")
        self._count()

    def _tick_all(self) -> None:
        cards = [card for card in self.cards if card.name]
        ticked = not all(card.isChecked() for card in cards)
        for card in cards:
            card.setChecked(ticked)

    def _count(self) -> None:
        ticked = sum(card.isChecked() for card in self.cards)
        onward = "Next page" if self._first + len(self.cards) < len(self._names) else "Done"
        self.accept_button.setText(f"Accept {counted(ticked, 'photo')}" if ticked else onward)

    def _accept_ticked(self) -> None:
        session, document = self._session, self._session.document
        if self.thumbnails.busy or document is None:
            return
        cards = (card for card in self.cards if card.isChecked() and card.was_seen)
        if photos := {card.name: photo_edits.accept_suggestions(card.photo) for card in cards}:
            document.change("Accept suggestions", photos)
            session.refresh()
            session.said.emit(f"Accept suggestions: {counted(len(photos), 'photo')}")
        self._turn_to(self._first + len(self.cards))

    def _open_photo(self, name: str) -> None:
        self._session.go_to(name)
        self.reject()
