"""What an empty window shows."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QLabel, QListWidget, QListWidgetItem, QPushButton, QWidget

from ..commands.command import Actions
from ..theme import ACCENT, icon
from .widgets import column, configured, label, plain_tip, row

Recent = Callable[[], list[tuple[Path, Callable[[], None]]]]
RECENT_SHOWN = 5


class Welcome(QWidget):
    def __init__(self, actions: Actions, recent: Recent) -> None:
        super().__init__()
        self._recent = recent
        self._emblem = QLabel()
        lines = (
            label("Drop a photo or a folder here", "title"),
            label(
                "A photo gets its skeleton at once. A folder or a label file opens for labelling.", "quiet"
            ),
        )
        self.demo = _button("Try the demo set", actions["open_demo"], "human-handsup")
        buttons = (
            _button("Open a photo…", actions["open_file"], "image-outline", is_primary=True),
            _button("Open a folder…", actions["open_folder"], "folder-open-outline"),
            self.demo,
        )
        self._heading = label("Recent", "heading")
        self.recent = configured(
            QListWidget(), textElideMode=Qt.TextElideMode.ElideMiddle, spacing=2, accessibleName="Recent"
        )
        self.recent.setProperty("look", "flat")
        self.recent.setFixedSize(460, RECENT_SHOWN * (self.fontMetrics().height() + 10))
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.recent.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        for signal in (self.recent.itemClicked, self.recent.itemActivated):
            signal.connect(lambda item: self._places[self.recent.row(item)][1]())
        centred = (row(None, widget, None) for widget in (self._emblem, *lines))
        layout = column(
            None,
            *centred,
            row(None, *buttons, None, margin=14, spacing=10),
            row(None, column(self._heading, self.recent), None),
            None,
            spacing=10,
        )
        self.setLayout(layout)

    def showEvent(self, _: QShowEvent) -> None:
        self._emblem.setPixmap(icon("human-handsup", ACCENT).pixmap(88))
        self._places = self._recent()[:RECENT_SHOWN]
        self.recent.clear()
        for path, _open in self._places:
            item = QListWidgetItem(icon("history"), str(path), self.recent)
            item.setToolTip(plain_tip(str(path)))
        for widget in (self._heading, self.recent):
            widget.setVisible(bool(self._places))


def _button(text: str, action: QAction, glyph: str, is_primary: bool = False) -> QPushButton:
    widget = QPushButton(icon(glyph, "white" if is_primary else None), f" {text}")
    widget.setProperty("look", "primary" if is_primary else "")
    widget.clicked.connect(action.trigger)
    return widget
