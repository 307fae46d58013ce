"""What the docks below the canvas share: training, evaluation, label check and synthesis."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDockWidget, QProgressBar, QSizePolicy, QStackedWidget, QTabBar, QWidget

from .widgets import ElidedLabel, close_button, column, configured, label, plain_tip, row

if TYPE_CHECKING:
    from ..window import Window

HEIGHT, LEAST_PAGE_HEIGHT = 170, 90
FAILURES_SHOWN = 5
Policy = QSizePolicy.Policy


class Notes(ElidedLabel):
    """One line of notes, the most important first. Its tooltip has more of them."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(Policy.Ignored, Policy.Fixed)
        self.hide()

    def present(self, notes: Sequence[str], failures: Iterable[str] = ()) -> None:
        notes = [*notes, *islice(failures, FAILURES_SHOWN)]
        self.setText(" ".join(notes))
        self.setToolTip(plain_tip("\n".join(notes)))
        self.setVisible(bool(notes))


class JobPanel(QWidget):
    """Tabs, status, progress and `buttons` in a row, then notes, then the pages."""

    def __init__(self, *buttons: QWidget) -> None:
        super().__init__()
        self.tabs = configured(
            QTabBar(), drawBase=False, usesScrollButtons=False, focusPolicy=Qt.FocusPolicy.TabFocus
        )
        self.tabs.setAutoHide(True)
        self.status, self.notes = label(wrap=True), Notes()
        self.status.setSizePolicy(Policy.Ignored, Policy.Preferred)
        self.progress = configured(QProgressBar(), textVisible=False, fixedWidth=70, visible=False)
        self.pages = configured(QStackedWidget(), minimumHeight=LEAST_PAGE_HEIGHT)
        self.close_button = close_button()
        self.close_button.clicked.connect(lambda: self.dock.hide())
        self.tabs.currentChanged.connect(self.pages.setCurrentIndex)
        top = row(self.tabs, self.status, self.progress, *buttons, self.close_button, spacing=8)
        top.setStretchFactor(self.status, 1)
        layout = column(top, self.notes, self.pages, spacing=4)
        layout.setStretchFactor(self.pages, 1)
        layout.setContentsMargins(8, 0, 8, 4)
        self.setLayout(layout)

    @property
    def dock(self) -> QDockWidget:
        return cast(QDockWidget, self.parentWidget())

    def sizeHint(self) -> QSize:
        return QSize(400, HEIGHT)

    def add_page(self, title: str, page: QWidget) -> None:
        self.pages.addWidget(page)
        self.tabs.addTab(title)

    def reveal(self) -> None:
        """Show its dock, in front of those that share the place."""
        dock, was_out_of_view = self.dock, self.visibleRegion().isEmpty()
        dock.show()
        dock.raise_()
        if was_out_of_view:  # Or it would keep the height of the dock that was there before.
            window = cast("Window", self.window())
            window.resizeDocks([dock], [dock.sizeHint().height()], Qt.Orientation.Vertical)

    def show_progress(self, stage: str, done: int, total: int) -> None:
        self.status.setText(f"{stage}: {done:,} of {total:,}" if total > 1 else f"{stage}…")
        self.progress.setRange(0, total)
        self.progress.setValue(done)


def add_job_dock(
    window: "Window", title: str, panel: JobPanel, is_needed: Callable[[], object]
) -> QDockWidget:
    """A dock that stays hidden until its panel is revealed, or a folder opens while it `is_needed`."""
    first = window.findChild(JobPanel)
    dock = window.add_dock(title, panel, Qt.DockWidgetArea.BottomDockWidgetArea)
    if first:
        window.tabifyDockWidget(first.dock, dock)
    dock.hide()
    # Queued, to come after the window has restored its layout.
    window.session.opened.connect(
        lambda: dock.setVisible(bool(window.session.document and is_needed())),
        Qt.ConnectionType.QueuedConnection,
    )
    return dock
