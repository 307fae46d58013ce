"""How long jobs report to whoever started them."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with (stage, steps done, steps in that stage). It may raise to cancel the job."""


def no_progress(stage: str, done: int, total: int) -> None:
    """Report to nobody."""
