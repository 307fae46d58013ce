"""The tasks that the window gives a background process. They import their work only once they run there."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..running.tasks import Line

if TYPE_CHECKING:
    from .job import Job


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
