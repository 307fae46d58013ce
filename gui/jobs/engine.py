"""The model in use: compile it, load it and run it, all without blocking the window."""

import gc
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from posecore.assist.people import everyone_with, in_box, prominent
from posecore.data.pose import Box
from posecore.estimation.results import Estimate
from posecore.estimation.warmup import compile_kernels, kernels_are_cached
from posecore.models.shelf import model_name
from posecore.settings import STRUCTURES, UNARY_TITLES

from ..document.picture import Picture
from ..memory import return_scraps
from .background import Background
from .worker import OnFailure, Worker

if TYPE_CHECKING:
    from posecore.estimation.estimator import Estimator
    from posecore.models.model import Model

FIRST_RUN = "First run: preparing the engine"
STRUCTURE_TITLES = dict(zip(STRUCTURES, ("No structure", "One structure", "Mixture"), strict=True))


def load_estimator(path: Path | None) -> "Estimator":
    # Imported here, on the worker's thread: numba alone would double the time to launch.
    is_first = "posecore.estimation.estimator" not in sys.modules
    from posecore.estimation.estimator import Estimator
    from posecore.models.file import load_model

    estimator = Estimator(load_model(path))
    estimator.estimate(np.zeros((32, 24, 3), np.uint8), 32)  # Loads the kernels before the first click.
    if is_first:  # Or every collection would walk through numba's objects, and stall the window.
        gc.freeze()
    return_scraps()
    return estimator


