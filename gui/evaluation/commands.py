"""The command that evaluates, and the dock that it shows."""

from typing import TYPE_CHECKING

from ..commands.command import Command
from ..panels.job_dock import add_job_dock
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
        self.dock = add_job_dock(self._window, "Evaluation", self.panel, lambda: self.evaluator.busy)

    def _start(self) -> None:
        self.panel.reveal()
        if not self.evaluator.busy:
            self.evaluator.start()
