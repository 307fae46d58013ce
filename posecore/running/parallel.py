"""Runs GIL-free kernels on all cores. Callers split work so that results don't depend on the count."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

from .progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_thread = threading.local()


def cores() -> int:
    """The cores that this process may use; POSE_THREADS overrides it."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, int(os.environ.get("POSE_THREADS") or usable or 1))


@cache
def _pool(workers: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(workers, thread_name_prefix="posecore")


@contextmanager
def one_core() -> Iterator[None]:
    """Keep `parallel_map` on this thread, for callers that already have a job on every core."""
    before, _thread.alone = getattr(_thread, "alone", False), True
    try:
        yield
    finally:
        _thread.alone = before


def available() -> int:
    return 1 if getattr(_thread, "alone", False) else cores()


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`list(map(function, items))` on all cores. The caller works too, since waking a thread is slow."""
    jobs = list(items)
    threads = available()
    if threads == 1 or len(jobs) < 2:
        return [function(job) for job in jobs]
    results: list[Any] = [None] * len(jobs)
    waiting = iter(range(len(jobs)))

    def work() -> None:
        with one_core():
            try:
                for index in waiting:
                    results[index] = function(jobs[index])
            finally:
                list(waiting)  # After an error or Ctrl+C, leave the others nothing to start.

    others = []
    try:
        for _ in range(min(threads, len(jobs)) - 1):
            others.append(_pool(threads - 1).submit(work))
        work()
    finally:  # After an error too: the caller may go on to remove what the others are writing to.
        list(waiting)
        started = [other for other in others if not other.cancel()]
        wait(started)
    for other in started:
        other.result()
    return results


def map_with_progress(
    function: Callable[[Item], Result], items: Sequence[Item], stage: str, progress: Progress
) -> list[Result]:
    """`parallel_map`, in batches, so that `progress` is told on the caller's thread."""
    results: list[Result] = []
    batch = available() * min(max(len(items) // 32, 2), 16)  # A short list may be of slow items.
    progress(stage, 0, len(items))
    for start in range(0, len(items), batch):
        results += parallel_map(function, items[start : start + batch])
        progress(stage, len(results), len(items))
    return results


def slices(count: int, parts: int) -> list[slice]:
    """Cut range(count) into `parts` nearly equal runs."""
    return [slice(*ends) for ends in pairwise(count * part // parts for part in range(parts + 1))]
