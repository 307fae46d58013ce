"""Checks the open folder's labels while labelling goes on, and shows and fixes what is found."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from posecore.running.tasks import Task

from ..assistant import Assistant
from ..document.document import Document
from ..jobs.background import Background
from ..session import Session
from ..training.request import own_labels

if TYPE_CHECKING:
    from posecore.checks import Finding, Report


class Checker(QObject):
    changed = Signal()

    def __init__(self, session: Session, assistant: Assistant) -> None:
        super().__init__(session)
        self.session, self._assistant = session, assistant
        self.background = Background(self)
        self.report: Report | None = None
        self.problem = ""
        session.opened.connect(self._forget)

    @property
    def busy(self) -> bool:
        return self.background.busy

    def start(self) -> None:
        if (document := self.session.document) and not self.busy:
            prepare = partial(_task, document, self._assistant.engine.model_path)
            self.background.start(prepare, self._end, partial(self._end, None))
            self.problem = ""
            self.changed.emit()

    def cancel(self) -> None:
        self.background.abandon()
        self.changed.emit()

    def name_of(self, path: Path) -> str:
        return (self.session.document and self.session.document.store.name_of(path)) or ""

    def is_open(self, finding: "Finding") -> bool:
        """Read from the labels, so an undo opens a finding again and a fix by hand closes it."""
        document = self.session.document
        return bool(document and finding.is_open(document.get(self.name_of(finding.path))))

    def show(self, finding: "Finding") -> None:
        """Go to the photo, select the joint, and draw the corrected pose beside the label."""
        session = self.session
        session.go_to(name := self.name_of(finding.path))
        session.display.reveal_skeleton()
        self._assistant.dismiss_comparison()
        if (editor := session.editor) and editor.name == name:
            if (person := finding.person_in(editor.photo)) is not None:
                pose = editor.photo.poses[person]
                self._assistant.compare_with(finding.mended(pose), finding.skeleton)
                editor.select(person, int(editor.order(pose)[finding.joints[0]]))
            session.changed.emit()

    def fix(self, finding: "Finding") -> None:
        if not self.is_open(finding):
            return
        self.show(finding)
        if (editor := self.session.editor) and editor.name == self.name_of(finding.path):
            person, title = editor.person, f"Fix {finding.kind}"
            self._assistant.dismiss_comparison()
            editor.replace_photo(title, finding.fixed(editor.photo))
            editor.select(person, None)
            self.session.said.emit(f"{title}: done. Ctrl+Z undoes it")

    def _forget(self) -> None:
        self.background.abandon()
        self._end(None)

    def _end(self, report: "Report | None", problem: str = "") -> None:
        self.report, self.problem = report, problem
        self.changed.emit()


def _task(document: Document, model: Path | None) -> Task:
    from posecore.checks import check_labels

    return partial(check_labels, own_labels(document), model)
