"""The commands that check labels, and the dock that they show."""

from typing import TYPE_CHECKING

from ..commands.command import Command
from ..panels.job_dock import add_job_dock
from .checker import Checker
from .panel import CheckPanel

if TYPE_CHECKING:
    from ..window import Window


class Checking:
    def __init__(self, window: "Window") -> None:
        self._window = window
        self.checker = Checker(window.session, window.assistant)
        self.panel = CheckPanel(self.checker)

    def commands(self) -> list[Command]:
        session, checker, panel = self._window.session, self.checker, self.panel
        return [
            Command("check", "Check my labels", self._start, ("Ctrl+K",), enabled=lambda: session.document),
            Command(
                "next_finding", "Next probable mistake", panel.step, ("J",), enabled=lambda: checker.report
            ),
            Command("fix_finding", "Fix this mistake", self._fix, ("Shift+J",), enabled=self._can_fix),
        ]

    def add_dock(self) -> None:
        self.dock = add_job_dock(self._window, "Label check", self.panel, lambda: self.checker.busy)
        self.checker.changed.connect(self._window.commands.refresh)

    def _start(self) -> None:
        self.panel.reveal()
        self.checker.start()

    def _can_fix(self) -> bool:
        """A key changes only the photo in view."""
        finding = self.panel.current
        return bool(finding and finding.path == self._window.session.path and self.checker.is_open(finding))

    def _fix(self) -> None:
        if finding := self.panel.current:
            self.checker.fix(finding)
