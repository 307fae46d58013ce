"""Learn as I label: when to retrain, and when the better model may take over."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QSettings

from posecore.data.labels import Status, counted
from posecore.running.tasks import Task

from ..document.document import Document
from ..jobs.background import Background
from ..jobs.engine import Engine
from ..session import Session
from .models import Models, remember_choice
from .request import own_labels
from .trainer import Trainer

TITLE = "Learn as I label"
PHOTOS_BETWEEN = 5
SETTING = "learn_as_i_label"


class Learner(QObject):
    def __init__(self, session: Session, engine: Engine, models: Models, trainer: Trainer) -> None:
        super().__init__(session)
        self.background = Background(self)
        self._session, self._models, self._trainer = session, models, trainer
        self._labelled_then = 0
        self._rival: Path | None = None
        """The model that was in use when the last retraining began."""
        self._winner: Path | None = None
        """It waits for the next photo, so that no suggestion changes under the user's hand."""
        self._photo: Path | None = None
        session.opened.connect(self._follow_folder)
        session.edited.connect(self._start_if_due)
        session.moved.connect(self._follow_photo)
        engine.model_changed.connect(self._follow_model)
        trainer.started.connect(self.background.abandon)

    @property
    def is_on(self) -> bool:
        return bool(QSettings().value(SETTING, False, bool))

    def toggle(self) -> None:
        QSettings().setValue(SETTING, not self.is_on)
        self.background.abandon()
        self._labelled_then = 0
        self._start_if_due()
        if self.is_on and not self.background.busy:
            self._session.said.emit(
                f"{TITLE}: a model is trained after every {PHOTOS_BETWEEN} labelled photos"
            )

    @property
    def _labelled(self) -> int:
        document = self._session.document
        return document.counts[Status.DONE] + document.counts[Status.PARTLY_LABELLED] if document else 0

    def _start_if_due(self) -> None:
        document, shelf = self._session.document, self._models.shelf
        self._labelled_then = min(self._labelled_then, self._labelled)
        is_due = self._labelled >= self._labelled_then + PHOTOS_BETWEEN and self.is_on
        if document and shelf and is_due and not (self.background.busy or self._trainer.is_training):
            self._labelled_then, self._rival = self._labelled, self._models.in_use
            prepare = partial(_task, document, self._winner or self._rival, shelf.learnt)
            self.background.start(prepare, partial(self._end, shelf.learnt), self._say)
            self._session.said.emit(f"{TITLE}: training on {counted(self._labelled, 'photo')}…")

    def _end(self, out: Path, verdict: tuple[str, bool]) -> None:
        summary, has_won = verdict
        if has_won:
            self._winner = out
            remember_choice(self._session.folder, out)
            self._models.refresh()
        self._say(f"{summary} It takes over at the next photo." if has_won else summary)
        self._start_if_due()

    def _say(self, text: str) -> None:
        self._session.said.emit(remark := f"{TITLE}: {text}")
        self._trainer.say(remark)

    def _follow_photo(self) -> None:
        if self._winner and self._session.path != self._photo:
            self._rival, self._winner = self._winner, None
            self._models.choose(self._rival)
        self._photo = self._session.path

    def _follow_model(self) -> None:
        """A verdict holds only against the model that it was reached on."""
        if self._models.in_use != self._rival:
            self._winner = None
            self.background.abandon()

    def _follow_folder(self) -> None:
        self.background.abandon()
        self._winner, self._labelled_then = None, self._labelled


def _task(document: Document, rival: Path | None, out: Path) -> Task:
    from posecore.checks.learning import learn_to_file

    return partial(learn_to_file, own_labels(document), rival, out)
