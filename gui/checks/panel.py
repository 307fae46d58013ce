"""The Label check dock: a row for each finding."""

from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QSize, Qt
from PySide6.QtWidgets import QHeaderView, QSizePolicy, QTreeView, QWidget

from posecore.data.labels import counted

from ..panels.job_dock import JobPanel
from ..panels.photo_grid import Index
from ..panels.widgets import configured, plain_tip, text_button
from .checker import Checker

if TYPE_CHECKING:
    from posecore.checks import Finding, Report

SUSPICION, PHOTO, PROBLEM, FIX = range(4)
COLUMNS = ("Suspicion", "Photo", "Problem", "Fix")
SUSPICION_TIP = "Roughly the chance that the label is wrong"
IDLE = "Looks for swapped sides, stray joints, impossible limbs and duplicate photos."
Role = Qt.ItemDataRole


class Findings(QAbstractTableModel):
    def __init__(self, checker: Checker, view: QWidget) -> None:
        super().__init__(view)
        self.findings: list[Finding] = []
        self._checker, self._view = checker, view

    def present(self, findings: "list[Finding]") -> None:
        self.beginResetModel()
        self.findings = findings
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return 0 if parent and parent.isValid() else len(self.findings)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role == Role.ToolTipRole and section == SUSPICION:
            return SUSPICION_TIP
        return COLUMNS[section] if role == Role.DisplayRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        finding, place, palette = self.findings[index.row()], index.column(), self._view.palette()
        if role == Role.DisplayRole:
            return self._text(finding, place)
        if role == Role.SizeHintRole:
            return QSize(0, self._view.fontMetrics().height() + 6)
        if role == Role.ToolTipRole:
            asked = f"Judged by {finding.witness}" if finding.witness else "From the labels and photos alone"
            return plain_tip(f"{self._text(finding, PHOTO)}\n{self._text(finding, PROBLEM)}\n{asked}")
        if role == Role.ForegroundRole and not self._checker.is_open(finding):
            return palette.placeholderText()
        if place == FIX and role == Role.ForegroundRole:
            return palette.link()
        if place == FIX and role == Role.FontRole:
            font = self._view.font()
            font.setUnderline(self._checker.is_open(finding))
            return font
        return None

    def _text(self, finding: "Finding", place: int) -> str:
        if place == SUSPICION:
            return f"{finding.suspicion:.0%}"
        if place == PHOTO:
            return self._checker.name_of(finding.path)
        if place == PROBLEM:
            return finding.describe(self._checker.session.display.observer)
        return finding.remedy if self._checker.is_open(finding) else "Done"


class CheckPanel(JobPanel):
    def __init__(self, checker: Checker) -> None:
        run = text_button("", lambda: checker.cancel() if checker.busy else checker.start())
        super().__init__(run)
        self.run, self._checker = run, checker
        self.listing = configured(QTreeView(), rootIsDecorated=False, uniformRowHeights=True)
        configured(self.listing, accessibleName="Probable mistakes", focusPolicy=Qt.FocusPolicy.TabFocus)
        self.listing.setProperty("look", "flat")
        self.listing.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.rows = Findings(checker, self.listing)
        self.listing.setModel(self.rows)
        header, letter = self.listing.header(), self.fontMetrics().averageCharWidth()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(PROBLEM, QHeaderView.ResizeMode.Stretch)
        for place, letters in ((SUSPICION, 11), (PHOTO, 20), (FIX, 9)):
            header.resizeSection(place, letters * letter)
        self.add_page("Findings", self.listing)
        self.listing.clicked.connect(self._click)
        self.listing.selectionModel().currentRowChanged.connect(self._show)
        checker.changed.connect(self._refresh)
        checker.background.progressed.connect(self.show_progress)
        for signal in (checker.session.edited, checker.session.display.changed):
            signal.connect(self.listing.viewport().update)
        self._refresh()

    @property
    def current(self) -> "Finding | None":
        index = self.listing.currentIndex()
        return self.rows.findings[index.row()] if index.isValid() else None

    def step(self) -> None:
        """On to the next finding that is still open."""
        findings, start = self.rows.findings, self.listing.currentIndex().row() + 1
        row = next((row for row in range(start, len(findings)) if self._checker.is_open(findings[row])), None)
        if row is None:
            self._checker.session.said.emit("No further probable mistake is listed")
        else:
            self.listing.setCurrentIndex(self.rows.index(row, 0))

    def _show(self, index: QModelIndex) -> None:
        if index.isValid():
            self._checker.show(self.rows.findings[index.row()])

    def _click(self, index: QModelIndex) -> None:
        self._show(index)
        if index.column() == FIX:
            self._checker.fix(self.rows.findings[index.row()])

    def _refresh(self) -> None:
        checker, report = self._checker, self._checker.report
        self.progress.setVisible(checker.busy)
        self.run.setText("Cancel" if checker.busy else "Check again" if report else "Check")
        if checker.busy:
            self.show_progress("Starting", 0, 0)
        else:
            self.status.setText(checker.problem or (_headline(report) if report else IDLE))
        self.status.setToolTip(plain_tip(report.summary) if report else "")
        self.notes.present(report.notes if report else [], report.failures.values() if report else ())
        if not (report and report.findings is self.rows.findings):
            self.rows.present(report.findings if report else [])


def _headline(report: "Report") -> str:
    found = (
        f"{len(report.findings):,} to look at. J goes to the next"
        if report.findings
        else "nothing to look at"
    )
    return f"Checked {counted(report.photos, 'photo')}: {found}."
