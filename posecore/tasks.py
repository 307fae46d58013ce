"""Work that may run on another machine.

A task is a module-level function of what all tasks share and of one item. It reads no file.
"""

from collections.abc import Callable, Iterable
from typing import Any

from .parallel import parallel_map

Task = Callable[[Any, Any], Any]


class Workers:
    """This machine's cores."""

    def map(
        self,
        task: Task,
        shared: Any,
        items: Iterable[Any],
        finish: Callable[[Any, Any], Any],
        pack: Callable[[Any], Any] | None = None,
    ) -> list[Any]:
        """`finish(item, task(shared, item))` for each item, in the items' order.

        finish: runs here as results come, in any order and on any thread. It may raise to cancel the rest.
        pack: what to send in an item's place if it has to leave this machine.
        """
        return parallel_map(lambda item: finish(item, task(shared, item)), items)
