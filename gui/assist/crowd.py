"""The estimates of the people on the open photo, and which of them is the selected person's."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from posecore.assist.people import SAME_BOX, estimate_for, shared_box
from posecore.data.pose import Box, bounding_box
from posecore.estimation.results import Estimate

from ..jobs.engine import Engine
from ..session import Session


class Crowd(QObject):
    changed = Signal()

    def __init__(self, session: Session, engine: Engine) -> None:
        super().__init__(session)
        self._session, self._engine = session, engine
        self.people: list[Estimate] = []
        """Empty until the photo is estimated. With nobody found, one estimate without a pose."""
        self.is_growing = False
        """The search for the others is under way."""
        self.selected: Estimate | None = None
        """None while it is not known yet."""
        self._in_boxes: dict[Box, Estimate | None] = {}
        """Of people whom the search missed."""
        self._drawn: list[Estimate] = []
        self._chosen_for: object = None
        engine.model_changed.connect(self._drawn.clear)
        for signal in (session.changed, session.display.changed):
            signal.connect(self._follow_person)

    def show(self, people: list[Estimate], is_growing: bool = False) -> None:
        self.people, self.is_growing, self._in_boxes = people, is_growing, {}
        if not people:
            self._drawn.clear()
        self._choose_again()

    def add(self, estimate: Estimate) -> None:
        """Of someone whom a box was drawn around."""
        self._drawn.append(estimate)

    def _choose_again(self) -> None:
        self._chosen_for = None
        self._follow_person()

    def _follow_person(self) -> None:
        editor, display = self._session.editor, self._session.display
        key = (editor.pose if editor and editor.has_person else None, display.needs_estimate)
        if key != self._chosen_for:
            self._chosen_for, before = key, self.selected
            self.selected = self._choose()
            if self.selected is not before:
                self.changed.emit()

    def _choose(self) -> Estimate | None:
        editor, model, picture = self._session.editor, self._engine.model, self._session.pictures.current
        if not (editor and self.people):
            return None
        pose, first = editor.pose, self.people[0]
        if not editor.has_person:
            return first if first.poses or not self.is_growing else None
        own = estimate_for(pose, editor.skeleton, self.people + self._drawn, editor.photo.poses)
        if own or self.is_growing:
            return own
        # A few clicked joints don't say how large their person is.
        has_size = pose.box or (pose.complete and pose.labelled.any())
        can_read = model and model.can_find_everyone and self._session.display.needs_estimate
        if not (has_size and can_read and picture and picture.is_complete):
            return first
        box = bounding_box(pose, editor.skeleton, picture.size)
        for asked, estimate in self._in_boxes.items():
            if asked == box or shared_box(asked, box) > SAME_BOX:
                return estimate
        self._in_boxes[box], take = None, partial(self._take, self._in_boxes, box)
        self._engine.estimate_in_box(picture, box, take, lambda _: take(first))
        return None

    def _take(self, in_boxes: dict[Box, Estimate | None], box: Box, estimate: Estimate) -> None:
        in_boxes[box] = estimate
        self._choose_again()
