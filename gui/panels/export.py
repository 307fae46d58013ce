"""The dialog that asks what to export, and where."""

from dataclasses import dataclass
from itertools import count
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QPushButton,
    QWidget,
)

from posecore.data.formats import FORMATS
from posecore.data.formats.detection import EXPORT_MARK
from posecore.data.formats.exporting import export_path
from posecore.data.labels import Status, counted

from ..document.document import Document
from . import prompts
from .widgets import column, configured, label, row


@dataclass(frozen=True)
class ExportChoice:
    target: Path
    format: str = "coco"
    sides: str = "person"
    suggestions: bool = False


class ExportDialog(QDialog):
    def __init__(self, parent: QWidget, document: Document) -> None:
        super().__init__(parent)
        configured(self, windowTitle="Export labels", minimumWidth=560)
        self._folder = document.store.folder
        self.format, self.sides, self.target = QComboBox(), QComboBox(), QLineEdit()
        for name, form in FORMATS.items():
            self.format.addItem(form.title, name)
        self.format.setCurrentIndex(max(0, self.format.findData(QSettings().value("export_format", "coco"))))
        self.sides.addItem("The person's own left and right", "person")
        self.sides.addItem("Observer-centric: everyone as if facing the camera", "observer")
        waiting = document.counts[Status.SUGGESTED]
        self.suggestions = configured(
            QCheckBox(f"Include unaccepted suggestions ({counted(waiting, 'photo')})"), enabled=waiting > 0
        )
        browse = QPushButton("Choose…", autoDefault=False)
        browse.clicked.connect(self._browse)
        self._kind = configured(label(), fixedHeight=browse.sizeHint().height())
        fields = QFormLayout(verticalSpacing=10)
        fields.addRow("&Format", self.format)
        fields.addRow("&Sides", self.sides)
        fields.addRow(self._kind, row(self.target, browse))
        fields.addRow("", self.suggestions)
        summary = label("Skipped photos are left out.", "quiet")
        self.buttons = buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.addButton("Export", QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
        buttons.accepted.connect(self._accept)
        buttons.rejected.connect(self.reject)
        self.setLayout(column(fields, row(summary, None, buttons), margin=16, spacing=16))
        self.format.currentIndexChanged.connect(self._follow_format)
        self._follow_format()

    def choice(self) -> ExportChoice:
        target = prompts.typed_path(self.target.text(), self._folder)
        return ExportChoice(
            target, self.format.currentData(), self.sides.currentData(), self.suggestions.isChecked()
        )

    def _follow_format(self) -> None:
        """Offer a free name. A folder goes beside the photos, or its copies of them would be listed too."""
        name = self.format.currentData()
        suffix = FORMATS[name].suffix
        base = self._folder / f"labels-{name}" if suffix else Path(f"{self._folder}-{name}")
        ending = EXPORT_MARK + suffix if suffix else ""
        names = (Path(f"{base}{f'-{number}' if number > 1 else ''}{ending}") for number in count(1))
        self.target.setText(str(next(path for path in names if not path.exists())))
        self._kind.setText("File" if suffix else "New folder")
        is_fixed = name == "fashionpose"
        if is_fixed == self.sides.isEnabled():
            self.sides.setCurrentIndex(int(is_fixed))
            self.sides.setEnabled(not is_fixed)

    def _browse(self) -> None:
        form, target = FORMATS[self.format.currentData()], self.choice().target
        if form.suffix:
            path = prompts.file_to_save(self, "Export to", target, {form.title: (form.suffix,)})
        else:
            path = prompts.folder_to_open(self, "Export to an empty folder", target.parent)
        if path:
            self.target.setText(str(path))

    def _accept(self) -> None:
        target = export_path(self.choice().target, self.format.currentData())
        if not target.is_file() or prompts.confirm(
            self, "Export labels", f"{target} exists already.", "Replace it"
        ):
            QSettings().setValue("export_format", self.format.currentData())
            self.accept()
