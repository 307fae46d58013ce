"""The Synthesis dock's tabs."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QTabBar, QWidget

from ..panels.widgets import close_button, column, configured, label, row
from ..session import Session
from .person_page import PersonPage
from .samples_page import SamplesPage
from .set_page import SetPage
from .studio import Studio
from .writer import Writer


class SynthesisPanel(QWidget):
    def __init__(self, session: Session, close: Callable[[], None]) -> None:
        super().__init__()
        self.studio, self.writer = Studio(session), Writer(session)
        self.person = PersonPage(self.studio)
        self.samples = SamplesPage(self.studio, session)
        self.set = SetPage(self.studio, self.writer, session)
        self.tabs = configured(
            QTabBar(), drawBase=False, usesScrollButtons=False, focusPolicy=Qt.FocusPolicy.TabFocus
        )
        self._pages = QStackedWidget()
        for title, page in (
            ("Pose and cut-out", self.person),
            ("Samples", self.samples),
            ("Write a set", self.set),
        ):
            self.tabs.addTab(title)
            self._pages.addWidget(page)
        self.message = label(look="quiet", wrap=True)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        hide = close_button()
        hide.clicked.connect(close)

        top = row(self.tabs, self.message, hide, spacing=8)
        top.setStretch(1, 1)
        layout = column(top, self._pages)
        layout.setStretch(1, 1)
        layout.setContentsMargins(8, 0, 8, 4)
        self.setLayout(layout)
        self.tabs.currentChanged.connect(self._turn_page)
        self.studio.changed.connect(self._refresh)

    @property
    def busy(self) -> bool:
        return self.studio.busy or self.writer.busy

    def showEvent(self, event: QShowEvent) -> None:
        self._turn_page()

    def hideEvent(self, event: QHideEvent) -> None:
        self.studio.show(False, False)

    def _turn_page(self) -> None:
        self._pages.setCurrentIndex(self.tabs.currentIndex())
        page = self._pages.currentWidget()
        self.studio.show(page is not self.set, page is self.samples)

    def _refresh(self) -> None:
        self.message.setText("" if self._pages.currentWidget() is self.set else self.studio.message)
