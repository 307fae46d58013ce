"""Runs the model in training on the open photo, whenever either changes."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from posecore.assist.people import in_box
from posecore.data.pose import Box, bounding_box
from posecore.estimation.results import Estimate

from ..assistant import Assistant
from ..document.picture import Picture
from ..jobs.worker import Worker
from ..session import Session
from .models import Models

if TYPE_CHECKING:
    from posecore.models.model import Model

SMALLEST_BOX = 16
"""Pixels."""
REST = 5
"""After an estimate, newer trees wait this many times as long as it took, to leave training the cores."""
LONGEST_REST_MS = 1000


def best_guess(model: "Model", picture: Picture, box: Box | None) -> Estimate:
    """A pose however unsure the model is."""
    from posecore.estimation.estimator import Estimator

    if box and model.can_find_everyone:
        return in_box(Estimator(model), picture.levels[0], box)
    return Estimator(model).estimate(picture.levels[0], min_score=0)


def selected_box(session: Session) -> Box | None:
    """Around the selected person, where the photo has several."""
    editor, picture = session.editor, session.pictures.current
    if not (editor and picture and len(editor.photo.poses) > 1 and (editor.pose.box or editor.pose.complete)):
        return None
    box = bounding_box(editor.pose, editor.skeleton, picture.size)
    return box if min(box[2:]) >= SMALLEST_BOX else None


def complete_picture(session: Session) -> Picture | None:
    """The open photo at full size. If it is not decoded yet, that is done next."""
    picture = session.pictures.current
    if picture and picture.path == session.path and picture.is_complete:
        return picture
    session.pictures.hurry()
    return None


class LiveMaps(QObject):
    def __init__(
        self, session: Session, assistant: Assistant, models: Models, is_blocked: Callable[[], bool]
    ) -> None:
        super().__init__(session)
        self._session, self._assistant, self._models = session, assistant, models
        self._is_blocked = is_blocked
        self._model: Model | None = None
        self._asked: tuple[Model, Path, Box | None] | None = None
        self._worker = Worker(self)
        self._rest = QTimer(self, singleShot=True)
        self._rest.timeout.connect(self._request)
        for signal in (session.opened, session.moved, session.pictures.changed):
            signal.connect(self._follow_photo)
        for signal in (session.changed, assistant.engine.model_changed):
            signal.connect(self._request)

    def show(self, model: "Model | None") -> None:
        self._model = model
        if model is None:
            self._asked = None
            self._assistant.show_live()
        self._request()

    def _follow_photo(self) -> None:
        if self._assistant.live_model is None:
            self._asked = None
        self._request()

    def _request(self) -> None:
        """One estimate at a time, always of the newest trees."""
        if self._model is None or self._worker.busy or not self._models.is_loaded:
            return
        picture = complete_picture(self._session)
        box = selected_box(self._session)
        if picture is None or self._asked == (asked := (self._model, picture.path, box)):
            return
        if not (self._rest.isActive() and self._asked and self._asked[1:] == asked[1:]):
            self._asked = asked
            job = partial(best_guess, self._model, picture, box)
            self._worker.run(job, partial(self._receive, *asked[:2], monotonic()), self._session.report)

    def _receive(self, model: "Model", path: Path, start: float, estimate: Estimate) -> None:
        self._rest.start(min(round(1000 * REST * (monotonic() - start)), LONGEST_REST_MS))
        if self._model and not self._is_blocked() and path == self._session.path:
            self._assistant.show_live(model, estimate)
        self._request()
