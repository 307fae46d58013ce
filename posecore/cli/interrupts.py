"""Ctrl+C, also when it lands inside compiled code."""

import _thread
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

STOPPED = 130


@contextmanager
def stopping_quietly() -> Iterator[None]:
    """Exit without a traceback, whatever became of the KeyboardInterrupt.

    numba's dispatcher wraps it in a SystemError, and its compiler's callbacks swallow it.
    """
    usual_hook = sys.unraisablehook

    def interrupt_again(unraisable: "sys.UnraisableHookArgs") -> None:
        if unraisable.exc_type is KeyboardInterrupt:
            threading.Timer(0.05, _thread.interrupt_main).start()
        else:
            usual_hook(unraisable)

    sys.unraisablehook = interrupt_again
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
