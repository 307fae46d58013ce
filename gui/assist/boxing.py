"""A box drawn around someone who was missed becomes a suggestion."""

from functools import partial

from PySide6.QtCore import QObject

from posecore.assist.suggestions import NO_SHARED_JOINTS, poses_in
from posecore.data.edits import with_suggestion
from posecore.data.pose import Box
from posecore.errors import PoseError
from posecore.estimation.results import Estimate

from ..assistant import Assistant
from ..document.editor import Editor
from ..panels.curtain import Curtain
from ..session import Session


class Boxing(QObject):
    def __init__(self, session: Session, assistant: Assistant, curtain: Curtain) -> None:
        super().__init__(session)
        self._session, self._engine, self._curtain = session, assistant.engine, curtain
        self._crowd = assistant.crowd

    @property
    def is_possible(self) -> bool:
        model = self._engine.model
        return self._session.pictures.current is not None and (model is None or model.can_find_everyone)

    def toggle(self) -> None:
        if editor := self._session.editor:
            self._session.display.reveal_skeleton()
            self._session.pictures.hurry()
            self._engine.warm_up()
            editor.set_boxing(not editor.is_boxing)

    def estimate_in(self, box: Box) -> None:
        session = self._session
        if session.editor and (picture := session.pictures.current):
            self._engine.estimate_in_box(picture, box, partial(self._offer, session.editor), session.report)

    def _offer(self, editor: Editor, estimate: Estimate) -> None:
        session = self._session
        if editor is not session.editor or self._curtain.busy:
            return
        poses = poses_in(editor.skeleton, estimate)
        if not poses:
            session.report(NO_SHARED_JOINTS if estimate.poses else "No person fits in that box.")
            return
        try:
            photo = with_suggestion(editor.photo, poses[0], editor.skeleton)
        except PoseError as error:
            session.said.emit(str(error))
            return
        self._crowd.add(estimate)
        editor.replace_photo("Person from a box", photo)
        editor.select(len(photo.poses) - 1, None)
