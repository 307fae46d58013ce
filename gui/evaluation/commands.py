"""The command that evaluates, and the dock that it shows."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt

from ..commands.command import Command
from .evaluator import Evaluator
from .panel import EvaluationPanel

if TYPE_CHECKING:
    from ..window import Window


class Evaluating:
    def __init__(self, window: "Window") -> None:
        self._window = window
        self.evaluator = Evaluator(window.session, window.assistant)
        self.panel = EvaluationPanel(self.evaluator, window.session.display)

    def command(self) -> Command:
        session = self._window.session
        return Command(
            "evaluate", "Evaluate on the labels", self._start, ("Ctrl+R",), enabled=lambda: session.document
        )

    def add_dock(self) -> None:
        """It shares the Training dock's place, and stays away until there is something to show."""
        window = self._window
        self.dock = window.add_dock("Evaluation", self.panel, Qt.DockWidgetArea.BottomDockWidgetArea)
        window.tabifyDockWidget(window.training.dock, self.dock)
        self.dock.hide()
        self.panel.close_button.clicked.connect(self.dock.hide)
        # Queued, to come after the window has restored its layout.
        window.session.opened.connect(self._hide_if_empty, Qt.ConnectionType.QueuedConnection)

    def _start(self) -> None:
        self.dock.show()
        self.dock.raise_()
        if not self.evaluator.is_running:
            self.evaluator.start()

    def _hide_if_empty(self) -> None:
        if not (self.evaluator.result or self.evaluator.is_running):
            self.dock.hide()
