"""Starts a training, or another long task, in a process of its own, and relays what it says."""

import logging
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress

from .messages import STOP, Failed, Finished, Growth, send
from .tasks import Task

_LOWEST_PRIORITY = 19


class BackgroundProcess:
    """`tell` is called on another thread. Unless cancelled, its last message is Finished or Failed."""

    def __init__(self, task: Task, tell: Callable[[object], None], low_priority: bool = True) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (the relay closes it)
        self._process = subprocess.Popen(
            # -P: a module in the working folder must not stand in for one of ours.
            [sys.executable, "-P", "-m", f"{__package__}.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0) if low_priority else 0,
        )
        self.pid = self._process.pid
        # Set from here, since the child's imports would already compete with the window.
        if low_priority and sys.platform != "win32":
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self.pid, _LOWEST_PRIORITY)
        self._has_task = self._wants_stop = self._is_cancelled = False
        self._relay = threading.Thread(target=self._run, args=(task, tell), name="training", daemon=True)
        self._relay.start()

    def stop_and_keep(self) -> None:
        """Have a training finish with the eight trees under way."""
        self._wants_stop = True
        self._pass_on_stop()

    def cancel(self) -> None:
        """End the process now. Its files are written whole or not at all, so a kill is safe."""
        self._is_cancelled = True
        self._process.kill()
        self._process.wait()

    def _pass_on_stop(self) -> None:
        assert self._process.stdin
        if self._wants_stop and self._has_task:
            with suppress(OSError, ValueError):  # It has just ended.
                self._process.stdin.write(STOP)
                self._process.stdin.flush()

    def _run(self, task: Task, tell: Callable[[object], None]) -> None:
        process, message, base = self._process, None, None
        assert process.stdin and process.stdout
        with self._errors:
            # Leaving `process` closes the pipes, which ends the child if nothing else has.
            with suppress(OSError, EOFError, pickle.UnpicklingError), process:
                send(task, process.stdin)
                self._has_task = True
                self._pass_on_stop()
                while not isinstance(message := pickle.load(process.stdout), Finished | Failed):
                    if isinstance(message, Growth):
                        message = message.on(base := base or message.model.base)
                    if not self._is_cancelled:
                        tell(message)
            last = message if isinstance(message, Finished | Failed) else self._death()
        if isinstance(last, Failed) and last.trace:
            logging.getLogger(__name__).error("Unexpected error in the background\n%s", last.trace)
        if not self._is_cancelled:
            tell(last)

    def _death(self) -> Failed:
        code = self._process.wait()
        if code < 0 and -code == signal.SIGKILL:
            return Failed("Its process was killed, as happens when memory runs out.", lacked_memory=True)
        if code < 0:
            return Failed(f"Its process was ended: {signal.strsignal(-code)}.")
        self._errors.seek(0)
        last_lines = self._errors.read().decode(errors="replace").splitlines()[-1:]
        return Failed(" ".join([f"Its process ended with status {code}.", *last_lines]))
