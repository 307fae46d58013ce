"""Work that may run on another machine.

A task is a module-level function of what all tasks share and of one item. It reads no file.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from .parallel import parallel_map

Task = Callable[[Any, Any], Any]
Remote = Callable[[Task, Any, Iterator[Any]], Iterator[tuple[int, Any]]]
"""Runs a task elsewhere. It takes items as it has room, and gives each one's index and result when done."""


@dataclass(frozen=True)
class Workers:
    """This machine's cores, or with `remote` a cluster's."""

    remote: Remote | None = None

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
        if self.remote is None:
            return parallel_map(lambda item: finish(item, task(shared, item)), items)
        listed = list(items)
        results: list[Any] = [None] * len(listed)
        for index, result in self.remote(task, shared, map(pack, listed) if pack else iter(listed)):
            results[index] = finish(listed[index], result)
        return results
