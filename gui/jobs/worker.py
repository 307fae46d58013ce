"""Run functions on a thread, and hand their results to the UI thread."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from posecore.errors import PoseError

Result = TypeVar("Result")


class Worker(QObject):
    """One thread that takes its jobs in turn."""

    _finished = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._thread = ThreadPoolExecutor(1)
        self._is_stopped = False
        self._waiting: dict[Future, tuple[Callable[[Any], object], Callable[[str], object]]] = {}
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return bool(self._waiting)

    def run(
        self, job: Callable[[], Result], done: Callable[[Result], object], failed: Callable[[str], object]
    ) -> None:
        """Call `done` with the job's result, or `failed` with its error's message."""
        if self._is_stopped:
            return
        future = self._thread.submit(job)
        self._waiting[future] = done, failed
        future.add_done_callback(self._finished.emit)

    def stop(self) -> None:
        """Let the running job end, and deliver nothing more."""
        self._is_stopped = True
        self._waiting.clear()
        self._thread.shutdown(cancel_futures=True)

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
