"""What is being inspected. The pane, the grid and the dock observe this."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from PySide6.QtCore import QObject, Signal

from posecore.estimation.overlay import Pixels
from posecore.estimation.results import Estimate
from posecore.settings import UNARY_TITLES

from ..assistant import Assistant
from ..display import View
from ..document.editor import Point, joint_title
from ..document.heat import model_order
from ..jobs.worker import Worker
from ..session import Session

if TYPE_CHECKING:
    from posecore.inspection.inspection import Inspection
    from posecore.inspection.paper import Cast, PaperInspection
    from posecore.inspection.why import Why
    from posecore.models.model import Model


class Shown(StrEnum):
    CONFIDENCE = "Confidence"
    GRID = "Every joint's map"
    VOTES = "Votes cast"
    CHANGE = "Change from the layer before"
    CHANNEL = "Input channel"
    PHOTO = "Photo"


class Tab(StrEnum):
    VALUES = "Values"
    WHY = "Why"
    STRUCTURE = "Structure"


@dataclass(frozen=True)
class Question:
    inspection: "Inspection | PaperInspection"
    point: Point | None
    layer: int
    joint: int | None


def open_up(
    model: "Model", photo: Pixels, estimate: Estimate, level: int | None
) -> "Inspection | PaperInspection":
    from posecore.inspection.paper import inspect  # It imports numba.

    assert estimate.reading
    inspection = inspect(model, photo, estimate.reading)
    return inspection if level is None else inspection.at_level(min(level, len(inspection.levels) - 1))


def is_estimate_of(model: "Model", estimate: Estimate) -> bool:
    """A model or unary that was just chosen has not yet replaced the last one's estimate."""
    if model.paper:
        return getattr(estimate.reading, "forests", None) is model.paper
    return estimate.reading is not None and estimate.reading.problem.mixture is model.mixture


