"""What a background process can be given to do. Each takes its `Line` as `progress`."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from .messages import Growth, Progressed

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
