"""Writes a synthetic set from the open folder's labels, while labelling goes on."""

from pathlib import Path
from threading import Event
from typing import Any

from PySide6.QtCore import QObject, Signal

from posecore.data.labels import counted
from posecore.errors import PoseError
from posecore.synth.run import Synthesis, synthesize

from ..jobs.worker import Worker
from ..session import Session


class Writer(QObject):
    changed = Signal()
    progressed = Signal(int, int)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._worker, self._cancelled = session, Worker(self), Event()
        self.result: Synthesis | None = None
        self.outcome = ""

    @property
    def busy(self) -> bool:
        return self._worker.busy

    def start(self, out: Path, count: int, **options: Any) -> None:
        document = self._session.document
        assert document
        if out.resolve().is_relative_to(document.store.folder):
            self._end(
                None, "Choose a folder outside the open one, or the copies would be listed as real photos."
            )
            return

        def report(_: str, done: int, total: int) -> None:
            if self._cancelled.is_set():
                raise PoseError("Cancelled. Nothing was written.")
            self.progressed.emit(done, total)

        def done(result: Synthesis) -> None:
            written = (
                f"{counted(len(result.photos), 'photo')} of {counted(result.people, 'person', 'people')}"
            )
            self._session.said.emit(summary := f"Wrote {written} to {out}")
            self._end(result, "\n".join([summary, *result.notes]))

        self._cancelled.clear()
        self._worker.run(
            lambda: synthesize(document.labels(suggestions=False), out, count, progress=report, **options),
            done,
            lambda problem: self._end(None, problem),
        )
        self.progressed.emit(0, 0)
        self._end(None, "")

    def cancel(self) -> None:
        self._cancelled.set()

    def stop(self) -> None:
        self.cancel()
        self._worker.stop()

    def _end(self, result: Synthesis | None, outcome: str) -> None:
        self.result, self.outcome = result, outcome
        self.changed.emit()
