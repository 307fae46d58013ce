"""Run functions on a thread, and hand their results to the UI thread."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event
from time import monotonic
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from posecore.errors import PoseError
from posecore.running.progress import Progress

Result = TypeVar("Result")
OnFailure = Callable[[str], object]
"""It is given the error's message."""

CANCELLED = "Cancelled"
PROGRESS_SECONDS = 0.05
"""Within a stage, progress is passed on at most this often."""


class Worker(QObject):
    """One thread that takes its jobs in turn. It needs a parent in the window, for `stop_jobs` to find it."""

    progressed = Signal(str, int, int)
    """Stage, steps done, and steps in that stage."""
    _reported = Signal(object, str, int, int)
    _finished = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._thread = ThreadPoolExecutor(1)
        self._is_stopped = False
        self._cancelled = Event()
        self._waiting: dict[Future, tuple[Callable[[Any], object], OnFailure]] = {}
        self._reported.connect(self._deliver_progress, Qt.ConnectionType.QueuedConnection)
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return bool(self._waiting)

    def run(self, job: Callable[[], Result], done: Callable[[Result], object], failed: OnFailure) -> None:
        if self._is_stopped:
            return
        future = self._thread.submit(job)
        self._waiting[future] = done, failed
        future.add_done_callback(self._finished.emit)

    def run_with_progress(
        self, job: Callable[[Progress], Result], done: Callable[[Result], object], failed: OnFailure
    ) -> None:
        cancelled, last_stage, due = self._cancelled, "", 0.0

        def report(stage: str, steps: int, total: int) -> None:
            nonlocal last_stage, due
            if cancelled.is_set():
                raise PoseError(CANCELLED)
            if stage != last_stage or monotonic() >= due:
                last_stage, due = stage, monotonic() + PROGRESS_SECONDS
                self._reported.emit(cancelled, stage, steps, total)

        self.run(lambda: job(report), done, failed)

    def cancel(self) -> None:
        """The jobs given so far fail with CANCELLED when they next report progress."""
        self._cancelled.set()
        self._cancelled = Event()

    def abandon(self) -> None:
        """Cancel the jobs given so far, and deliver nothing of them. The worker is free at once."""
        self.cancel()
        waiting, self._waiting = self._waiting, {}
        for future in waiting:
            future.cancel()

    def stop(self) -> None:
        """Take no more jobs, and wait for the running one to end."""
        self._is_stopped = True
        self.abandon()
        self._thread.shutdown()

    def _deliver_progress(self, cancelled: Event, stage: str, steps: int, total: int) -> None:
        if not cancelled.is_set():
            self.progressed.emit(stage, steps, total)

    def _deliver(self, future: Future) -> None:
        if future not in self._waiting:
            return
        done, failed = self._waiting.pop(future)
        error = future.exception()
        if error is None:
            done(future.result())
            return
        failed(str(error))
        if not isinstance(error, PoseError):
            raise error


def is_busy(window: QObject) -> bool:
    """Whether any thread or process is working for the window."""
    return any(worker.busy for worker in window.findChildren(Worker))


def stop_jobs(window: QObject) -> None:
    workers = list(window.findChildren(Worker))
    for worker in workers:  # All at once, before waiting for any.
        worker.abandon()
    for worker in workers:
        worker.stop()
