"""Estimates for the open photo: ask the engine, keep the maps, and offer the pose as a suggestion."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from posecore.assist.suggestions import NO_SHARED_JOINTS, poses_in
from posecore.data.edits import with_suggestions
from posecore.data.labels import Status
from posecore.data.pose import Pose, match_pose
from posecore.data.sides import view_order
from posecore.data.skeleton import Skeleton
from posecore.results import Estimate

from .display import View
from .jobs.engine import Engine
from .session import Session

if TYPE_CHECKING:
    from posecore.model import Model


class Assistant(QObject):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.engine = Engine(self)
        self.live_model: Model | None = None
        """The model in training, while `estimate` is its own."""
        self._estimate: Estimate | None = None
        self._live: Estimate | None = None
        self._scored: Pose | None = None
        self._session = session
        self._path: Path | None = None
        self._is_wanted = self._is_requested = self._was_asked_for = False
        session.opened.connect(self._forget)
        session.moved.connect(self._follow_photo)
        session.pictures.changed.connect(self._request)
        session.display.changed.connect(self._estimate_if_needed)
        self.engine.estimated.connect(self._receive)
        self.engine.model_changed.connect(self._follow_model)
        self.engine.failed.connect(self._give_up)

    @property
    def estimate(self) -> Estimate | None:
        """Of the open photo. The trees grown so far are shown, but never suggest a label."""
        return self._live or self._estimate

    @property
    def model(self) -> "Model | None":
        """The one whose maps are shown."""
        return self.live_model or self.engine.model

    @property
    def is_waiting(self) -> bool:
        return self._is_wanted

    @property
    def comparison(self) -> list[Pose]:
        """The estimate as the view shows it, where a person's own label stands in a suggestion's place."""
        editor = self._session.editor
        if editor is None:
            return []
        order = partial(view_order, skeleton=editor.skeleton, observer=editor.observer)
        if self._scored and len(self._scored.points) == len(editor.skeleton):
            return [self._scored.take(order(self._scored.points))]
        if not self._live and (not self._was_asked_for or editor.photo.status is Status.SUGGESTED):
            return []
        return [pose.take(order(pose.points)) for pose in self._poses(self.estimate)]

    def show_live(self, model: "Model | None" = None, estimate: Estimate | None = None) -> None:
        """Show what a model in training makes of the open photo, or with none, stop doing so."""
        self.live_model, self._live = model, estimate
        self.changed.emit()

    def compare_with(self, pose: Pose, skeleton: Skeleton) -> None:
        """Show the pose that an evaluation scored on the open photo. It never becomes a suggestion."""
        if document := self._session.document:
            self._scored = match_pose(pose, skeleton, document.skeleton) if pose.labelled.any() else None
            self.changed.emit()

    def ask(self) -> None:
        """The Estimate command."""
        self._scored = None
        if self._session.display.view is View.PHOTO:
            self._session.display.reveal_skeleton()
        self._was_asked_for = True
        self._want()

    def open_for_labelling(self, name: str | None) -> None:
        session = self._session
        if not name:
            session.said.emit("No other photo in the list is waiting for labels")
            return
        session.go_to(name)
        if session.editor and session.editor.photo.status is Status.UNLABELLED:
            self._want()

    def abandon(self) -> None:
        """Stop waiting for an estimate, so that it changes nothing when it comes."""
        self._is_wanted = self._is_requested = False
        self.changed.emit()

    def dismiss_comparison(self) -> None:
        self._scored = None
        if not self._is_wanted:
            self._was_asked_for = False

    def _forget(self) -> None:
        self._estimate = self._live = self._scored = self.live_model = self._path = None
        self._is_wanted = self._is_requested = self._was_asked_for = False

    def _follow_photo(self) -> None:
        if self._session.path != self._path:
            self._forget()
            self._path = self._session.path
            self._estimate_if_needed()
            self.changed.emit()

    def _follow_model(self) -> None:
        if self._estimate is not None:
            self._want()

    def _estimate_if_needed(self) -> None:
        editor, display = self._session.editor, self._session.display
        if editor is None or self._estimate is not None:
            return
        if display.view.has_maps or (display.suggest_on_arrival and editor.photo.status is Status.UNLABELLED):
            self._want()

    def _want(self) -> None:
        editor = self._session.editor
        self._is_wanted = editor is not None
        if editor and not editor.photo.poses:
            editor.select(0, None)
        self._request()
        self.changed.emit()

    def _request(self) -> None:
        pictures = self._session.pictures
        picture = pictures.current
        if pictures.error:
            self._is_wanted = False
        if not self._is_wanted or self._is_requested:
            return
        if picture and picture.path == self._path and picture.is_complete:
            self._is_requested = True
            self.engine.estimate(picture)
        else:
            pictures.hurry()

    def _give_up(self, message: str) -> None:
        self.abandon()
        self._session.report(message)

    def _receive(self, path: Path, estimate: Estimate) -> None:
        editor = self._session.editor
        if path != self._path or editor is None or not self._is_wanted:
            return
        self._estimate, self._is_wanted, self._is_requested = estimate, False, False
        photo, poses = editor.photo, self._poses(estimate)
        if estimate.poses and not poses:
            self._session.report(NO_SHARED_JOINTS)
        elif self._was_asked_for or photo.status is Status.UNLABELLED:
            suggested = with_suggestions(photo, poses, editor.skeleton)
            if suggested.status is Status.SUGGESTED or len(suggested.poses) != len(photo.poses):
                editor.replace_photo("Estimate" if self._was_asked_for else None, suggested)
                self._was_asked_for = False
        self.changed.emit()

    def _poses(self, estimate: Estimate | None) -> list[Pose]:
        document = self._session.document
        return poses_in(document.skeleton, estimate) if estimate and document else []
