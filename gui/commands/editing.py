"""Edits that reach beyond one pose: whole photos, selections, the skeleton, and the history."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from posecore.data import edits
from posecore.data.labels import LabelledPhoto, counted
from posecore.data.photos import PHOTO_SUFFIXES, photo_size
from posecore.data.skeleton import load_skeleton
from posecore.data.store import Edit
from posecore.running.progress import Progress

from ..document import photo_edits
from ..document.document import MANY_PHOTOS, Document, Step
from ..document.editor import Editor
from ..panels import prompts
from ..panels.curtain import Curtain
from ..session import Session


class Editing:
    def __init__(self, window: QWidget, session: Session, curtain: Curtain) -> None:
        self._window, self._session, self._curtain = window, session, curtain

    @property
    def _document(self) -> Document:
        assert self._session.document
        return self._session.document

    @property
    def _editor(self) -> Editor:
        assert self._session.editor
        return self._session.editor

    def undo(self) -> None:
        self._step_through_history("Undid", self._document.done[-1], self._document.undo)

    def redo(self) -> None:
        self._step_through_history("Redid", self._document.undone[-1], self._document.redo)

    def save(self) -> None:
        """Edits save themselves, so this only has work to do after a failure."""
        self._session.saver.save()
        if not self._document.needs_saving:
            self._session.said.emit("Every edit is saved as you make it")

    def change_photos(self, title: str, change: Callable[[LabelledPhoto], LabelledPhoto]) -> None:
        """Change the photos selected in the browser, as one step."""
        document, names = self._document, self._session.selection or [self._editor.name]

        def job(_: Progress | None = None) -> int:
            pairs = ((name, document.get(name)) for name in names)
            changed = {name: new for name, old in pairs if (new := change(old)) != old}
            if changed:
                document.change(title, changed)
            return len(changed)

        def finish(count: int) -> None:
            if count:
                self._editor.start()
            self._session.refresh()
            self._session.said.emit(
                f"{title}: {counted(count, 'photo')}" if count else f"{title}: nothing to change"
            )

        if len(names) > MANY_PHOTOS:
            self._curtain.run(title, job, finish, cancellable=False)
        else:
            finish(job())

    def accept(self) -> None:
        self._session.display.reveal_skeleton()
        self._editor.finish_drafts()
        if self._session.selection or any(pose.suggested for pose in self._editor.photo.poses):
            self.change_photos("Accept suggestions", photo_edits.accept_suggestions)

    def toggle_skipped(self) -> None:
        skipped = not self._editor.photo.skipped
        self.change_photos("Skip" if skipped else "Unskip", partial(photo_edits.set_skipped, skipped))

    def toggle_nobody(self) -> None:
        if self._editor.photo.accepted:
            self._session.said.emit("Someone is labelled here. Remove them first with Shift+Del")
            self._session.refresh()
            return
        nobody = not self._editor.photo.nobody
        self.change_photos(
            "Nobody here" if nobody else "Somebody here", partial(photo_edits.set_nobody, nobody)
        )

    def tag(self, split: str | None) -> None:
        self.change_photos(f"Tag {split}" if split else "Remove tag", partial(photo_edits.tag, split))

    def nudge(self, dx: int, dy: int) -> None:
        if picture := self._session.pictures.current:
            self._editor.nudge(dx, dy, picture.size)

    def copy_previous(self) -> None:
        """Suggest the people of the nearest labelled photo before this one."""
        session, editor = self._session, self._editor
        names = reversed(session.names[max(session.row - MANY_PHOTOS, 0) : session.row])
        earlier = (self._document.get(name) for name in names if name not in self._document.store.missing)
        source = next(
            (photo for photo in earlier if any(pose.labelled.any() for pose in photo.accepted)), None
        )
        if source is None or session.pictures.current is None:
            session.said.emit("No photo just before this one has a pose to copy")
            return
        scale = session.pictures.current.size[1] / photo_size(source.path)[1]
        copies = [edits.copy_pose(pose, scale) for pose in source.accepted if pose.labelled.any()]
        photo = edits.with_suggestions(editor.photo, copies, editor.skeleton)
        if len(photo.poses) == len(photo.accepted):
            session.said.emit("A copy never replaces this photo's own labels")
        else:
            editor.replace_photo("Copy previous pose", photo)

    def relink(self) -> None:
        document, missing = self._document, self._editor.name
        path = prompts.file_to_open(
            self._window, f"Find {missing}", self._session.folder, {"Photos": PHOTO_SUFFIXES}
        )
        if path is None:
            return

        def job(_: Progress) -> None:
            document.settle()
            document.restructure("Relink photo", document.store.relinking(missing, path))

        self._curtain.run(
            "Relinking", job, lambda _: self._session.reload(document.store.name_of(path)), False
        )

    def choose_skeleton(self) -> None:
        if path := prompts.file_to_open(
            self._window, "Open a skeleton", self._session.folder, {"Skeletons": (".json",)}
        ):
            self.change_skeleton(path)

    def change_skeleton(self, name: str | Path) -> None:
        document, skeleton = self._document, load_skeleton(name)

        def plan(_: Progress) -> tuple[Edit, int]:
            document.settle()
            return document.store.changing_skeleton(skeleton)

        def apply(planned: tuple[Edit, int]) -> None:
            edit, dropped = planned
            text = f"This drops {counted(dropped, 'labelled joint')}. Undo brings them back."
            if dropped and not prompts.confirm(self._window, "Change the skeleton", text, "Change"):
                self._session.reload()
                return
            title = "Change skeleton"
            self._curtain.run(
                title, lambda _: document.restructure(title, edit), lambda _: self._session.reload(), False
            )

        if skeleton != document.skeleton:
            self._curtain.run("Change skeleton", plan, apply, cancellable=False)

    def _step_through_history(self, verb: str, step: Step, move: Callable[[], Step]) -> None:
        session = self._session

        def finish(_: Step) -> None:
            if step.structural:
                session.reload()
            elif len(step.edit.photos) == 1:
                session.go_to(next(iter(step.edit.photos)))
            if session.editor:
                session.editor.resume()
            session.refresh()
            session.said.emit(f"{verb}: {step.title}")

        if step.is_slow:
            self._curtain.run(step.title, lambda _: move(), finish, cancellable=False)
        else:
            finish(move())
