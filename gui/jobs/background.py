"""One task at a time in a process of its own, which can be ended at once."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QTimer

from posecore.running.messages import Compiling, Failed, Finished, Progressed
from posecore.running.process import BackgroundProcess
from posecore.running.tasks import Task

from .worker import OnFailure, Worker

POLL_MS = 20
COMPILING = "Compiling (first time only)"


class Background(Worker):
    """Its thread prepares a task, and a process runs it. `abandon` ends both."""

    def __init__(
        self, parent: QObject, is_blocked: Callable[[], bool] = lambda: False, low_priority: bool = True
    ) -> None:
        """The process's messages wait while `is_blocked`."""
        super().__init__(parent)
        self.process: BackgroundProcess | None = None
        self._is_blocked, self._low_priority = is_blocked, low_priority
        self._messages: deque[object] = deque()
        self._receive: Callable[[object], None]
        self._poll = QTimer(self, interval=POLL_MS)
        self._poll.timeout.connect(self._pass_on_messages)

    @property
    def busy(self) -> bool:
        return super().busy or self.process is not None

    def start(self, prepare: Callable[[], Task], done: Callable[[Any], object], failed: OnFailure) -> None:
        """Make a task and run it, in place of the one under way."""
        self.abandon()
        self.run(prepare, partial(self.launch, receive=partial(self._dispatch, done, failed)), failed)

    def launch(self, task: Task, receive: Callable[[object], None]) -> None:
        """Run a task that is ready. `receive` gets each of its messages, on the UI thread."""
        self.abandon()
        self._receive = receive
        self.process = BackgroundProcess(task, self._messages.append, self._low_priority)
        self._poll.start()

    def abandon(self) -> None:
        super().abandon()
        if self.process:
            self.process.cancel()
        self._forget_process()

    def _forget_process(self) -> None:
        self._poll.stop()
        self.process = None
        self._messages = deque()  # A new queue, since an ended process may still write to its own.

    def _pass_on_messages(self) -> None:
        while self._messages and not self._is_blocked():
            message = self._messages.popleft()
            if isinstance(message, Finished | Failed):
                self._forget_process()
            self._receive(message)

    def _dispatch(self, done: Callable[[Any], object], failed: OnFailure, message: object) -> None:
        match message:
            case Progressed(stage, steps, total):
                self.progressed.emit(stage, steps, total)
            case Compiling():
                self.progressed.emit(COMPILING, 0, 0)
            case Finished(result):
                done(result)
            case Failed(cause):
                failed(cause)
