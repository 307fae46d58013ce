"""Reads the photo around each suggestion on it, so that a drag can be followed at once."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from posecore.assist.drafts import untouched
from posecore.data.pose import Pose
from posecore.data.skeleton import Skeleton
from posecore.estimation.overlay import Pixels

from ..document.editor import Editor, Point
from ..jobs.engine import Engine
from ..jobs.worker import Worker
from ..session import Session

if TYPE_CHECKING:
    from posecore.assist.resolver import Resolver
    from posecore.estimation.estimator import Estimator

MOST_PEOPLE = 12
"""Each takes a few megabytes. In a larger crowd, the others are read when they are selected."""


def _prepare(estimator: "Estimator", photo: Pixels, pose: Pose, skeleton: Skeleton) -> "Resolver":
    from posecore.assist.resolver import Resolver  # It imports numba.

    return Resolver(estimator, photo, pose, skeleton)


class Following(QObject):
    def __init__(self, session: Session, engine: Engine) -> None:
        super().__init__(session)
        self._session, self._engine = session, engine
        self._editor: Editor | None = None
        self._resolvers: list[Resolver] = []
        self._has_failed = self._has_asked = False
        self._worker = Worker(self)
        for signal in (
            session.changed,
            session.pictures.changed,
            session.display.changed,
            engine.model_changed,
        ):
            signal.connect(self._keep_up)

    @property
    def busy(self) -> bool:
        return self._worker.busy

    def _pin(self, pose: Pose, joint: int, point: Point) -> Pose | None:
        resolver = self._resolver_for(pose) if self._session.display.follow_drags else None
        may_turn = self._editor is not None and not self._editor.observer
        return resolver.pin(pose, joint, point, may_turn) if resolver else None

    def _resolver_for(self, pose: Pose) -> "Resolver | None":
        if not untouched(pose).any():
            return None
        return next((resolver for resolver in self._resolvers if resolver.is_for(pose)), None)

    def _keep_up(self) -> None:
        session, editor, estimator = self._session, self._session.editor, self._engine.estimator
        if editor is not self._editor:
            self._editor, self._resolvers, self._has_failed = editor, [], False
            if editor:
                editor.pin = self._pin
        if (
            editor is None
            or editor.is_dragging
            or self.busy
            or self._has_failed
            or not session.display.follow_drags
        ):
            return
        self._resolvers = [kept for kept in self._resolvers if kept.model is self._engine.model]
        drafts = [editor.draft, *map(editor.as_draft, editor.photo.poses[: MOST_PEOPLE - 1])]
        pose = next((pose for pose in drafts if untouched(pose).any() and not self._resolver_for(pose)), None)
        picture = session.pictures.current
        if pose is None:
            return
        if estimator is None:
            if not self._has_asked:  # Once, or a model that can't be loaded would be tried for ever.
                self._has_asked = True
                self._engine.warm_up()
        elif picture and picture.is_complete and picture.path == session.path:
            job = partial(_prepare, estimator, picture.levels[0], pose, editor.skeleton)
            self._worker.run(job, partial(self._take, editor), self._give_up)
        else:
            session.pictures.hurry()

    def _take(self, editor: Editor, resolver: "Resolver") -> None:
        if editor is self._editor:
            self._resolvers = [resolver, *self._resolvers[: 2 * MOST_PEOPLE]]
        self._keep_up()

    def _give_up(self, message: str) -> None:
        self._has_failed = True
        self._session.report(f"Joints can't follow a drag on this photo: {message}")
