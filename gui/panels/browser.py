"""The Photos dock: search, filter, thumbnails and the count of progress."""

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QProgressBar, QWidget

from posecore.data.labels import Status

from ..document.listing import FILTERS
from ..session import Session
from ..theme import icon
from .photo_grid import PhotoGrid
from .widgets import column, configured, label, row

TYPING_PAUSE_MS = 150


class SearchBox(QLineEdit):
    left = Signal()
    """Enter or Esc, which would otherwise act on the labels."""

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() in (
            Qt.Key.Key_Return,
            Qt.Key.Key_Enter,
            Qt.Key.Key_Escape,
        ):
            if event.type() == QEvent.Type.KeyPress:
                if event.key() == Qt.Key.Key_Escape:
                    self.clear()
                self.left.emit()
            event.accept()
            return True
        return super().event(event)


class Browser(QWidget):
    finished = Signal()
    """The keyboard should go back to the canvas."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.search = SearchBox(placeholderText="Search", clearButtonEnabled=True)
        self.search.addAction(icon("magnify"), QLineEdit.ActionPosition.LeadingPosition)
        self.filter = configured(
            QComboBox(),
            maxVisibleItems=len(FILTERS),
            accessibleName="Filter",
            focusPolicy=Qt.FocusPolicy.NoFocus,
        )
        self.filter.addItems(list(FILTERS))
        self.grid = PhotoGrid(session)
        self.count, self._listed = label(), label(look="quiet")
        self._progress = QProgressBar(textVisible=False)
        top = column(self.search, self.filter)
        bottom = column(row(self.count, None, self._listed), self._progress, spacing=4)
        for layout in (top, bottom):
            layout.setContentsMargins(8, 4, 8, 6)
        grid = row(self.grid)
        grid.setContentsMargins(4, 0, 0, 0)
        self.setLayout(column(top, grid, bottom, spacing=0))

        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._list)
        self.search.textEdited.connect(lambda: self._pause.start())
        for signal in (self.search.left, self.filter.activated):
            signal.connect(self._list)
            signal.connect(self.finished)
        session.listed.connect(self._show_listing)
        session.edited.connect(self._show_progress)

    def _list(self) -> None:
        self._pause.stop()
        self._session.list_photos(self.filter.currentText(), self.search.text())

    def _show_listing(self) -> None:
        session = self._session
        self.filter.setCurrentText(session.filter)
        if self.search.text() != session.search:
            self.search.setText(session.search)
        is_narrowed = session.document and len(session.names) < len(session.document.store.names)
        self._listed.setText(f"{len(session.names):,} listed" if is_narrowed else "")

    def _show_progress(self) -> None:
        if document := self._session.document:
            done, total = (
                document.counts[Status.DONE],
                document.counts.total() - document.counts[Status.SKIPPED],
            )
            self.count.setText(f"{done:,} of {total:,} done")
            self.count.setToolTip(", ".join(f"{document.counts[status]:,} {status}" for status in Status))
            self._progress.setRange(0, max(total, 1))
            self._progress.setValue(done)
