"""The background process: a task comes in on stdin, and messages go out on stdout."""

import os
import pickle
import threading
from contextlib import suppress
from pathlib import Path
from traceback import format_exc
from typing import IO

from ..errors import PoseError
from .messages import STOP, Compiling, Failed, Finished, send
from .tasks import Line


def _give_way() -> None:
    """When memory runs out, the window comes first."""
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def _listen(orders: IO[bytes], stop: threading.Event) -> None:
    while orders.read(1) == STOP:
        stop.set()
    os._exit(1)  # The pipe has closed, so the window is gone.


def _work(orders: IO[bytes], replies: IO[bytes]) -> Finished:
    from numba.core import event

    task = pickle.load(orders)
    stop, speaking = threading.Event(), threading.Lock()
    threading.Thread(target=_listen, args=(orders, stop), daemon=True).start()

    def tell(message: object) -> None:
        with speaking:
            send(message, replies)

    class Herald(event.Listener):
        def on_start(self, started: event.Event) -> None:
            tell(Compiling())

        def on_end(self, ended: event.Event) -> None:
            pass

    with event.install_listener("numba:compile", Herald()):
        return Finished(task(progress=Line(tell, stop)))


def main() -> None:
    _give_way()
    # The pipes leave the standard places, so that no library prints into one or waits on the other.
    orders, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    try:
        send(_work(orders, replies), replies)
    except PoseError as error:
        send(Failed(str(error)), replies)
    except MemoryError:
        send(Failed("It ran out of memory.", lacked_memory=True), replies)
    except Exception as error:
        send(Failed(f"Unexpected error: {type(error).__name__}: {error}", trace=format_exc()), replies)
    os._exit(0)  # An orderly exit could wait for the pipe that the listener holds.


if __name__ == "__main__":
    main()
