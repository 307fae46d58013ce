"""The strips above the canvas: the views with the main buttons, and notices."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QMessageBox, QWidget

from ..commands.command import Actions
from ..display import View
from ..theme import icon
from .widgets import button, close_button, label, row, text_button

NOTICE_LINES = 4


class ViewBar(QWidget):
    def __init__(self, actions: Actions) -> None:
        super().__init__()
        order = dict.fromkeys((View.PHOTO, View.BASE, *View))
        self.views = {view: button(actions[view.name.lower()], "TextOnly") for view in order}
        actions["base"].enabledChanged.connect(self.views[View.BASE].setVisible)
        tools = (button(actions[name]) for name in ("undo", "redo", "fit", "keys"))
        self.estimate = button(actions["estimate"], "TextBesideIcon", "primary")
        self.estimate.setStyleSheet("padding: 4px 0 4px 7px")  # Qt adds room after the text.
        self.train = button(actions["train"], "TextOnly", "framed")
        actions["estimate"].setIcon(icon("auto-fix", "white"))
        layout = row(*self.views.values(), None, *tools, self.train, self.estimate, margin=5, spacing=1)
        for place in (2, 1):
            layout.insertSpacing(layout.count() - place, 6)
        self.setLayout(layout)


class Notice(QFrame):
    """A message that stays until it is closed or replaced."""

    def __init__(self) -> None:
        super().__init__()
        self.text = ""
        self._label = label(wrap=True)
        self._label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._label.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._label.setMinimumWidth(100)
        self._more = text_button("Show all", self._show_all, look="")
        close = close_button("Close  (Esc)")
        close.clicked.connect(self.dismiss)
        layout = row(self._label, self._more, close)
        layout.setContentsMargins(12, 6, 6, 6)
        self.setLayout(layout)
        self.hide()

    def present(self, text: str, is_problem: bool) -> None:
        lines = text.splitlines()
        self.text = text
        self._label.setText("\n".join(line[:400] for line in lines[:NOTICE_LINES]))
        self._more.setVisible(self._label.text() != text)
        self.setProperty("look", "problem" if is_problem else "notice")
        self.style().polish(self)
        self.show()

    def dismiss(self) -> None:
        self.text = ""
        self.hide()

    def _show_all(self) -> None:
        QMessageBox(self, text=self.text, textFormat=Qt.TextFormat.PlainText).exec()
