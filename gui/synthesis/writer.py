"""Writes a synthetic set from the open folder's labels, while labelling goes on."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from posecore.data.labels import counted
from posecore.running.progress import Progress
from posecore.synth.run import Synthesis, synthesize

from ..jobs.worker import CANCELLED, Worker
from ..session import Session


class Writer(QObject):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self.worker = session, Worker(self)
        self.result: Synthesis | None = None
        self.outcome = ""

    @property
    def busy(self) -> bool:
        return self.worker.busy

    def start(self, out: Path, count: int, **options: Any) -> None:
        document = self._session.document
        assert document
        if out.resolve().is_relative_to(document.store.folder.resolve()):
            self._end(
                None, "Choose a folder outside the open one, or the copies would be listed as real photos."
            )
            return

        def done(result: Synthesis) -> None:
            written = (
                f"{counted(len(result.photos), 'photo')} of {counted(result.people, 'person', 'people')}"
            )
            self._session.said.emit(summary := f"Wrote {written} to {out}")
            self._end(result, "\n".join([summary, *result.notes]))

        def job(progress: Progress) -> Synthesis:
            return synthesize(document.labels(suggestions=False), out, count, progress=progress, **options)

        def failed(problem: str) -> None:
            self._end(None, "Cancelled. Nothing was written." if problem == CANCELLED else problem)

        self.worker.run_with_progress(job, done, failed)
        self._end(None, "")

    def _end(self, result: Synthesis | None, outcome: str) -> None:
        self.result, self.outcome = result, outcome
        self.changed.emit()