class Engine(QObject):
    progressed = Signal(str, int, int)
    """Stage, steps done and steps in all. The stage is empty when there is nothing to wait for."""
    model_changed = Signal()
    estimated = Signal(Path, object)
    found_everyone = Signal(object, object)
    """The estimate that the search began from, and everyone's."""
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.model_path: Path | None = None
        """None is the bundled model."""
        self.stage = ""
        self._loads_under_way = 0
        self._estimator: Estimator | None = None
        self._next_model: Path | None = None
        self._next_picture: Picture | None = None
        self._next_search: tuple[Estimator, Picture, Estimate] | None = None
        self._boxes: list[tuple[Picture, Box, Callable[[Estimate], object], OnFailure]] = []
        self._compiled = False
        # The search for everyone has its own thread, so that the next photo's skeleton doesn't wait for it.
        self._worker, self._searcher = Worker(self), Worker(self)
        # numba holds the GIL while it compiles, which would freeze the window.
        self._compiler = Background(self, low_priority=False)
        self._compiler.progressed.connect(self._report_compiling)

    @property
    def busy(self) -> bool:
        return self.is_taken or self._searcher.busy

    @property
    def is_taken(self) -> bool:
        return self._worker.busy or self._compiler.busy

    @property
    def is_loading(self) -> bool:
        """`model` is about to be replaced."""
        return self._loads_under_way > 0 or self._compiler.busy

    @property
    def estimator(self) -> "Estimator | None":
        return self._estimator

    @property
    def model(self) -> "Model | None":
        """None until one is loaded."""
        return self._estimator.model if self._estimator else None

    @property
    def title(self) -> str:
        """The model's name, and for one of the paper's preset what it estimates with."""
        name, paper = model_name(self.model_path), self.model and self.model.paper
        if not paper:
            return name
        return f"{name} ({UNARY_TITLES[paper.unary].lower()}, {STRUCTURE_TITLES[paper.structure].lower()})"

    def choose(self, unary: str | None = None, structure: str | None = None) -> None:
        """Estimate with another unary or structure of the paper's model in use."""

        def switch(_: None) -> None:
            from posecore.estimation.estimator import Estimator

            model = self.model
            if model and model.paper and unary in (None, *model.paper.unaries):
                self._switch_to(self.model_path, Estimator(model.choosing(unary, structure)))
            else:  # Another model was loaded meanwhile.
                self._run_next()

        # In its turn, so that an estimate under way is not taken for the new choice's.
        self._worker.run(lambda: None, switch, self._failed)

    def warm_up(self) -> None:
        if self._estimator is None and not self.is_taken:
            self.use_model(self.model_path)

    def use_model(self, path: Path | None) -> None:
        """Load a model. If that fails, the one in use stays."""
        self._next_model = path
        if self._compiled or kernels_are_cached():
            self._compiled = True
            self._report("Loading the model")
            self._loads_under_way += 1
            self._worker.run(partial(load_estimator, path), partial(self._loaded, path), self._not_loaded)
        elif not self.is_taken:
            self._report(FIRST_RUN)
            task = partial(compile_kernels, everyone=True)
            self._compiler.start(lambda: task, self._load_after_compiling, self._not_compiled)

    def estimate(self, picture: Picture) -> None:
        """Estimate a complete picture once the model is free. A later request replaces a waiting one."""
        self._next_picture = picture
        self.warm_up()
        self._run_next()

    def estimate_in_box(
        self, picture: Picture, box: Box, done: Callable[[Estimate], object], failed: OnFailure
    ) -> None:
        self._boxes.append((picture, box, done, failed))
        self.warm_up()
        self._run_next()

    def find_others(self, picture: Picture, first: Estimate) -> None:
        """Look for everyone, given the picture's estimate. A later request replaces a waiting one."""
        assert self._estimator
        self._next_search = self._estimator, picture, first
        self._search_next()

    def _report(self, stage: str, done: int = 0, total: int = 0) -> None:
        self.stage = stage
        self.progressed.emit(stage, done, total)

    def _report_compiling(self, _: str, done: int, total: int) -> None:
        if total:
            self._report(FIRST_RUN, done, total)

    def _load_after_compiling(self, _: None) -> None:
        self._compiled = True
        self.use_model(self._next_model)

    def _not_compiled(self, cause: str) -> None:
        self._failed(f"The engine could not be prepared. {cause}")

    def _loaded(self, path: Path | None, estimator: "Estimator") -> None:
        self._loads_under_way -= 1
        self._switch_to(path, estimator)

    def _not_loaded(self, cause: str) -> None:
        self._loads_under_way -= 1
        self._failed(cause)

    def _switch_to(self, path: Path | None, estimator: "Estimator") -> None:
        self.model_path, self._estimator = path, estimator
        self.model_changed.emit()
        self._run_next()

    def _run_next(self) -> None:
        if self.is_taken:
            return
        if (estimator := self._estimator) is None:
            self._next_picture, self._boxes = None, []
        elif self._boxes:
            boxed, box, done, failed = self._boxes.pop(0)
            self._estimate(lambda: in_box(estimator, boxed.completed().levels[0], box), done, failed)
            return
        elif picture := self._next_picture:
            self._next_picture, done = None, partial(self.estimated.emit, picture.path)
            self._estimate(partial(prominent, estimator, picture.levels[0]), done, self.failed.emit)
            return
        self._report("Looking for everyone" if self._searcher.busy else "")

    def _estimate(
        self, job: Callable[[], Estimate], done: Callable[[Estimate], object], failed: OnFailure
    ) -> None:
        self._report("Estimating")
        self._worker.run(job, partial(self._pass_on, done), partial(self._pass_on, failed))

    def _search_next(self) -> None:
        if self._next_search and not self._searcher.busy:
            (estimator, picture, first), self._next_search = self._next_search, None
            self._searcher.run(
                lambda: everyone_with(estimator, picture.completed().levels[0], first),
                partial(self._searched, first),
                partial(self._search_failed, first),
            )
        self._run_next()

    def _searched(self, first: Estimate, people: list[Estimate]) -> None:
        self._search_next()
        self.found_everyone.emit(first, people)

    def _search_failed(self, first: Estimate, message: str) -> None:
        self._searched(first, [first])
        self.failed.emit(message)

    def _pass_on(self, take: Callable[[Any], object], result: object) -> None:
        self._run_next()
        take(result)

    def _failed(self, message: str) -> None:
        self._pass_on(self.failed.emit, message)
