"""Small widgets that several panels use."""

from collections.abc import Callable
from html import escape
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QLabel, QLayout, QSizePolicy, QSlider, QToolButton, QWidget

from ..theme import icon

Widget = TypeVar("Widget", bound=QWidget)


def configured(widget: Widget, **properties: object) -> Widget:
    """Set Qt properties by name, as PySide's constructors can but its type stubs don't allow."""
    for name, value in properties.items():
        getattr(widget, f"set{name[0].upper()}{name[1:]}")(value)
    return widget


def label(text: str = "", look: str = "", wrap: bool = False) -> QLabel:
    """A label that never reads its text as HTML, as Qt otherwise would for a file named like a tag."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("look", look)
    return widget


class ElidedLabel(QLabel):
    """One line that takes the room that is left, and ends in an ellipsis if that is too little."""

    def __init__(self, look: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("look", look)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, _: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, text)


def plain_tip(text: str) -> str:
    """`text` for a tooltip, which has no plain-text mode."""
    return f"<p style='white-space:pre'>{escape(text)}</p>"


def button(action: QAction, style: str = "IconOnly", look: str = "") -> QToolButton:
    """A button that leaves the keyboard's focus on the canvas. `style` names a `Qt.ToolButtonStyle`."""
    widget = configured(QToolButton(), focusPolicy=Qt.FocusPolicy.NoFocus)
    widget.setDefaultAction(action)
    widget.setToolButtonStyle(Qt.ToolButtonStyle[f"ToolButton{style}"])
    widget.setProperty("look", look)
    return widget


def text_button(text: str, clicked: Callable[[], object], look: str = "framed") -> QToolButton:
    widget = configured(QToolButton(), text=text, focusPolicy=Qt.FocusPolicy.TabFocus)
    widget.setProperty("look", look)
    widget.clicked.connect(lambda: clicked())
    return widget


def close_button(tip: str = "Hide this panel") -> QToolButton:
    return configured(QToolButton(), icon=icon("close"), toolTip=tip, focusPolicy=Qt.FocusPolicy.TabFocus)


def slider(name: str, low: int, high: int, moved: Callable[[int], None]) -> QSlider:
    widget = configured(QSlider(Qt.Orientation.Horizontal), minimum=low, maximum=high)
    widget.setAccessibleName(name)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.valueChanged.connect(moved)
    return widget


def row(*items: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    """Lay out `items` from left to right. None is a stretch."""
    layout = QBoxLayout(QBoxLayout.Direction.LeftToRight)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def column(*items: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    """Lay out `items` from top to bottom. None is a stretch."""
    layout = row(*items, margin=margin, spacing=spacing)
    layout.setDirection(QBoxLayout.Direction.TopToBottom)
    return layout
