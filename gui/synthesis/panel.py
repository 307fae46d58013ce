"""The Synthesis dock's tabs."""

from PySide6.QtCore import QSize
from PySide6.QtGui import QHideEvent, QShowEvent

from ..panels.job_dock import JobPanel
from ..session import Session
from .person_page import PersonPage
from .samples_page import SamplesPage
from .set_page import SetPage
from .studio import Studio
from .writer import Writer

SHARE_OF_WINDOW = 0.48


class SynthesisPanel(JobPanel):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.studio, self.writer = Studio(session), Writer(session)
        self.person = PersonPage(self.studio)
        self.samples = SamplesPage(self.studio, session)
        self.set = SetPage(self.studio, self.writer, session)
        self.add_page("Pose and cut-out", self.person)
        self.add_page("Samples", self.samples)
        self.add_page("Write a set", self.set)
        self.pages.setMinimumHeight(self.pages.minimumSizeHint().height())
        self.tabs.currentChanged.connect(self._follow_tab)
        self.studio.changed.connect(self._refresh)

    @property
    def busy(self) -> bool:
        return self.studio.busy or self.writer.busy

    def sizeHint(self) -> QSize:
        return QSize(super().sizeHint().width(), round(SHARE_OF_WINDOW * self.window().height()))

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_tab()

    def hideEvent(self, event: QHideEvent) -> None:
        self.studio.show(False, False)

    def _follow_tab(self) -> None:
        page = self.pages.currentWidget()
        self.studio.show(page is not self.set, page is self.samples)

    def _refresh(self) -> None:
        self.status.setText("" if self.pages.currentWidget() is self.set else self.studio.message)
