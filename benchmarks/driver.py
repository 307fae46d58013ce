"""Drives a real window for the benchmarks, and notes how long its thread stalls."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

TICK_MS = 5
PATIENCE_SECONDS = 600


def window_environment(home: Path) -> dict[str, str]:
    """Variables that give a window settings of its own, and draw it off screen if there is no display."""
    variables = {"XDG_CONFIG_HOME": str(home / "config"), "XDG_DATA_HOME": str(home / "data")}
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        variables["QT_QPA_PLATFORM"] = "offscreen"
    return variables


class Driver:
    """A window started as `posestudio` starts it."""

    def __init__(self, path: Path | None = None) -> None:
        from posestudio.app import prepare, start
        from PySide6.QtCore import Qt, QTimer
        from PySide6.QtWidgets import QApplication

        self.application = QApplication(["posestudio"])
        prepare(self.application)
        self.window = start(path)
        self.window.showNormal()
        self.window.resize(1280, 720)
        self.session = self.window.session
        self.problems: list[str] = []
        self.session.noticed.connect(lambda text, is_problem: is_problem and self.problems.append(text))
        sys.excepthook = lambda _, error, __: self.problems.append(repr(error))
        self.forget_stalls()
        self._ticker = QTimer(interval=TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._ticker.timeout.connect(self._tick)
        self._ticker.start()

    def forget_stalls(self) -> None:
        self.longest_stall = 0.0
        """The longest gap between a timer's ticks, in ms. It includes waiting for the GIL or for a core."""
        self.longest_own_work = 0.0
        """The most CPU time that the window's thread used in such a gap, in ms."""
        self._last_tick = time.perf_counter(), time.thread_time()

    def until(self, condition: Callable[[], object]) -> None:
        """Run the event loop until `condition` holds and what it changed has been painted."""
        from PySide6.QtCore import QEventLoop

        deadline = time.perf_counter() + PATIENCE_SECONDS
        self.application.processEvents()
        while not (condition() or self.problems):
            if time.perf_counter() > deadline:
                raise TimeoutError(self.window.notice.text)
            self.application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        self.application.processEvents()
        self._tick()
        if self.problems:
            raise RuntimeError(self.problems[0])

    def until_idle(self) -> None:
        """Until the model is loaded, no job is left, and the thumbnails in view are painted."""
        from posestudio.jobs.worker import is_busy

        self.until(lambda: not self.window.curtain.busy)  # Cheaper to ask while a long job needs the GIL.
        self.until(lambda: self.window.assistant.engine.model)
        while is_busy(self.window):  # Painting may start another job, such as the next thumbnail's.
            self.until(lambda: not is_busy(self.window))

    def time(self, action: Callable[[], object], condition: Callable[[], object] = lambda: True) -> float:
        """In ms."""
        start = time.perf_counter()
        action()
        self.until(condition)
        return 1000 * (time.perf_counter() - start)

    def press(self, key: str) -> None:
        from PySide6.QtTest import QTest

        QTest.keyClick(self.window.windowHandle(), key)

    def run(self, command: str) -> None:
        assert self.window.commands[command].isEnabled(), command
        self.window.commands[command].trigger()

    def _tick(self) -> None:
        before, self._last_tick = self._last_tick, (time.perf_counter(), time.thread_time())
        self.longest_stall = max(self.longest_stall, 1000 * (self._last_tick[0] - before[0]))
        self.longest_own_work = max(self.longest_own_work, 1000 * (self._last_tick[1] - before[1]))
