"""Scores the model in use on the open folder's labels, while labelling goes on."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from posecore.data.pose import Pose
from posecore.evaluation import Evaluation, PeopleEvaluation, evaluate, evaluate_people
from posecore.evaluation.mistakes import Mistake
from posecore.running.progress import Progress

from ..assistant import Assistant
from ..document.document import Document
from ..jobs.worker import Worker
from ..session import Session

if TYPE_CHECKING:
    from posecore.models.model import Model


class Evaluator(QObject):
    changed = Signal()

    def __init__(self, session: Session, assistant: Assistant) -> None:
        super().__init__(session)
        self._session, self._assistant = session, assistant
        self.of_everyone = False
        """Everyone in each photo is scored, not only its first person."""
        self._results: dict[bool, tuple[Evaluation | PeopleEvaluation | None, str]] = {}
        self.problem = ""
        self.busy = False
        """Also while it waits for the model to load."""
        self.worker = Worker(self)
        session.opened.connect(self._forget)
        assistant.engine.model_changed.connect(self._run)
        assistant.engine.failed.connect(self._give_up_waiting)

    @property
    def result(self) -> Evaluation | PeopleEvaluation | None:
        return self._results.get(self.of_everyone, (None, ""))[0]

    @property
    def model_name(self) -> str:
        """Of the model that `result` is of."""
        return self._results.get(self.of_everyone, (None, ""))[1]

    def choose(self, of_everyone: bool) -> None:
        """Each kind keeps its result. A run of the other kind stops."""
        if of_everyone != self.of_everyone:
            self.of_everyone, self.problem = of_everyone, ""
            self.cancel()

    def start(self) -> None:
        self.busy, self.problem = True, ""
        self.changed.emit()
        self._assistant.engine.warm_up()
        self._run()

    def cancel(self) -> None:
        self.worker.abandon()
        self.busy = False
        self.changed.emit()

    def open(self, mistake: Mistake) -> None:
        """Go to the photo, and draw the pose that was scored beside its label."""
        document = self._session.document
        name = document and document.store.name_of(mistake.path)
        if document and name and isinstance(self.result, Evaluation):
            self._session.go_to(name)
            self._session.display.reveal_skeleton()
            self._assistant.compare_with(Pose(mistake.prediction), self.result.skeleton)
            if mistake.joint is None:
                self._session.said.emit("The model found no person here")

    def _forget(self) -> None:
        self._results, self.problem = {}, ""
        self.cancel()

    def _give_up_waiting(self) -> None:
        if self.busy and not (self.worker.busy or self._assistant.engine.is_loading):
            self.cancel()

    def _run(self) -> None:
        engine, document = self._assistant.engine, self._session.document
        is_due = self.busy and not (self.worker.busy or engine.is_loading)
        if is_due and engine.model and document:
            end = partial(self._end, engine.title)
            job = partial(_evaluate, document, engine.model, self.of_everyone)
            self.worker.run_with_progress(job, end, partial(end, None))

    def _end(self, name: str, result: Evaluation | PeopleEvaluation | None, problem: str = "") -> None:
        self._results[self.of_everyone], self.problem = (result, name), problem
        self.cancel()


def _evaluate(
    document: Document, model: "Model", of_everyone: bool, progress: Progress
) -> Evaluation | PeopleEvaluation:
    score = evaluate_people if of_everyone else evaluate
    return score(document.labels(suggestions=False), model, progress=progress)
