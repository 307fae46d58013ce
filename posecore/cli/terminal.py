"""Messages and progress. Both go to stderr, which leaves stdout to results."""

import re
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ..running.progress import Progress

SECONDS_BETWEEN_LOG_LINES = 10
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out the characters in a file's or a joint's name that would steer the terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


def say_all(lines: Iterable[str]) -> None:
    for line in lines:
        say(line)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for each stage on a terminal, and a line now and then in a log."""
    if not sys.stderr.isatty():
        yield _log_lines()
        return

    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.MofNCompleteColumn(),
        rich.TimeRemainingColumn(elapsed_when_finished=True),
    )
    tasks: dict[str, rich.TaskID] = {}
    with rich.Progress(*columns, console=Console(stderr=True), refresh_per_second=4) as bars:

        def show(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                for task in bars.tasks:
                    bars.update(task.id, completed=task.total)
                tasks[stage] = bars.add_task(printable(stage))
            bars.update(tasks[stage], completed=done, total=total)

        yield show


def _log_lines() -> Progress:
    last = time.monotonic()

    def log(stage: str, done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > SECONDS_BETWEEN_LOG_LINES:
            last = time.monotonic()
            say(f"{stage}: {done}/{total}")

    return log
