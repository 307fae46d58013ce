"""The folder's models. A click puts one to use."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtWidgets import QHeaderView, QMenu, QTreeWidget, QTreeWidgetItem

from posecore.data.labels import counted
from posecore.models.shelf import Entry

from ..panels import prompts
from ..panels.widgets import configured, plain_tip
from .models import Models

COLUMNS = ("Model", "Trained on", "Validation", "Settings")
VALIDATION_TIP = "Joints found within 0.2 upper bodies, on people whom the model did not learn from"


class ModelList(QTreeWidget):
    def __init__(self, models: Models) -> None:
        super().__init__()
        self._models = models
        configured(self, headerLabels=COLUMNS, rootIsDecorated=False, accessibleName="Models")
        self.setProperty("look", "flat")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSelectionMode(self.SelectionMode.NoSelection)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        for index in range(len(COLUMNS) - 1):
            self.header().setSectionResizeMode(index, QHeaderView.ResizeMode.ResizeToContents)
        self.headerItem().setToolTip(2, VALIDATION_TIP)
        self.itemClicked.connect(self._choose)
        self.itemActivated.connect(self._choose)
        self.customContextMenuRequested.connect(self._offer_deletion)
        models.changed.connect(self._refresh)

    def _entry(self, item: QTreeWidgetItem) -> Entry:
        return self._models.entries[self.indexOfTopLevelItem(item)]

    def _choose(self, item: QTreeWidgetItem) -> None:
        self._models.choose(self._entry(item).path)

    def _offer_deletion(self, position: QPoint) -> None:
        item = self.itemAt(position)
        if item is None or (path := self._entry(item).path) is None:
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Delete…", partial(self._delete, path))
        menu.popup(self.viewport().mapToGlobal(position))

    def _delete(self, path: Path) -> None:
        text = f"{path} will be deleted. This cannot be undone."
        if prompts.confirm(self, "Delete a model", text, "Delete it"):
            self._models.delete(path)

    def _refresh(self) -> None:
        entries = self._models.entries
        # Rows are rewritten in place, which keeps the scroll position and the keyboard's row.
        while self.topLevelItemCount() > len(entries):
            self.takeTopLevelItem(len(entries))
        for index, entry in enumerate(entries):
            item = self.topLevelItem(index) or QTreeWidgetItem(self)
            is_in_use = entry.path == self._models.in_use
            texts = (
                f"{'●' if is_in_use else '○'} {entry.name} ",
                "" if entry.people is None else counted(entry.people, "person", "people"),
                ""
                if entry.accuracy is None
                else f"{entry.accuracy:.1f}% on {counted(entry.scored_people, 'person', 'people')} ",
                entry.settings,
            )
            font = self.font()
            font.setBold(is_in_use)
            item.setFont(0, font)
            item.setSizeHint(len(COLUMNS) - 1, QSize(0, self.fontMetrics().height() + 8))
            for place, text in enumerate(texts):
                item.setText(place, text)
                item.setToolTip(place, plain_tip(f"{entry.path or 'The bundled model'}\n{entry.settings}"))
