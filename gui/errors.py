"""Unexpected errors are logged and shown, and the window carries on."""

import logging
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from types import TracebackType

from posecore.errors import PoseError

from .places import own_folder

LOG_BYTES = 1_000_000


def report_errors(show: Callable[[str], None]) -> None:
    """Send whatever a Qt slot or event raises to `show`."""
    path = own_folder() / "log.txt"
    with suppress(OSError):  # The errors may be the disk's.
        path.parent.mkdir(parents=True, exist_ok=True)
    handler = RotatingFileHandler(path, maxBytes=LOG_BYTES, backupCount=1, encoding="utf-8", delay=True)
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    handler.setLevel(logging.ERROR)
    log = logging.getLogger()
    log.addHandler(handler)

    def write(error: BaseException | None) -> None:
        with suppress(OSError):
            log.error("Unexpected error", exc_info=error)

    def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if isinstance(error, PoseError):
            show(str(error))
            return
        summary = "".join(traceback.format_exception_only(error)).strip()
        show(f"Unexpected error: {summary}\nYou can carry on. The details are in {path}")
        write(error)

    sys.excepthook = report
    # No widget may be touched from another thread.
    threading.excepthook = lambda thread: write(thread.exc_value)
