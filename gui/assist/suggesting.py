"""Suggest for all: estimates the listed photos in the background, while labelling goes on."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from math import inf
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from posecore.assist.suggestions import NO_SHARED_JOINTS, suggest
from posecore.data.edits import with_suggestions
from posecore.data.labels import Status, counted
from posecore.data.pose import Pose
from posecore.data.skeleton import Skeleton
from posecore.errors import PoseError
from posecore.running.parallel import cores, one_core, parallel_map

from ..jobs.engine import Engine
from ..jobs.worker import Worker
from ..panels.curtain import Curtain
from ..session import Session
from .order import Order

if TYPE_CHECKING:
    from posecore.estimation.estimator import Estimator

TICK_MS = 500
"""Suggestions reach the labels and the disk this often, not one by one."""
IDLE_SECONDS = 10
NEXT_STEP = "Space goes through them, and Shift+Space shows them as a grid."
Found = list[Pose] | str
"""A photo's suggestions, or why it has none."""


def _suggest(estimator: "Estimator", skeleton: Skeleton, everyone: bool, path: Path) -> Found:
    try:
        with one_core():
            return suggest(estimator, path, skeleton, everyone)
    except PoseError as error:
        return str(error)


class Suggesting(QObject):
    changed = Signal()

    def __init__(self, session: Session, engine: Engine, curtain: Curtain, order: Order) -> None:
        super().__init__(session)
        self._session, self._engine, self._curtain, self._order = session, engine, curtain, order
        self.done = self.total = 0
        self._waiting: deque[str] = deque()
        self._found: dict[str, Found] = {}
        self._tried: set[str] = set()
        """Since the last run that came to its end, so that a stopped one goes on where it was."""
        self._wanted: tuple[Status, ...] = ()
        self._skeleton: Skeleton | None = None
        self._suggested = self._empty = self._unreadable = 0
        self._problem = ""
        self._is_paused = False
        self._last_used = -inf
        self._run = object()
        self._worker = Worker(self)
        self._timer = QTimer(self, interval=TICK_MS)
        self._timer.timeout.connect(self._tick)
        session.opened.connect(self._forget)
        session.moved.connect(self._note_use)
        session.saver.failed.connect(self.cancel)
        engine.model_changed.connect(self._go_on)
        engine.failed.connect(lambda: None if engine.model else self.cancel())

    @property
    def is_running(self) -> bool:
        return self._timer.isActive()

    @property
    def busy(self) -> bool:
        return self.is_running or self._worker.busy

    def start(self, again: bool = False) -> None:
        """From the open photo on. again: also where there is a suggestion already."""
        session, document = self._session, self._session.document
        if document is None or self.is_running:
            return
        wanted = (Status.UNLABELLED, Status.SUGGESTED) if again else (Status.UNLABELLED,)
        if wanted != self._wanted:
            self._wanted, self._tried = wanted, set()
        names = session.names[session.row :] + session.names[: session.row]
        self._waiting = deque(name for name in names if name not in self._tried and self._is_wanted(name))
        self.total, self._skeleton = len(self._waiting), document.skeleton
        self.done = self._suggested = self._empty = self._unreadable = 0
        if not self._waiting:
            self._tried = set()
            session.said.emit("No listed photo is waiting for a suggestion")
            return
        self._last_used = -inf
        self._timer.start()
        self._engine.warm_up()
        self._go_on()
        self.changed.emit()

    def cancel(self) -> None:
        """Stop, and keep what has been found."""
        if self.is_running:
            self._deliver()
            self._end()
            self._session.said.emit(f"Stopped, with suggestions for {counted(self._suggested, 'more photo')}")

    @contextmanager
    def paused(self) -> Iterator[None]:
        """No suggestion changes meanwhile."""
        self._is_paused = True
        try:
            yield
        finally:
            self._is_paused = False

    def stop(self) -> None:
        self._timer.stop()

    def _is_wanted(self, name: str) -> bool:
        document = self._session.document
        return bool(
            document and document.summary(name).status in self._wanted and name not in document.store.missing
        )

    def _forget(self) -> None:
        self._tried = set()
        self._end()

    def _end(self) -> None:
        self._timer.stop()
        self._waiting, self._found, self._run = deque(), {}, object()
        self.changed.emit()

    @property
    def _must_wait(self) -> bool:
        """A drag gets the whole processor, and behind the curtain the labels are another thread's."""
        editor = self._session.editor
        return self._is_paused or self._curtain.busy or bool(editor and editor.is_dragging)

    @property
    def _batch_size(self) -> int:
        """A user at work keeps a core. Otherwise two photos a core, since a batch waits for its slowest."""
        return max(cores() - 1, 1) if monotonic() - self._last_used < IDLE_SECONDS else 2 * cores()

    def _note_use(self) -> None:
        self._last_used = monotonic()

    def _go_on(self) -> None:
        document, estimator = self._session.document, self._engine.estimator
        if not (self._waiting and document and estimator) or self._worker.busy or self._must_wait:
            return
        if all(document.skeleton.find(name) is None for name in estimator.model.skeleton.joints):
            self._fail(NO_SHARED_JOINTS)
            return
        names = [self._waiting.popleft() for _ in range(min(self._batch_size, len(self._waiting)))]
        names = list(filter(self._is_wanted, names))
        each = partial(_suggest, estimator, document.skeleton, self._session.display.everyone)
        job = partial(parallel_map, each, map(document.store.path, names))
        self._worker.run(job, partial(self._take, self._run, names), self._fail)

    def _take(self, run: object, names: list[str], found: list[Found]) -> None:
        if run is self._run:
            self._found.update(zip(names, found, strict=True))
            self.done = self.total - len(self._waiting)
        self._go_on()

    def _fail(self, message: str) -> None:
        self.cancel()
        self._session.report(message)

    def _tick(self) -> None:
        if self._must_wait:
            self._note_use()
            return
        if self._session.document and self._session.document.skeleton != self._skeleton:
            self._forget()
            self._session.said.emit("Stopped suggesting, since the skeleton has changed")
            return
        self._deliver()
        if self._waiting or self._worker.busy:
            self._go_on()
            self.changed.emit()
        else:
            self._forget()
            self._sum_up()

    def _deliver(self) -> None:
        session, document, editor = self._session, self._session.document, self._session.editor
        if document is None or self._must_wait or document.skeleton != self._skeleton:
            return
        photos = {}
        for name, found in self._found.items():
            if isinstance(found, str):
                self._unreadable, self._problem = self._unreadable + 1, found
            elif not found:
                self._empty += 1
            elif self._is_wanted(name):  # It may have been labelled meanwhile.
                photos[name] = with_suggestions(document.get(name), found, document.skeleton)
        self._tried.update(self._found)
        self._found = {}
        if photos:
            self._suggested += len(photos)
            document.offer(photos)
            self._order.update(photos)
            if editor and editor.name in photos:
                editor.start()
            session.refresh()

    def _sum_up(self) -> None:
        lines = [f"Suggested for {counted(self._suggested, 'photo')}."]
        if self._empty:
            lines[0] += f" No person was found in {self._empty:,}."
        if self._suggested:
            lines[0] += f" {NEXT_STEP}"
        if self._unreadable:
            lines.append(f"{counted(self._unreadable, 'photo')} could not be used, such as {self._problem}")
        self._session.noticed.emit("\n".join(lines), False)
