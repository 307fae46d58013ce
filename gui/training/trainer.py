"""The training under way: its process, its progress, and what becomes of its model."""

from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import cast

from PySide6.QtCore import QObject, QSettings, Qt, QTimer, Signal

from posecore.training.messages import Compiling, Failed, Finished, Growth, Progressed
from posecore.training.process import BackgroundProcess
from posecore.training.tasks import train_and_describe
from posecore.training.timing import Countdown

from ..assistant import Assistant
from ..display import View
from ..jobs.worker import Worker
from ..session import Session
from .live import LiveMaps
from .models import Models, remember_choice
from .request import Plan, Planner

RETRY_MS = 100


def usual_pace() -> float:
    """How this computer's last training compared with its forecast."""
    return cast(float, QSettings().value("training_pace", 1.0, float))


class Trainer(QObject):
    started = Signal()
    changed = Signal()
    grown = Signal(Growth)
    _told = Signal(object, object)

    def __init__(
        self, session: Session, assistant: Assistant, models: Models, is_blocked: Callable[[], bool]
    ) -> None:
        """is_blocked: whether a job is changing the labels, so that no view may read them."""
        super().__init__(session)
        self.process: BackgroundProcess | None = None
        self.countdown: Countdown | None = None
        self.status = ""
        self.is_stopping = False
        self._session, self._engine, self._models = session, assistant.engine, models
        self._live = LiveMaps(session, assistant, models, is_blocked)
        self._is_blocked = is_blocked
        self._unheard: deque[tuple[Plan, object]] = deque()
        self._retry = QTimer(self, singleShot=True, interval=RETRY_MS)
        self._retry.timeout.connect(self._catch_up)
        self._plan: Plan | None = None
        self._out = Path()
        self._view_before: View | None = None
        self._worker = Worker(self)
        self._told.connect(self._queue, Qt.ConnectionType.QueuedConnection)

    @property
    def is_training(self) -> bool:
        return self.process is not None

    def planner(self) -> Planner:
        assert self._session.document and self._models.shelf
        return Planner(self._session.document, self._models.shelf)

    def prepare(
        self, plan: Callable[[], Plan], done: Callable[[Plan], object], failed: Callable[[str], object]
    ) -> None:
        self._worker.run(plan, done, failed)

    def resume(self) -> None:
        self.prepare(self.planner().resume, self.start, self._session.report)

    def start(self, plan: Plan) -> None:
        if self.is_training:
            return
        self._plan, self._out, self.is_stopping = plan, plan.shelf.new_path(), False
        task = partial(train_and_describe, plan.job, self._out)
        self.process = BackgroundProcess(task, partial(self._told.emit, plan))
        self.countdown = Countdown(plan.forecast, usual_pace())
        self._engine.warm_up()
        if not self._session.display.view.has_maps:
            self._view_before = self._session.display.view
            self._session.display.set("view", View.SIDE_BY_SIDE)
        self.started.emit()
        self.say("Starting")

    def stop_and_keep(self) -> None:
        if self.process:
            self.is_stopping = True
            self.process.stop_and_keep()
            self.say("Stopping after these eight trees")

    def cancel(self) -> None:
        if self.process:
            self.process.cancel()
            self._end("Cancelled.")

    def stop(self) -> None:
        """The window is closing."""
        self.cancel()
        self._live.stop()
        self._worker.stop()

    def say(self, status: str) -> None:
        self.status = status
        self.changed.emit()

    def _queue(self, plan: Plan, message: object) -> None:
        self._unheard.append((plan, message))
        self._catch_up()

    def _catch_up(self) -> None:
        while self._unheard and not self._is_blocked():
            self._hear(*self._unheard.popleft())
        if self._unheard:
            self._retry.start()

    def _hear(self, plan: Plan, message: object) -> None:
        if plan is not self._plan or self.countdown is None:
            return  # From a training that was cancelled.
        match message:
            case Progressed(stage, done, total):
                self.countdown.report(stage, done, total)
                if not self.is_stopping:
                    self.say(f"{stage}: {done:,} of {total:,}" if total > 1 else stage)
            case Compiling():
                self.countdown.skip()
                self.say("First training: compiling for this processor")
            case Growth():
                self._live.show(message.model)
                self.grown.emit(message)
            case Finished(validation):
                if plan.job.scheduler is None:
                    QSettings().setValue("training_pace", self.countdown.pace)
                self._adopt(plan.folder, validation)
            case Failed(cause, lacked_memory):
                cause += " Fewer views a round need less." * lacked_memory
                self._end("Training failed.")
                saved = " Resume goes on from its finished layers." if self._is_resumable(plan) else ""
                self._session.report(
                    f"Training failed: {cause}\nYour labels and models are as they were.{saved}"
                )

    def _is_resumable(self, plan: Plan) -> bool:
        return self._models.can_resume and plan.folder == self._session.folder

    def _adopt(self, folder: Path, validation: str) -> None:
        if self._session.document and folder == self._session.folder:
            self._end(f"Trained {self._out.stem}, now in use. {validation}".strip())
            self._models.choose(self._out)
        else:
            self._end("")
            remember_choice(folder, self._out)
            self._session.noticed.emit(f"Trained {self._out}. {validation}", False)

    def _end(self, status: str) -> None:
        self.process = self.countdown = self._plan = None
        self.is_stopping = False
        self._live.show(None)
        display, view, self._view_before = self._session.display, self._view_before, None
        if view and display.view is View.SIDE_BY_SIDE:
            display.set("view", view)
        self._models.refresh()
        self.say(status)
