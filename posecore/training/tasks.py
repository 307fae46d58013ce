"""What a background process can be given to do. Each takes its `Line` as `progress`."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from .messages import Growth, Progressed

if TYPE_CHECKING:
    from .job import Job

Task = Callable[..., object]
"""It must pickle, and so must its result."""


@dataclass
class Line:
    """From a task to whoever started it."""

    tell: Callable[[object], None]
    stop: threading.Event
    _has_sent_base: bool = False

    def __call__(self, stage: str, done: int, total: int) -> None:
        self.tell(Progressed(stage, done, total))

    def observe(self, growth: Growth) -> None:
        """A base is large, never changes, and is slow to load. So only the first growth carries it."""
        self.tell(growth.on(None) if self._has_sent_base else growth)
        self._has_sent_base = True


def train_and_describe(job: "Job", out: Path, progress: Line) -> str:
    from .train import describe_validation, train_to_file

    notes: list[str] = []
    job = replace(job, note=notes.append, observe=progress.observe, wants_stop=progress.stop.is_set)
    model = train_to_file(job, out, progress)
    shown = notes if len(notes) <= 2 else [notes[0], f"(And {len(notes) - 2} more.)", notes[-1]]
    return " ".join([describe_validation(model.settings), *shown]).strip()


def fetch_network(progress: Line) -> Path:
    """In a process, a download that hangs can be ended."""
    from ..bases.shelf import fetch_movenet

    return fetch_movenet()
