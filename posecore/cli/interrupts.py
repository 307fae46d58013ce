"""Ctrl+C, also when it lands inside compiled code."""

import _thread
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

STOPPED = 130
GRACE_SECONDS = 5.0
"""How long a command may tidy up after Ctrl+C."""


@contextmanager
def stopping_quietly() -> Iterator[None]:
    """Exit without a traceback, whatever became of the KeyboardInterrupt.

    numba's dispatcher wraps it in a SystemError, and its compiler's callbacks swallow it. It can also leave
    one of LLVM's locks held, which another thread then waits for.
    """
    usual_hook, usual_handler = sys.unraisablehook, signal.getsignal(signal.SIGINT)

    def interrupt_again(unraisable: "sys.UnraisableHookArgs") -> None:
        if unraisable.exc_type is KeyboardInterrupt:
            threading.Timer(0.05, _thread.interrupt_main).start()
        else:
            usual_hook(unraisable)

    sys.unraisablehook = interrupt_again
    if usual_handler is not signal.SIG_IGN:  # A shell's background jobs ignore Ctrl+C.
        signal.signal(signal.SIGINT, _interrupt_with_deadline)
    try:
        yield
    except BaseException as error:
        cause: BaseException | None = error
        while cause and not isinstance(cause, KeyboardInterrupt):
            cause = cause.__context__
        if cause:
            # An ordinary exit would wait for ever for a thread that a pool was just starting.
            os._exit(STOPPED)
        raise
    finally:
        sys.unraisablehook = usual_hook
        signal.signal(signal.SIGINT, usual_handler)


def _interrupt_with_deadline(number: int, frame: FrameType | None) -> None:
    _thread.start_new_thread(_leave_after_grace, ())  # `threading` takes locks that may be held just now.
    raise KeyboardInterrupt


def _leave_after_grace() -> None:
    time.sleep(GRACE_SECONDS)
    os._exit(STOPPED)
