"""The user's own motion clips, which are remembered from one day to the next."""

import json
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, Signal

from posecore.body.bank import PoseBank, read_poses, with_bundled
from posecore.errors import PoseError

from ..jobs.worker import Worker
from ..session import Session


class Clips(QObject):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._worker = session, Worker(self)
        self.poses: dict[Path, PoseBank] = {}
        self.bank: PoseBank | None = None
        """None while there is only the bundled one."""
        if remembered := _remembered():
            self.add(remembered)

    @property
    def busy(self) -> bool:
        return self._worker.busy

    def add(self, paths: Sequence[Path]) -> None:
        """Only while not busy. Clips that can't be read are reported, and the others are added."""
        poses, problems = dict(self.poses), []

        def read() -> PoseBank:
            for path in paths:
                try:
                    poses[path] = read_poses(path)
                except PoseError as error:
                    problems.append(str(error))
            return with_bundled(poses.values())

        def done(bank: PoseBank) -> None:
            self._use(poses, bank)
            if problems:
                self._session.report("\n".join(f"Left out {problem}" for problem in problems[:5]))

        self._worker.run(read, done, self._refuse)
        self.changed.emit()

    def clear(self) -> None:
        self._use({}, None)

    def _use(self, poses: dict[Path, PoseBank], bank: PoseBank | None) -> None:
        self.poses, self.bank = poses, bank if poses else None
        QSettings().setValue("clips", json.dumps(list(map(str, poses))))
        self.changed.emit()

    def _refuse(self, problem: str) -> None:
        self._session.report(problem)
        self.changed.emit()


def _remembered() -> list[Path]:
    return list(map(Path, json.loads(str(QSettings().value("clips", "[]")))))
