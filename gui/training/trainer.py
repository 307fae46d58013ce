"""The training under way: its process, its progress, and what becomes of its model."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import cast

from PySide6.QtCore import QObject, QSettings, Signal

from posecore.running.messages import Compiling, Failed, Finished, Growth, Progressed
from posecore.training.background import train_and_describe
from posecore.training.timing import Countdown

from ..assistant import Assistant
from ..display import View
from ..jobs.background import COMPILING, Background
from ..session import Session
from .live import LiveMaps
from .models import Models, remember_choice
from .request import Plan, Planner


def usual_pace() -> float:
    """How this computer's last training compared with its forecast."""
    return cast(float, QSettings().value("training_pace", 1.0, float))


class Trainer(QObject):
    started = Signal()
    changed = Signal()
    grown = Signal(Growth)

    def __init__(
        self, session: Session, assistant: Assistant, models: Models, is_blocked: Callable[[], bool]
    ) -> None:
        """is_blocked: whether a job is changing the labels, so that no view may read them."""
        super().__init__(session)
        self.background = Background(self, is_blocked)
        self.countdown: Countdown | None = None
        self.status = ""
        self.is_stopping = False
        self._session, self._engine, self._models = session, assistant.engine, models
        self._live = LiveMaps(session, assistant, models, is_blocked)
        self._view_before: View | None = None

    @property
    def is_training(self) -> bool:
        return self.background.process is not None

    def planner(self) -> Planner:
        assert self._session.document and self._models.shelf
        return Planner(self._session.document, self._models.shelf)

    def resume(self) -> None:
        self.background.run(self.planner().resume, self.start, self._session.report)

    def start(self, plan: Plan) -> None:
        if self.is_training:
            return
        out = plan.shelf.new_path()
        self.background.launch(partial(train_and_describe, plan.job, out), partial(self._receive, plan, out))
        self.countdown = Countdown(plan.forecast, usual_pace())
        self._engine.warm_up()
        if not self._session.display.view.has_maps:
            self._view_before = self._session.display.view
            self._session.display.set("view", View.SIDE_BY_SIDE)
        self.started.emit()
        self.say("Starting")

    def stop_and_keep(self) -> None:
        if process := self.background.process:
            self.is_stopping = True
            process.stop_and_keep()
            self.say("Stopping after the trees under way")

    def cancel(self) -> None:
        if self.is_training:
            self.background.abandon()
            self._end("Cancelled.")

    def say(self, status: str) -> None:
        self.status = status
        self.changed.emit()

    def _receive(self, plan: Plan, out: Path, message: object) -> None:
        assert self.countdown
        match message:
            case Progressed(stage, done, total):
                self.countdown.report(stage, done, total)
                if not self.is_stopping:
                    self.say(f"{stage}: {done / total:.0%}" if total > 1 else stage)
            case Compiling():
                self.countdown.skip()
                self.say(COMPILING)
            case Growth():
                self._live.show(message.model)
                self.grown.emit(message)
            case Finished(validation):
                if plan.job.scheduler is None:
                    QSettings().setValue("training_pace", self.countdown.pace)
                self._adopt(plan.folder, out, validation)
            case Failed():
                self._fail(plan.folder, message)

    def _fail(self, folder: Path, failure: Failed) -> None:
        self._end("Training failed.")
        text = f"Training failed: {failure.message}"
        if failure.lacked_memory:
            text += ' Lower "Views per round", under Advanced, to use less.'
        text += "\nYour labels and models are unchanged."
        if self._models.can_resume and folder == self._session.folder:
            text += " Resume continues from the finished layers."
        self._session.report(text)

    def _adopt(self, folder: Path, model: Path, validation: str) -> None:
        if self._session.document and folder == self._session.folder:
            self._end(f"Trained {model.stem} and switched to it. {validation}".strip())
            self._models.choose(model)
        else:
            self._end("")
            remember_choice(folder, model)
            self._session.noticed.emit(f"Trained {model}. {validation}", False)

    def _end(self, status: str) -> None:
        self.countdown = None
        self.is_stopping = False
        self._live.show(None)
        display, view, self._view_before = self._session.display, self._view_before, None
        if view and display.view is View.SIDE_BY_SIDE:
            display.set("view", view)
        self._models.refresh()
        self.say(status)