class Inspector(QObject):
    """Joints are numbered as in the model, and named as the view names them."""

    changed = Signal()
    hovered = Signal()

    def __init__(self, session: Session, assistant: Assistant) -> None:
        super().__init__(session)
        self._session, self._assistant = session, assistant
        self.shown, self.tab = Shown.CONFIDENCE, Tab.VALUES
        self.channel = 0
        self.level: int | None = None
        """Of the pyramid. None is the scale that the estimate settled on."""
        self.wanted_layer = 1
        """Layer 1 is 0, with or without a base before it."""
        self.has_structure = True
        self.cursor: Point | None = None
        self.point: Point | None = None
        """Where "why" was asked."""
        self.inspection: Inspection | PaperInspection | None = None
        self.why: Why | None = None
        self.cast: Cast | None = None
        """With a model of the paper's preset, the votes to draw."""
        self._unlisted_joint: int | None = None
        self._path = session.path
        self._opened: object = None
        self._asked: Question | None = None
        self._worker = Worker(self)
        for signal in (session.changed, session.display.changed, session.pictures.changed, assistant.changed):
            signal.connect(self._follow)

    @property
    def busy(self) -> bool:
        return self._worker.busy

    @property
    def is_active(self) -> bool:
        return self._session.display.view is View.INSPECT and self._session.editor is not None

    @property
    def paper(self) -> "PaperInspection | None":
        """The inspection, if it is of a model of the paper's preset."""
        return (
            cast("PaperInspection", self.inspection)
            if self.inspection and self.inspection.model.paper
            else None
        )

    @property
    def kinds_of_map(self) -> list[Shown]:
        return [shown for shown in Shown if self.paper or shown is not Shown.VOTES]

    @property
    def can_choose_unary(self) -> bool:
        return self.paper is not None and self._assistant.live_model is None

    @property
    def has_base(self) -> bool:
        return self.inspection is not None and self.inspection.model.has_base_maps

    @property
    def layer_title(self) -> str:
        if self.paper:
            return UNARY_TITLES[self.paper.reading.unaries[self.layer]]
        return self.inspection.layer_names[self.layer].capitalize() if self.inspection else ""

    @property
    def layer(self) -> int:
        """An index into the inspection's layers, of which a base's maps are the first."""
        last = len(self.inspection.layers) - 1 if self.inspection else 0
        return min(max(self.wanted_layer + self.has_base, 0), last)

    @property
    def order(self) -> list[int]:
        """The view calls the model's joint `j` by the name of `order[j]`, and the reverse."""
        editor = self._session.editor
        return (
            model_order(self.inspection.model.skeleton, editor).tolist() if self.inspection and editor else []
        )

    @property
    def joint(self) -> int | None:
        editor = self._session.editor
        if self.inspection is None or editor is None:
            return None
        if editor.joint is None:
            return self._unlisted_joint
        named = self.inspection.model.skeleton.find(editor.skeleton.joints[editor.joint])
        return None if named is None else self.order[named]

    @property
    def landmarks(self) -> dict[str, Point]:
        """Where the selected joint was estimated and where it is labelled: the places to ask about."""
        editor, inspection, joint = self._session.editor, self.inspection, self.joint
        if editor is None or inspection is None or joint is None:
            return {}
        places = {} if inspection.reading.outside[joint] else {"estimate": inspection.structure.points[joint]}
        if editor.joint is not None and not editor.pose.suggested and editor.shown.labelled[editor.joint]:
            places["label"] = editor.shown.points[editor.joint]
        return {name: (x, y) for name, (x, y) in places.items()}

    @property
    def titles(self) -> list[str]:
        names = self.inspection.model.skeleton.joints if self.inspection else ()
        return [joint_title(names[named]) for named in self.order]

    @property
    def channel_titles(self) -> dict[int, str]:
        return self.inspection.channel_names(self.order) if self.inspection else {}

    def set(self, name: str, value: object) -> None:
        setattr(self, name, value)
        self._follow()

    def choose_unary(self, unary: str) -> None:
        self._assistant.engine.choose(unary)

    def choose_joint(self, joint: int | None) -> None:
        editor = self._session.editor
        if self.inspection and editor:
            names = self.inspection.model.skeleton.joints
            listed = None if joint is None else editor.skeleton.find(names[self.order[joint]])
            self._unlisted_joint = joint if listed is None else None
            editor.select(editor.person, listed)

    def hover(self, point: Point | None) -> None:
        self.cursor = point
        self.hovered.emit()

    def ask_why(self, point: Point) -> None:
        self.tab = Tab.WHY
        self.set("point", point)

    def ask_why_at_joint(self) -> None:
        """For the keyboard: at the place chosen for the selected joint, or else for the weakest."""
        if self.inspection:
            structure = self.inspection.structure
            in_view = np.where(self.inspection.reading.outside, np.inf, structure.appearance)
            joint = int(np.argmin(in_view)) if self.joint is None else self.joint
            self.choose_joint(joint)
            self.ask_why(tuple(structure.points[joint]))

    def escape(self) -> None:
        self._unlisted_joint = self.point = self.why = self.cast = self._asked = None

    def _follow(self) -> None:
        session = self._session
        if session.editor and session.editor.joint is not None:
            self._unlisted_joint = None
        if session.path != self._path:
            self._path, self.point = session.path, None
        if not self.is_active or self._assistant.estimate is None:
            self.inspection = self.why = self.cast = self._opened = self._asked = None
        elif not self.busy:
            self._work(self._assistant.estimate)
        self.changed.emit()

    def _work(self, estimate: Estimate) -> None:
        """One job at a time, always for the newest choices. Until it ends, the last result stays shown."""
        model, picture = self._assistant.model, self._session.pictures.current
        if (
            self._opened != (estimate, self.level)
            and model
            and is_estimate_of(model, estimate)
            and picture
            and picture.is_complete
        ):
            self._opened = estimate, self.level
            self._run(partial(open_up, model, picture.levels[0], estimate, self.level), self._take_inspection)
        elif self.inspection:
            self._answer(
                Question(self.inspection, self.point if self.tab is Tab.WHY else None, self.layer, self.joint)
            )

    def _answer(self, asked: Question) -> None:
        if asked.point is None and not (self.paper and self.shown is Shown.VOTES):
            self.cast = self._asked = None
        elif asked != self._asked:
            self._asked, where = asked, (asked.layer, asked.joint)
            if self.paper and asked.point:
                self._run(partial(self.paper.votes_near, asked.point, *where), self._take_cast)
            elif self.paper:
                self._run(partial(self.paper.votes, *where), self._take_cast)
            elif asked.point:
                self._run(
                    partial(cast("Inspection", asked.inspection).why, asked.point, *where), self._take_why
                )

    def _run(self, job: Callable[[], object], take: Callable[[Any], None]) -> None:
        path = self._path

        def done(result: object) -> None:
            if path == self._path and self._opened:
                take(result)
            self._follow()

        self._worker.run(job, done, self._session.report)

    def _take_inspection(self, inspection: "Inspection | PaperInspection") -> None:
        before, paper = self.inspection, inspection.model.paper
        if not before or before.model.skeleton != inspection.model.skeleton:
            self.why = self._unlisted_joint = None
        if paper and paper.unary != (before and before.model.paper and before.model.paper.unary):
            self.wanted_layer = len(inspection.layers) - 1
        is_alike = not paper and before and before.layer_names == inspection.layer_names
        self.inspection, self.cast, self.why = inspection, None, self.why if is_alike else None
        if self.shown not in self.kinds_of_map:
            self.shown = Shown.CONFIDENCE
        if self.channel not in inspection.channels:
            self.channel = inspection.channels[0]

    def _take_cast(self, votes: "Cast | None") -> None:
        self.cast = votes if self._asked else None

    def _take_why(self, why: "Why | None") -> None:
        self.why = why if self.point else None
