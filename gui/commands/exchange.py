"""Labels in and out: import, export, and saving what the canvas shows."""

from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QWidget

from posecore.data.formats import LABEL_SUFFIXES, read_labels, write_labels
from posecore.data.formats.detection import POSE_SUFFIX
from posecore.data.importing import ImportPlan, plan_import
from posecore.data.labels import LabelSet, counted
from posecore.data.photos import OVERLAY_SUFFIX
from posecore.errors import PoseError
from posecore.estimation import overlay
from posecore.running.progress import Progress

from ..canvas.canvas import Canvas
from ..display import View
from ..panels import prompts
from ..panels.conflicts import ConflictDialog
from ..panels.curtain import Curtain
from ..panels.export import ExportChoice, ExportDialog
from ..session import Session


class Exchange:
    def __init__(self, window: QWidget, session: Session, canvas: Canvas, curtain: Curtain) -> None:
        self._window, self._session, self._canvas, self._curtain = window, session, canvas, curtain

    def choose_import(self, folder: bool = False) -> None:
        start = self._session.folder
        if folder:
            path = prompts.folder_to_open(self._window, "Import a folder of labels", start)
        else:
            path = prompts.file_to_open(self._window, "Import labels", start, {"Labels": LABEL_SUFFIXES})
        if path:
            self.import_labels(path)

    def import_labels(self, path: Path) -> None:
        document = self._session.document
        assert document

        def job(progress: Progress) -> ImportPlan:
            document.settle()
            return plan_import(document.store, read_labels(path, suggestions=True, progress=progress))

        self._curtain.run("Reading labels", job, self.offer_import)

    def offer_import(self, plan: ImportPlan) -> None:
        document = self._session.document
        taken: list[str] = []
        assert document
        if plan.conflicts:
            dialog = ConflictDialog(self._window, plan, document.skeleton)
            is_accepted, taken = dialog.exec(), dialog.taken()
            dialog.deleteLater()
            if not is_accepted:
                return
        edit = plan.edit(replace=taken)
        counts = (
            (plan.unchanged, "{} had the same labels already."),
            (len(plan.conflicts) - len(taken), "{} kept your labels."),
        )
        notes = [text.format(counted(count, "photo")) for count, text in counts if count] + plan.notes
        if not edit.photos:
            self._finish("Nothing was imported.", notes)
            return
        summary = f"Imported the labels of {counted(len(edit.photos), 'photo')}. Ctrl+Z undoes it."
        self._curtain.run(
            "Importing",
            lambda _: document.restructure("Import", edit),
            lambda _: self._finish(summary, notes),
            cancellable=False,
        )

    def choose_export(self) -> None:
        assert self._session.document
        dialog = ExportDialog(self._window, self._session.document)
        if dialog.exec():
            self.export(dialog.choice())
        dialog.deleteLater()

    def export(self, choice: ExportChoice) -> None:
        document = self._session.document
        assert document

        def job(progress: Progress) -> list[str]:
            labels = document.labels(choice.suggestions)
            if not labels.photos:
                raise PoseError("There is nothing to export: no photo has a label yet.")
            notes = write_labels(labels, choice.target, choice.format, choice.sides, progress)
            return [
                f"Exported {counted(len(labels.photos), 'photo')} to {choice.target}",
                *notes,
                *labels.notes,
            ]

        self._curtain.run("Exporting", job, lambda notes: self._session.noticed.emit("\n".join(notes), False))

    def save_pose(self) -> None:
        editor = self._session.editor
        if editor is None or not editor.photo.poses:
            raise PoseError("This photo has no pose to save yet. Press E to estimate one.")
        photo = editor.photo
        suggestion = photo.path.with_name(photo.path.name + POSE_SUFFIX)
        if path := prompts.file_to_save(
            self._window, "Save the pose", suggestion, {"COCO keypoints": (".json",)}
        ):
            sources = [self._session.folder / source for source in editor.document.store.imported]
            labels = LabelSet(editor.skeleton, [photo], sources=sources)
            self._curtain.run("Saving", lambda _: write_labels(labels, path), lambda _: self._saved(path))

    def save_overlay(self) -> None:
        """Each pane of the view, at the photo's own size."""
        editor, picture, display = self._session.editor, self._session.pictures.current, self._session.display
        if editor is None or picture is None:
            return
        suggestion = picture.path.with_name(picture.path.name + OVERLAY_SUFFIX)
        path = prompts.file_to_save(
            self._window, "Save the overlay", suggestion, {"Pictures": (".jpg", ".png")}
        )
        if path is None:
            return
        store = editor.document.store
        name = store.name_of(path)
        if path.exists() and (path.samefile(picture.path) or (name and editor.document.get(name).poses)):
            raise PoseError(f"{path}: is one of the photos being labelled; choose another name")
        panes = [(view, self._canvas.heat(view)) for view in self._canvas.shown]
        people = [pose.points for pose in editor.people]

        def job(_: Progress) -> None:
            photo = picture.completed().levels[0]
            drawn = [
                overlay.draw_maps(photo, heat.maps, heat.rgba, display.opacity)
                if heat
                else overlay.draw_skeletons(photo, people if view is View.SKELETON else [], editor.skeleton)
                for view, heat in panes
            ]
            overlay.save_picture(np.hstack(drawn), path)

        self._curtain.run("Saving", job, lambda _: self._saved(path), cancellable=False)

    def _saved(self, path: Path) -> None:
        self._session.said.emit(f"Saved {path}")

    def _finish(self, summary: str, notes: list[str]) -> None:
        self._session.reload()
        self._session.noticed.emit("\n".join([summary, *notes]), False)
