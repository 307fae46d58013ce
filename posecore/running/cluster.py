"""Runs tasks on the workers of a dask.distributed scheduler.

A task gives the same result wherever and however often it runs, so a dead worker's tasks can be repeated.
"""

import hashlib
import pickle
import threading
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import PoseError, needs_extra
from .parallel import one_core
from .workers import Task, Workers

if TYPE_CHECKING:
    from distributed import Client

CONNECT_SECONDS = 3
PATIENCE_SECONDS = 60
"""How long a job under way waits for a silent scheduler, or for a new worker once the last has gone."""
_TASKS_A_THREAD = 2
"""Enough that no worker waits for the network. Nothing else of a long job is held by the cluster."""
_SECONDS_BETWEEN_COUNTS = 1


@contextmanager
def connect(scheduler: str | None) -> Iterator[Workers]:
    """The workers of the scheduler at this address, or with None this machine's cores."""
    if scheduler is None:
        yield Workers()
        return
    with _client(scheduler.strip()) as client:
        yield Workers(_Cluster(client, scheduler.strip()).run)


def _client(address: str) -> "Client":
    try:
        from distributed import Client
        from distributed.comm import get_address_host_port
    except ImportError as error:
        raise PoseError(needs_extra("A scheduler", "cluster")) from error
    try:
        host, port = get_address_host_port(address)
    except (ValueError, NotImplementedError):
        host, port = "", 0
    if not (host and 0 < port < 1 << 16):
        raise PoseError(f"{address!r} is not a scheduler's address, such as tcp://HOST:8786")
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except OSError as error:
        raise PoseError(f"{address}: no scheduler answers there; is `dask scheduler` running?") from error
    except Exception as error:  # Such as TLS without certificates.
        raise PoseError(f"{address}: can't connect: {error}") from error


class _Cluster:
    def __init__(self, client: "Client", address: str) -> None:
        self._client, self._address = client, address
        self._threads = self._count_threads()
        self._counted_at = self._had_workers_at = time.monotonic()
        if not self._threads:
            raise PoseError(
                f"{address}: the scheduler has no workers; start one with `dask worker {address}`"
            )
        with self._explaining():
            client.run_on_scheduler(code_digest)  # It unpickles every task.
            for problem in client.run(_require_code, code_digest(), on_error="return").values():
                # An OSError is from a worker that has just gone, which is no obstacle.
                if problem and not isinstance(problem, OSError):
                    raise problem

    def run(self, task: Task, shared: Any, items: Iterator[Any]) -> Iterator[tuple[int, Any]]:
        # A task's result, unlike scattered data, is made again when the workers that held it die.
        with self._submitting():
            parcel = self._client.submit(_Parcel, pickle.dumps(shared), code_digest(), pure=False)
        executor = self._client.get_executor(pure=False)
        waiting = enumerate(items)
        running: dict[Future[Any], int] = {}
        while True:
            for index, item in islice(waiting, max(_TASKS_A_THREAD * self._threads - len(running), 0)):
                with self._submitting():
                    running[executor.submit(_run, task, parcel, _Sealed(item))] = index
            if not running:
                return
            for future in wait(running, _SECONDS_BETWEEN_COUNTS, FIRST_COMPLETED).done:
                with self._explaining():
                    result = future.result()
                yield running.pop(future), result
            self._follow_workers()

    def _count_threads(self) -> int:
        with self._explaining():
            return sum(self._client.nthreads(callback_timeout=PATIENCE_SECONDS).values())

    def _follow_workers(self) -> None:
        """Workers may come and go during a job."""
        if time.monotonic() - self._counted_at < _SECONDS_BETWEEN_COUNTS:
            return
        threads, self._counted_at = self._count_threads(), time.monotonic()
        if threads:
            self._threads, self._had_workers_at = threads, self._counted_at
        elif self._counted_at - self._had_workers_at > PATIENCE_SECONDS:
            raise PoseError(f"{self._address}: every worker has gone, and none came in {PATIENCE_SECONDS} s")

    @contextmanager
    def _submitting(self) -> Iterator[None]:
        import dask

        # Its advice, to have workers load large data themselves, needs a shared disk.
        quiet = {"distributed.admin.large-graph-warning-threshold": "1 TB"}
        with self._explaining(), dask.config.set(quiet):
            yield

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except PoseError:
            raise
        except Exception as error:
            if isinstance(error, KilledWorker | MemoryError):
                cause = "workers keep dying on one task, as happens when they run out of memory"
            elif isinstance(error, ImportError):
                cause = f"install pose-studio[cluster] for the scheduler and every worker ({error})"
            elif isinstance(error, OSError | CancelledError) or self._client.status != "running":
                cause = "the connection to the scheduler was lost"
            else:
                cause = f"a task failed: {type(error).__name__}: {error}"
            raise PoseError(f"{self._address}: {cause}") from error


class _Sealed:
    """Dask rewrites the lists, tuples and dataclasses among a task's arguments. It leaves this alone."""

    def __init__(self, item: Any) -> None:
        self.item = item


class _Parcel:
    """What tasks share. It travels between workers as bytes, and each opens it once."""

    def __init__(self, pickled: bytes, code: str) -> None:
        self._pickled, self._code = pickled, code
        self._opening = threading.Lock()
        self._opened: list[Any] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return _Parcel, (self._pickled, self._code)

    def open(self) -> Any:
        with self._opening:
            if not self._opened:
                _require_code(self._code)  # This worker may have joined late.
                self._opened.append(pickle.loads(self._pickled))
        return self._opened[0]


def _run(task: Task, parcel: _Parcel, sealed: _Sealed) -> Any:
    with one_core():  # The worker has a thread for each of its cores.
        return task(parcel.open(), sealed.item)


@cache
def code_digest() -> str:
    """The same for a checkout and a wheel, although only a wheel has its assets inside the package."""
    package = Path(__file__).parents[1]
    files = (path for path in package.rglob("*.py") if path.parent != package / "assets")
    sources = sorted(path.read_text(encoding="utf-8") for path in files)
    return hashlib.sha256("".join(sources).encode()).hexdigest()


def _require_code(wanted: str) -> None:
    """Other code could give other results without failing."""
    if code_digest() != wanted:
        raise PoseError(
            "A worker runs another version of Pose Studio. Install this one there, and restart it."
        )
