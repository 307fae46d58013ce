"""Follows the selected person, and keeps the dock's pictures of them up to date off the UI thread."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from posecore.body.variation import Sampling
from posecore.data import edits
from posecore.data.mask import Mask
from posecore.data.pose import ABSENT, Depth, Pose
from posecore.estimation.overlay import Pixels
from posecore.synth.cutout import Stroke

from ..jobs.worker import Worker
from ..session import Session
from .clips import Clips
from .study import Request, Study, study


class Dials(NamedTuple):
    height: float = 0.0
    build: float = 0.0
    pose: int = 0


class Studio(QObject):
    """One job runs at a time, and the next is chosen when it ends, so a dragged slider queues nothing."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._worker = session, Worker(self)
        self.clips = Clips(session)
        self.study: Study | None = None
        """Of the selected person. After an edit it stays until the new one is there."""
        self.message = ""
        self.dials, self.sampling, self.seed = Dials(), Sampling(animate=True), 0
        self.preview: Pixels | None = None
        self.samples: list[Pixels] = []
        self.strokes: list[Stroke] = []
        """Those that the cut-out does not follow yet."""
        self._is_shown = self._shows_samples = False
        self._person: tuple[Path | None, int, int] | None = None
        self._request: Request | None = None
        self._done: dict[str, object] = {}
        """What each kind of job last ran on."""
        for signal in (session.changed, session.pictures.changed, self.clips.changed):
            signal.connect(self._follow)

    @property
    def busy(self) -> bool:
        return self._worker.busy or self.clips.busy

    @property
    def pose(self) -> Pose | None:
        return self._request.pose if self._request else None

    def show(self, is_shown: bool, with_samples: bool) -> None:
        """Nothing is worked out that nobody sees."""
        self._is_shown, self._shows_samples = is_shown, with_samples
        self._follow()

    def dial(self, **values: Any) -> None:
        self.dials = self.dials._replace(**values)
        self._work()

    def sample(self, **options: Any) -> None:
        """Draw other samples, with these options changed."""
        self.sampling, self.seed = replace(self.sampling, **options), self.seed + (not options)
        self._work()

    def flip(self, bone: int) -> None:
        if self.study and self.pose and (joint := self.study.request.joint(bone)) != ABSENT:
            depth = Depth(-(self.pose.depths[joint] or self.study.depth(bone)))
            self._store("Flip limb", edits.choose_depth(self.pose, joint, depth))

    def forget_depths(self) -> None:
        if self.pose:
            self._store("Reset depths", replace(self.pose, depths=np.zeros_like(self.pose.depths)))

    def brush(self, stroke: Stroke) -> None:
        self.strokes.append(stroke)
        self._work()

    def forget_mask(self) -> None:
        if self.pose:
            self._store("Reset cut-out", replace(self.pose, mask=None))

    def _store(self, title: str, pose: Pose) -> None:
        editor = self._session.editor
        assert editor
        poses = [pose if index == editor.person else other for index, other in enumerate(editor.photo.poses)]
        editor.document.change(title, {editor.name: edits.with_poses(editor.photo, poses)})
        self._session.refresh()

    def _follow(self) -> None:
        session, editor = self._session, self._session.editor
        person = (session.path, editor.person, len(editor.photo.poses)) if editor else None
        request = self._wanted()
        if person != self._person or request is None:
            self.study, self.preview, self.samples, self.strokes = None, None, [], []
            self._done.clear()
        self._person, self._request = person, request
        self._work()

    def _wanted(self) -> Request | None:
        editor, pictures = self._session.editor, self._session.pictures
        if editor is None or not editor.has_person or editor.pose.suggested:
            self.message = "Label a person, or accept a suggestion, to vary them."
            return None
        picture = pictures.current
        if picture is None or picture.path != self._session.path or not picture.is_complete:
            self.message = pictures.error or "Reading the photo…"
            return None
        poses, skeleton = editor.photo.accepted, editor.skeleton
        names = tuple(skeleton.joints[joint] for joint in editor.order(editor.pose))
        return Request(picture, tuple(poses), poses.index(editor.pose), skeleton, names, self.clips.bank)

    def _work(self) -> None:
        request, found = self._request, self.study
        if request and not self._worker.busy and (self._is_shown or self.strokes):
            if self.strokes and found and found.request.pose is request.pose:
                strokes = list(self.strokes)
                self._run(partial(found.brushed, strokes), partial(self._brushed, len(strokes)))
            elif self._is_new("study", request):
                self.message = "" if found else "Fitting the body…"
                self._run(partial(study, request), self._studied)
            elif found and found.subject and self._shows_samples:
                if self._is_new("preview", (found, self.dials)):
                    self._run(partial(found.dialled, *self.dials), partial(setattr, self, "preview"))
                elif self._is_new("samples", (found, self.sampling, self.seed)):
                    job = partial(found.samples, self.sampling, self.seed)
                    self._run(job, partial(setattr, self, "samples"))
        self.changed.emit()

    def _is_new(self, kind: str, inputs: object) -> bool:
        before, self._done[kind] = self._done.get(kind), inputs
        return before != inputs

    def _run(self, job: Callable[[], Any], done: Callable[[Any], object]) -> None:
        person = self._person

        def end(handle: Callable[[Any], object], result: object) -> None:
            if person == self._person and self._request:
                handle(result)
            self._work()

        self._worker.run(job, partial(end, done), partial(end, self._failed))

    def _studied(self, found: Study) -> None:
        self.study, self.message = found, _skipped(found.problem) if found.problem else ""
        if found.problem:
            self.preview, self.samples = None, []

    def _brushed(self, count: int, result: tuple[Study, Mask]) -> None:
        found, mask = result
        if self.strokes and self.pose is found.request.pose:
            del self.strokes[:count]
            self._done.clear()
            pose = replace(found.request.pose, mask=mask)
            # So that the next stroke need not wait for the new study.
            self.study = replace(found, request=replace(found.request, poses=(pose,), index=0))
            self._store("Correct cut-out", pose)

    def _failed(self, reason: str) -> None:
        self.study, self.preview, self.samples, self.strokes = None, None, [], []
        self.message = _skipped(reason)


def _skipped(reason: str) -> str:
    return f"This person would be skipped: {reason}."
