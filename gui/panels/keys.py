"""The sheet of keys, made from the commands themselves."""

from collections.abc import Sequence

from PySide6.QtWidgets import QDialog, QFormLayout, QWidget

from ..commands.command import Menu, key_text
from .widgets import column, label, row

GESTURES = (
    ("Click", "Place the next joint"),
    ("Right-click", "Place or mark a hidden joint"),
    ("Drag", "Move a joint, or pan"),
    ("Shift+drag", "Move the whole pose"),
    ("Ctrl+drag", "Draw a box around a person"),
    ("Wheel", "Zoom"),
    ("Arrows", "Nudge the joint, or change photo"),
    ("Ctrl+arrows", "Nudge the joint or pose"),
    ("Shift+arrows", "The same, by 10 pixels"),
)
COLUMNS = (("Canvas", "Photo", "Assist", "Help"), ("Pose", "Edit", "Model"), ("View", "File"))


def key_table(menus: Sequence[Menu]) -> dict[str, Sequence[tuple[str, str]]]:
    """Each menu's keys and what they do."""
    return {"Canvas": GESTURES} | {
        menu.title.replace("&", ""): [
            (key_text(command.keys[:1]), command.text.rstrip("…"))
            for command in menu.commands()
            if command.keys and command.text
        ]
        for menu in menus
    }


class KeySheet(QDialog):
    def __init__(self, parent: QWidget, menus: Sequence[Menu]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keyboard and mouse")
        table, columns = key_table(menus), []
        for titles in COLUMNS:
            form = QFormLayout(horizontalSpacing=14, verticalSpacing=4)
            for title in titles:
                heading = label(title, "heading")
                heading.setContentsMargins(0, 10, 0, 2)
                form.addRow(heading)
                for keys, text in table[title]:
                    form.addRow(label(keys, "key"), label(text))
            columns.append(column(form, None))
        self.setLayout(row(*columns, margin=20, spacing=36))
