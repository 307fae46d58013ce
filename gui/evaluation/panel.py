"""The Evaluation dock."""

from time import monotonic

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy

from posecore.data.labels import counted
from posecore.evaluation import Evaluation, PeopleEvaluation
from posecore.training.timing import in_words

from ..display import Display
from ..panels.job_dock import JobPanel
from ..panels.widgets import configured, label, text_button
from .evaluator import Evaluator
from .gallery import Gallery
from .scores import Accuracy, Pcp, Precision

ABOUT_ONE = "Scores the model in use against this folder's labels."
ABOUT_EVERYONE = "Scores how well the model finds everyone. An unlabelled person counts as a false positive."
MEASURED_SECONDS = 1
"""The time left is shown once the pace has been measured for this long."""


class EvaluationPanel(JobPanel):
    def __init__(self, evaluator: Evaluator, display: Display) -> None:
        run = text_button("", lambda: evaluator.cancel() if evaluator.busy else evaluator.start())
        time_left = label(look="quiet")
        super().__init__(time_left, run)
        self.run, self.time_left, self._evaluator = run, time_left, evaluator
        self._first_report: tuple[str, int, float] | None = None
        """Of the stage under way: its name, the steps done, and when."""
        self._shown: Evaluation | PeopleEvaluation | None = None
        self.accuracy, self.pcp, self.gallery = Accuracy(), Pcp(), Gallery(display, evaluator.open)
        self.precision = Precision()
        for title, page, tip in (
            ("Accuracy", self.accuracy, "The share of joints that lie near their labels"),
            ("PCP", self.pcp, "Percentage of correct parts: limbs with both ends near their labels"),
            ("Worst photos", self.gallery, "The photos with a wrong joint, worst first"),
            ("Everyone", self.precision, "How well all the people in a photo are found"),
        ):
            self.add_page(title, page)
            self.tabs.setTabToolTip(self.tabs.count() - 1, tip)
        self._empty = configured(label(look="quiet", wrap=True), alignment=Qt.AlignmentFlag.AlignCenter)
        self.pages.addWidget(self._empty)
        self.pages.setMinimumHeight(8 * self.fontMetrics().height() + 30)
        self.pages.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.tabs.currentChanged.connect(self._follow_tab)
        evaluator.changed.connect(self._refresh)
        evaluator.worker.progressed.connect(self.show_progress)
        self._refresh()

    def show_progress(self, stage: str, done: int, total: int) -> None:
        super().show_progress(stage, done, total)
        if self._first_report is None or self._first_report[0] != stage:
            self._first_report = stage, done, monotonic()
        _, done_then, then = self._first_report
        steps, seconds = done - done_then, monotonic() - then
        is_known = steps > 0 and seconds >= MEASURED_SECONDS
        self.time_left.setText(f"About {in_words((total - done) * seconds / steps)} left" if is_known else "")

    def _follow_tab(self, index: int) -> None:
        self._evaluator.choose(self.pages.widget(index) is self.precision)
        self._refresh()

    def _refresh(self) -> None:
        evaluator, result = self._evaluator, self._evaluator.result
        self.run.setText("Cancel" if evaluator.busy else "Evaluate again" if result else "Evaluate")
        self._empty.setText(evaluator.problem or (ABOUT_EVERYONE if evaluator.of_everyone else ABOUT_ONE))
        self.pages.setCurrentIndex(self.tabs.currentIndex() if result else self.pages.indexOf(self._empty))
        summary = f"{counted(result.photos, 'photo')} · {evaluator.model_name}" if result else ""
        if isinstance(result, PeopleEvaluation):
            summary = f"{counted(result.people, 'person', 'people')} in {summary}"
        self.status.setText(summary)
        self.progress.setVisible(evaluator.busy)
        self.time_left.setVisible(evaluator.busy)
        if evaluator.busy:
            self.show_progress("Starting", 0, 0)
        self.notes.present(_notes(result) if result else [], result.failures.values() if result else ())
        is_new, self._shown = result is not self._shown, result
        if is_new and isinstance(result, PeopleEvaluation):
            self.precision.present(result)
        elif is_new and isinstance(result, Evaluation):
            self.accuracy.present(result)
            self.pcp.present_result(result)
            self.gallery.present(result)


def _notes(result: Evaluation | PeopleEvaluation) -> list[str]:
    """What undermines the figures comes first, since the line may be cut short."""
    return sorted(result.notes, key=lambda note: "learnt" not in note)
