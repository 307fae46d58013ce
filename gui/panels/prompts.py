"""Standard questions, in the system's own dialogs."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

Kinds = Mapping[str, Sequence[str]]
"""The suffixes of each kind of file."""


def file_to_open(parent: QWidget, title: str, start: Path, kinds: Kinds) -> Path | None:
    return _ask(QFileDialog(parent, title, str(start), fileMode=QFileDialog.FileMode.ExistingFile), kinds)


def files_to_open(parent: QWidget, title: str, start: Path, kinds: Kinds) -> list[Path]:
    dialog = QFileDialog(parent, title, str(start), fileMode=QFileDialog.FileMode.ExistingFiles)
    return list(map(Path, dialog.selectedFiles())) if _ask(dialog, kinds) else []


def folder_to_open(parent: QWidget, title: str, start: Path) -> Path | None:
    return _ask(QFileDialog(parent, title, str(start), fileMode=QFileDialog.FileMode.Directory), {})


def file_to_save(parent: QWidget, title: str, suggestion: Path, kinds: Kinds) -> Path | None:
    dialog = QFileDialog(parent, title, str(suggestion.parent), acceptMode=QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suggestion.suffix)
    dialog.selectFile(suggestion.name)
    return _ask(dialog, kinds)


def typed_path(text: str, folder: Path) -> Path:
    """A relative path starts at `folder`. Unlike Path.expanduser, this accepts a name such as ~backup."""
    return folder / os.path.expanduser(text.strip())  # noqa: PTH111


def confirm(parent: QWidget, title: str, text: str, verb: str) -> bool:
    box = QMessageBox(QMessageBox.Icon.Warning, title, text, QMessageBox.StandardButton.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    go_on = box.addButton(verb, QMessageBox.ButtonRole.DestructiveRole)
    box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    box.exec()
    box.deleteLater()
    return box.clickedButton() is go_on


def _ask(dialog: QFileDialog, kinds: Kinds) -> Path | None:
    if kinds:
        filters = [
            f"{kind} ({' '.join('*' + suffix for suffix in suffixes)})" for kind, suffixes in kinds.items()
        ]
        dialog.setNameFilters([*filters, "All files (*)"])
        dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
    chosen = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return chosen
