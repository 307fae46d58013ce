"""The Evaluation dock."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStackedWidget, QTabBar, QToolButton, QWidget

from posecore.data.labels import counted
from posecore.evaluation import Evaluation, PeopleEvaluation

from ..display import Display
from ..panels.widgets import close_button, column, configured, label, plain_tip, row
from .evaluator import Evaluator
from .gallery import Gallery
from .scores import Accuracy, Pcp, Precision


class EvaluationPanel(QWidget):
    def __init__(self, evaluator: Evaluator, display: Display) -> None:
        super().__init__()
        self._evaluator = evaluator
        self._shown: Evaluation | PeopleEvaluation | None = None
        self.accuracy, self.pcp, self.gallery = Accuracy(), Pcp(), Gallery(display, evaluator.open)
        self.precision = Precision()
        self.tabs = configured(
            QTabBar(), drawBase=False, usesScrollButtons=False, focusPolicy=Qt.FocusPolicy.TabFocus
        )
        self._pages = QStackedWidget()
        self._pages.setMinimumHeight(8 * self.fontMetrics().height() + 30)
        self._pages.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        pages = (self.accuracy, self.pcp, self.gallery, self.precision)
        for title, page in zip(("Accuracy", "PCP", "Worst photos", "Everyone"), pages, strict=True):
            self.tabs.addTab(title)
            self._pages.addWidget(page)
        self._empty = configured(label(look="quiet", wrap=True), alignment=Qt.AlignmentFlag.AlignCenter)
        self._pages.addWidget(self._empty)
        self.tabs.currentChanged.connect(self._follow_tab)
        self.summary, self.notes = label(look="quiet"), label()
        for text in (self.summary, self.notes):
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._progress = configured(QProgressBar(), textVisible=False, fixedWidth=140)
        self.run = configured(QToolButton(), focusPolicy=Qt.FocusPolicy.TabFocus)
        self.run.setProperty("look", "framed")
        self.run.clicked.connect(lambda: evaluator.cancel() if evaluator.is_running else evaluator.start())
        self.close_button = close_button()

        top = row(self.tabs, self.summary, self._progress, self.run, self.close_button, spacing=8)
        top.setStretch(1, 1)
        layout = column(top, self.notes, self._pages, spacing=4)
        layout.setContentsMargins(8, 0, 8, 4)
        self.setLayout(layout)
        evaluator.changed.connect(self._refresh)
        evaluator.worker.progressed.connect(self._show_progress)
        self._refresh()

    def _follow_tab(self, index: int) -> None:
        self._evaluator.choose(self._pages.widget(index) is self.precision)
        self._refresh()

    def _show_progress(self, _: str, done: int, total: int) -> None:
        self._progress.setRange(0, total)
        self._progress.setValue(done)

    def _refresh(self) -> None:
        evaluator, result = self._evaluator, self._evaluator.result
        self._progress.setVisible(evaluator.is_running)
        self.run.setText("Cancel" if evaluator.is_running else "Evaluate again" if result else "Evaluate")
        idle = "Scores the model in use against this folder's labels."
        if evaluator.of_everyone:
            idle = (
                "Scores how well the model finds everyone. A person without a label counts as a false find."
            )
        self._empty.setText(
            evaluator.problem or ("Estimating each labelled photo…" if evaluator.is_running else idle)
        )
        self._pages.setCurrentIndex(self.tabs.currentIndex() if result else self._pages.indexOf(self._empty))
        summary = f"{counted(result.photos, 'photo')} · {evaluator.model_name}" if result else ""
        if isinstance(result, PeopleEvaluation):
            summary = f"{counted(result.people, 'person', 'people')} in {summary}"
        self.summary.setText(summary)
        # What undermines the figures comes first, since the line may be cut short.
        notes = sorted(result.notes, key=lambda note: "learnt" not in note) if result else []
        self.notes.setText(" ".join(notes))
        self.notes.setToolTip(
            plain_tip("\n".join([*notes, *list(result.failures.values())[:5]])) if result else ""
        )
        self.notes.setVisible(bool(notes))
        is_new, self._shown = result is not self._shown, result
        if is_new and isinstance(result, PeopleEvaluation):
            self.precision.present(result)
        elif is_new and isinstance(result, Evaluation):
            self.accuracy.present(result)
            self.pcp.present_result(result)
            self.gallery.present(result)
