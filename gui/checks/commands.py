"""The commands that check labels, and the dock that they show."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt

from ..commands.command import Command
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
        """It shares the Training dock's place, and stays away until there is something to show."""
        window = self._window
        self.dock = window.add_dock("Label check", self.panel, Qt.DockWidgetArea.BottomDockWidgetArea)
        window.tabifyDockWidget(window.training.dock, self.dock)
        self.dock.hide()
        self.panel.close_button.clicked.connect(self.dock.hide)
        self.checker.changed.connect(window.commands.refresh)
        # Queued, to come after the window has restored its layout.
        window.session.opened.connect(self._hide_if_idle, Qt.ConnectionType.QueuedConnection)

    def _start(self) -> None:
        self.dock.show()
        self.dock.raise_()
        self.checker.start()

    def _can_fix(self) -> bool:
        """A key changes only the photo in view."""
        finding = self.panel.current
        return bool(finding and finding.path == self._window.session.path and self.checker.is_open(finding))

    def _fix(self) -> None:
        if finding := self.panel.current:
            self.checker.fix(finding)

    def _hide_if_idle(self) -> None:
        if not (self.checker.report or self.checker.busy):
            self.dock.hide()
