"""One task at a time in a process of its own, at low priority, which can be ended at once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from posecore.training.messages import Compiling, Failed, Finished, Progressed
from posecore.training.process import BackgroundProcess
from posecore.training.tasks import Task

from .worker import Worker


@dataclass(frozen=True, eq=False)
class _Run:
    done: Callable[[Any], object]
    failed: Callable[[str], object]


class Background(QObject):
    progressed = Signal(str, int, int)
    _told = Signal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.process: BackgroundProcess | None = None
        self._run: _Run | None = None
        self._worker = Worker(self)
        self._told.connect(self._hear, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._run is not None

    def run(
        self, prepare: Callable[[], Task], done: Callable[[Any], object], failed: Callable[[str], object]
    ) -> None:
        """`prepare` makes the task on a thread. A task under way is cancelled."""
        self.cancel()
        self._run = run = _Run(done, failed)
        self._worker.run(prepare, partial(self._launch, run), lambda cause: self._hear(run, Failed(cause)))

    def cancel(self) -> None:
        if self.process:
            self.process.cancel()
        self._run = self.process = None

    def stop(self) -> None:
        self.cancel()
        self._worker.stop()

    def _launch(self, run: _Run, task: Task) -> None:
        if run is self._run:
            self.process = BackgroundProcess(task, partial(self._told.emit, run))

    def _hear(self, run: _Run, message: object) -> None:
        if run is not self._run:
            return
        match message:
            case Progressed(stage, steps, total):
                self.progressed.emit(stage, steps, total)
            case Compiling():
                self.progressed.emit("Compiling for this processor", 0, 0)
            case Finished(result):
                self._run = self.process = None
                run.done(result)
            case Failed(cause):
                self._run = self.process = None
                run.failed(cause)
