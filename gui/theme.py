"""Colours and icons, light or dark."""

from pathlib import Path

import qtawesome
from PySide6.QtCore import QDir, QSettings, Qt
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

Role = QPalette.ColorRole
ACCENT = "#5b5bd6"
# Role: (light, dark). The style sheet below takes all its colours from these.
COLOURS = {
    Role.Window: ("#f6f6f8", "#202126"),
    Role.WindowText: ("#1d1e24", "#e8e8ec"),
    Role.Base: ("#ffffff", "#18191d"),
    Role.AlternateBase: ("#e4e4f7", "#33345a"),
    Role.Text: ("#1d1e24", "#e8e8ec"),
    Role.PlaceholderText: ("#666875", "#9b9daa"),
    Role.Button: ("#ffffff", "#2d2e35"),
    Role.ButtonText: ("#1d1e24", "#e8e8ec"),
    Role.Light: ("#ffffff", "#3d3e47"),
    Role.Midlight: ("#e9e9ee", "#33343c"),
    Role.Mid: ("#d3d4dc", "#3d3e47"),
    Role.Dark: ("#e2e2e8", "#121215"),
    Role.Highlight: (ACCENT, ACCENT),
    Role.Accent: (ACCENT, ACCENT),
    Role.HighlightedText: ("#ffffff", "#ffffff"),
    Role.Link: ("#4343b8", "#aeaeff"),
    Role.ToolTipBase: ("#ffffff", "#2d2e35"),
    Role.ToolTipText: ("#1d1e24", "#e8e8ec"),
}
STYLE_SHEET = """
QMainWindow::separator { background: palette(mid); width: 1px; height: 1px; }
QMenuBar { background: palette(window); border-bottom: 1px solid palette(mid); }
QMenuBar::item { padding: 4px 9px; background: transparent; }
QMenuBar::item:selected { background: palette(midlight); }
QStatusBar { border-top: 1px solid palette(mid); }
QDialogButtonBox { dialogbuttonbox-buttons-have-icons: 0; }
QStatusBar::item { border: none; }
QLabel[look="dock"] { font-weight: 600; padding: 8px 5px 3px; }
QToolButton, QPushButton { border: 1px solid transparent; border-radius: 5px; padding: 4px 3px; }
QPushButton, QToolButton[look="framed"] { border-color: palette(mid); background: palette(button); }
QPushButton { padding: 6px 14px; }
QToolButton:hover, QPushButton:hover { background: palette(midlight); }
QToolButton:focus, QPushButton:focus { border-color: palette(highlight); }
QToolButton:checked, QToolButton:pressed, QPushButton:pressed { background: palette(alternate-base); }
QToolButton[look="primary"], QPushButton[look="primary"], QPushButton:default {
    background: palette(highlight); color: white; border-color: palette(highlight); }
QToolButton[look="primary"] { padding: 4px 10px; }
QToolButton[look="primary"]:hover, QPushButton[look="primary"]:hover { background: #6e6ee0; }
QToolButton[look="primary"]:disabled, QPushButton[look="primary"]:disabled, QPushButton:default:disabled {
    background: palette(mid); border-color: palette(mid); color: palette(placeholder-text); }
QLineEdit { border: 1px solid palette(mid); border-radius: 5px; padding: 3px 4px; background: palette(base); }
QComboBox { border: 1px solid palette(mid); border-radius: 5px; padding: 3px 7px;
    background: palette(button); combobox-popup: 0; }
QComboBox:hover { background: palette(midlight); }
QComboBox::drop-down { border: none; width: 22px; }
QComboBox QAbstractItemView { border: 1px solid palette(mid); padding: 3px; background: palette(button);
    selection-background-color: palette(highlight); selection-color: white; outline: none; }
QComboBox QAbstractItemView::item { padding: 3px; }
QAbstractSpinBox { border: 1px solid palette(mid); border-radius: 5px; padding: 2px 4px;
    background: palette(base); }
QAbstractSpinBox::up-button, QAbstractSpinBox::down-button { border: none; width: 22px; }
QComboBox::down-arrow, QAbstractSpinBox::down-arrow { image: url(icons:down.svg); width: 11px; height: 11px; }
QAbstractSpinBox::up-arrow { image: url(icons:up.svg); width: 11px; height: 11px; }
QLineEdit:focus, QComboBox:focus, QAbstractSpinBox:focus { border-color: palette(highlight); }
QCheckBox::indicator, QListView::indicator, QMenu::indicator {
    width: 12px; height: 12px; border: 1px solid palette(placeholder-text); border-radius: 3px; }
QCheckBox::indicator:checked, QListView::indicator:checked, QMenu::indicator:checked {
    image: url(icons:tick.svg); background: palette(highlight); border-color: palette(highlight); }
QCheckBox::indicator:disabled, QMenu::indicator:disabled {
    background: palette(midlight); border-color: palette(mid); }
QMenu { background: palette(button); border: 1px solid palette(mid); padding: 4px; }
QMenu::item { padding: 3px 18px 3px 8px; border-radius: 4px; }
QMenu::item:selected { background: palette(alternate-base); }
QMenu::indicator { left: 6px; }
QMenu::separator { height: 1px; background: palette(mid); margin: 4px; }
QLineEdit QToolButton { padding: 0; border: none; }
QListView[look="flat"], QTreeView[look="flat"] { border: none; background: palette(window); outline: none; }
QTreeView[look="flat"]::item:selected { background: palette(alternate-base); color: palette(text); }
QTabBar::tab { padding: 4px 10px; border: none; border-bottom: 2px solid palette(mid);
    color: palette(placeholder-text); background: transparent; }
QTabBar::tab:selected { color: palette(text); border-bottom-color: palette(highlight); }
QTabBar::tab:hover, QTabBar::tab:focus { background: palette(midlight); }
QHeaderView::section { border: none; background: palette(window); color: palette(placeholder-text);
    padding: 2px 4px; }
QProgressBar { border: none; border-radius: 2px; background: palette(mid); max-height: 5px; }
QProgressBar::chunk { border-radius: 2px; background: palette(highlight); }
QScrollBar:vertical { width: 10px; background: transparent; }
QScrollBar::handle:vertical { background: palette(mid); border-radius: 3px; margin: 2px; min-height: 30px; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: none; }
QLabel[look="quiet"] { color: palette(placeholder-text); }
QLabel[look="key"] { color: palette(link); }
QLabel[look="heading"] { font-weight: 600; }
QLabel[look="title"] { font-size: 22pt; font-weight: 600; }
QFrame[look="notice"] { background: palette(alternate-base); }
QFrame[look="problem"] { background: rgba(229, 72, 77, 70); }
"""
# Icons read these when they are painted, so that they follow a change of theme.
_INK, _FADED_INK = QColor(), QColor()


def icon(name: str, colour: str | None = None) -> QIcon:
    """A Material Design icon, in the text's colour unless given another."""
    return qtawesome.icon(f"mdi6.{name}", color=colour or _INK, color_disabled=_FADED_INK)


def choose_theme(choice: str) -> None:
    """Use and remember "system", "light" or "dark"."""
    QSettings().setValue("theme", choice)
    apply_theme()


def chosen_theme() -> str:
    return str(QSettings().value("theme", "system"))


def apply_theme() -> None:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    system_is_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    dark = {"light": False, "dark": True}.get(chosen_theme(), system_is_dark)
    palette = QPalette(QColor(COLOURS[Role.Button][dark]), QColor(COLOURS[Role.Window][dark]))
    for role, colours in COLOURS.items():
        palette.setColor(role, QColor(colours[dark]))
    _INK.setRgba(palette.color(Role.Text).rgba())
    _FADED_INK.setRgba(QColor("#62636e" if dark else "#a9aab4").rgba())
    for role in (Role.Text, Role.WindowText, Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, _FADED_INK)
    application.setPalette(palette)
    QDir.setSearchPaths("icons", [str(Path(__file__).with_name("icons"))])
    application.setStyleSheet(STYLE_SHEET)
