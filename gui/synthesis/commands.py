"""The command that opens the Synthesis dock."""

from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt

from posecore.synth import require_extra

from ..commands.command import Command
from ..jobs.worker import Worker
from ..panels.job_dock import JobPanel, add_job_dock

if TYPE_CHECKING:
    from ..window import Window
    from .panel import SynthesisPanel


class Synthesizing:
    """The panel is made when it is first shown, since its libraries would slow the start."""

    def __init__(self, window: "Window") -> None:
        self._window = window
        self.panel: SynthesisPanel | None = None
        self._loader = Worker(window)
        self._placeholder = JobPanel()
        self._placeholder.status.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)

    @property
    def busy(self) -> bool:
        return self._loader.busy or bool(self.panel and self.panel.busy)

    def command(self) -> Command:
        session = self._window.session
        return Command(
            "synthesize", "Synthesize photos", self._open, ("Ctrl+G",), enabled=lambda: session.document
        )

    def add_dock(self) -> None:
        self.dock = add_job_dock(
            self._window, "Synthesis", self._placeholder, lambda: self.panel and self.panel.writer.busy
        )
        self.dock.toggleViewAction().triggered.connect(lambda is_on: self._open() if is_on else None)

    def _open(self) -> None:
        (self.panel or self._placeholder).reveal()
        if self.panel is None and not self._loader.busy:
            self._placeholder.status.setText("Loading…")
            self._loader.run(_import_libraries, self._fill, self._placeholder.status.setText)

    def _fill(self, _: None) -> None:
        from .panel import SynthesisPanel

        self.panel = SynthesisPanel(self._window.session)
        self.dock.setWidget(self.panel)
        self._window.resizeDocks([self.dock], [self.dock.sizeHint().height()], Qt.Orientation.Vertical)


def _import_libraries() -> None:
    require_extra()
    for name in (".study", "posecore.synth.run"):
        import_module(name, __package__)
