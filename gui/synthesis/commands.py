"""The command that opens the Synthesis dock."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from ..commands.command import Command
from ..panels.widgets import column, configured, label, row, text_button

if TYPE_CHECKING:
    from ..window import Window
    from .panel import SynthesisPanel

SHARE_OF_WINDOW = 0.52


class Synthesizing:
    """The panel is made when it is first shown, since its libraries would slow the start."""

    def __init__(self, window: "Window") -> None:
        self._window = window
        self.panel: SynthesisPanel | None = None

    @property
    def busy(self) -> bool:
        return bool(self.panel and self.panel.busy)

    def command(self) -> Command:
        session = self._window.session
        return Command(
            "synthesize", "Synthesize photos", self._open, ("Ctrl+G",), enabled=lambda: session.document
        )

    def add_dock(self) -> None:
        window = self._window
        self.dock = window.add_dock("Synthesis", QWidget(), Qt.DockWidgetArea.BottomDockWidgetArea)
        window.tabifyDockWidget(window.training.dock, self.dock)
        self.dock.hide()
        self.dock.toggleViewAction().triggered.connect(lambda is_on: self._open() if is_on else None)
        # Queued, to come after the window has restored its layout.
        window.session.opened.connect(self._hide_if_idle, Qt.ConnectionType.QueuedConnection)

    def _open(self) -> None:
        self.dock.show()
        self.dock.raise_()
        if self.panel is None:
            self._fill()

    def _fill(self) -> None:
        from posecore.synth import missing_extra

        if message := missing_extra():
            notice = QWidget()
            text = configured(
                label(message), textInteractionFlags=Qt.TextInteractionFlag.TextSelectableByMouse
            )
            notice.setLayout(column(row(text, None, text_button("Close", self.dock.hide)), None, margin=8))
            self.dock.setWidget(notice)
            return
        from .panel import SynthesisPanel

        self.panel = SynthesisPanel(self._window.session, self.dock.hide)
        self.dock.setWidget(self.panel)
        height = round(SHARE_OF_WINDOW * self._window.height())
        self._window.resizeDocks([self.dock], [height], Qt.Orientation.Vertical)

    def _hide_if_idle(self) -> None:
        if not (self.panel and self.panel.writer.busy):
            self.dock.hide()
