"""Estimates for the open photo: ask the engine, keep the maps, and offer the poses as suggestions."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, Signal

from posecore.assist.suggestions import NO_SHARED_JOINTS, poses_in
from posecore.data.edits import with_others, with_suggestions
from posecore.data.labels import LabelledPhoto, Status
from posecore.data.pose import Pose, match_pose
from posecore.data.skeleton import Skeleton
from posecore.estimation.results import Estimate

from .assist.crowd import Crowd
from .display import View
from .document.editor import as_shown
from .jobs.engine import Engine
from .session import Session

if TYPE_CHECKING:
    from posecore.models.model import Model


class Assistant(QObject):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.engine = Engine(self)
        self.live_model: Model | None = None
        """The model in training, while `estimate` is its own."""
        self.crowd = Crowd(session, self.engine)
        self._offered: LabelledPhoto | None = None
        """The photo as the first estimate left it, until the other people have been offered too."""
        self._step: object = None
        """What makes one undo step of both offers. None if nobody asked for them."""
        self._unfinished: set[Path] = set()
        """Photos that were left before the other people were found."""
        self._live: Estimate | None = None
        self._scored: Pose | None = None
        self._session = session
        self._path: Path | None = None
        self._tried: Path | None = None
        self._is_wanted = self._is_requested = self._was_asked_for = False
        session.opened.connect(self._forget)
        session.moved.connect(self._follow_photo)
        session.pictures.changed.connect(self._request)
        session.display.changed.connect(self._estimate_if_needed)
        self.engine.estimated.connect(self._receive)
        self.engine.found_everyone.connect(self._receive_everyone)
        self.crowd.changed.connect(self.changed)
        session.changed.connect(self._offer_others, Qt.ConnectionType.QueuedConnection)
        self.engine.model_changed.connect(self._follow_model)
        self.engine.failed.connect(self._give_up)

    @property
    def estimate(self) -> Estimate | None:
        """Of the selected person. The trees grown so far are shown, but never suggest a label."""
        return self._live or self.crowd.selected

    @property
    def model(self) -> "Model | None":
        """The one whose maps are shown."""
        return self.live_model or self.engine.model

    @property
    def is_waiting(self) -> bool:
        """For the first skeleton, or the word that there is nobody."""
        return self._is_wanted or (self.crowd.is_growing and not self.crowd.people[0].poses)

    @property
    def comparison(self) -> list[Pose]:
        """The estimate as the view shows it, where a person's own label stands in a suggestion's place."""
        editor = self._session.editor
        if editor is None:
            return []
        if self._scored and len(self._scored.points) == len(editor.skeleton):
            return [as_shown(self._scored, editor.skeleton, editor.observer)]
        if not self._live and (not self._was_asked_for or editor.photo.status is Status.SUGGESTED):
            return []
        poses = poses_in(editor.skeleton, *([self._live] if self._live else self.crowd.people))
        return [as_shown(pose, editor.skeleton, editor.observer) for pose in poses]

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

    def suggest_next(self, next_photo: Callable[[], str | None]) -> None:
        """For the open photo if it still waits for its first estimate, or else for the next one."""
        session, editor = self._session, self._session.editor
        is_untried = self._tried != self._path and not session.pictures.error
        if editor and editor.photo.status is Status.UNLABELLED and is_untried:
            self._want()
            return
        if not (name := next_photo()):
            session.said.emit("No other photo in the list is waiting for labels")
            return
        session.go_to(name)
        if session.editor and session.editor.photo.status is Status.UNLABELLED:
            self._want()

    def abandon(self) -> None:
        """Stop waiting for an estimate, so that it changes nothing when it comes."""
        self._is_wanted = self._is_requested = False
        self._offered = None
        self.changed.emit()

    def dismiss_comparison(self) -> None:
        self._scored = None
        if not self._is_wanted:
            self._was_asked_for = False

    def _forget(self) -> None:
        if self._offered and self._path:
            self._unfinished.add(self._path)
        self._offered = self._live = self._scored = self.live_model = self._path = None
        self._is_wanted = self._is_requested = self._was_asked_for = False
        self.crowd.show([])

    def _follow_photo(self) -> None:
        if self._session.path != self._path:
            self._forget()
            self._path = self._session.path
            self._estimate_if_needed()
            self.changed.emit()

    def _follow_model(self) -> None:
        if self.crowd.people:
            self._want()

    def _estimate_if_needed(self) -> None:
        editor, display = self._session.editor, self._session.display
        if editor is None or self.crowd.people:
            return
        is_due = display.suggest_on_arrival and editor.photo.status is Status.UNLABELLED
        if display.needs_estimate or is_due or self._is_unfinished(editor.photo):
            self._want()

    def _is_unfinished(self, photo: LabelledPhoto) -> bool:
        return self._path in self._unfinished and photo.status is Status.SUGGESTED

    def _want(self) -> None:
        editor = self._session.editor
        self._is_wanted, self._tried = editor is not None, self._path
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

    def _receive(self, path: Path, first: Estimate) -> None:
        session, editor, model = self._session, self._session.editor, self.engine.model
        if path != self._path or editor is None or not self._is_wanted:
            return
        self._is_wanted = self._is_requested = False
        photo, picture = editor.photo, session.pictures.current
        goes_on = False
        if session.display.everyone and model and model.can_find_everyone and picture:
            goes_on = True
            self.engine.find_others(picture, first)
        self.crowd.show([first], goes_on)
        self._offered, self._step = None, object() if self._was_asked_for else None
        if first.poses and not poses_in(editor.skeleton, first):
            session.report(NO_SHARED_JOINTS)
        elif self._was_asked_for or photo.status is Status.UNLABELLED:
            # Suggestions that are there don't vanish for the time of the search.
            if not goes_on or (first.poses and len(photo.poses) - len(photo.accepted) < 2):
                self._offer(with_suggestions(photo, poses_in(editor.skeleton, first), editor.skeleton))
            self._offered = editor.photo if goes_on else None
        elif goes_on and self._is_unfinished(photo):
            self._offered = photo
        self._unfinished.discard(path)
        self.changed.emit()

    def _receive_everyone(self, first: Estimate, people: list[Estimate]) -> None:
        if self.crowd.people == [first]:
            self.crowd.show(people)
            self._offer_others()
            self.changed.emit()

    def _offer_others(self) -> None:
        """What was edited meanwhile stands, and nobody comes back after an undo or a discarding."""
        editor, offered = self._session.editor, self._offered
        if editor is None or offered is None or self.crowd.is_growing or editor.is_dragging:
            return
        self._offered = None
        photo, poses = editor.photo, poses_in(editor.skeleton, *self.crowd.people)
        if photo.poses == offered.poses:
            is_busy = bool(photo.poses) and editor.joint is not None
            self._offer(with_suggestions(photo, poses, editor.skeleton), keep_selection=is_busy)
        elif len(photo.poses) >= len(offered.poses):
            self._offer(with_others(photo, poses, editor.skeleton), keep_selection=True)

    def _offer(self, photo: LabelledPhoto, keep_selection: bool = False) -> None:
        editor = self._session.editor
        if editor and photo.poses != editor.photo.poses:
            editor.replace_photo("Estimate" if self._step else None, photo, self._step, keep_selection)
            self._was_asked_for = False
