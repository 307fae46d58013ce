"""The page that writes a set, and lists who was skipped."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFormLayout,
    QLineEdit,
    QProgressBar,
    QSizePolicy,
    QSpinBox,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from posecore.synth.run import MAX_COUNT

from ..panels import prompts
from ..panels.widgets import column, configured, label, plain_tip, row, text_button
from ..session import Session
from .studio import Studio
from .writer import Writer


class SetPage(QWidget):
    def __init__(self, studio: Studio, writer: Writer, session: Session) -> None:
        super().__init__()
        self._studio, self._writer, self._session = studio, writer, session
        self.count = configured(QSpinBox(), minimum=1, maximum=MAX_COUNT, value=1000, singleStep=100)
        self.seed = configured(QSpinBox(), maximum=2**31 - 1)
        self.backgrounds = configured(QLineEdit(), placeholderText="Each person's own")
        self.out = QLineEdit()
        self.write = text_button(
            "Write", lambda: writer.worker.cancel() if writer.busy else self._start(), "primary"
        )
        self._progress = configured(QProgressBar(), textVisible=False)
        self.outcome = label(wrap=True)
        self.outcome.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.skipped = configured(QTreeWidget(), rootIsDecorated=False, uniformRowHeights=True)
        self.skipped.setHeaderLabels(["Skipped", "Person", "Reason"])
        self.skipped.setProperty("look", "flat")
        self.skipped.itemClicked.connect(self._open)
        self.skipped.itemActivated.connect(self._open)

        form = QFormLayout()
        form.addRow("Photos", self.count)
        form.addRow("Seed", self.seed)
        form.addRow("Backgrounds", self._with_chooser(self.backgrounds, "A folder of photos without people"))
        form.addRow("Save in", self._with_chooser(self.out, "A new or empty folder"))
        hint = label("Shapes and poses vary as on the Samples tab.", "quiet", wrap=True)
        options = column(form, hint, row(self._progress, None, self.write), None)
        results = column(self.outcome, self.skipped, None)
        results.setStretch(1, 100)
        layout = row(options, results, spacing=16)
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        writer.changed.connect(self._refresh)
        writer.worker.progressed.connect(self._show_progress)
        session.opened.connect(self._suggest_folder)
        self._suggest_folder()
        self._refresh()

    def _with_chooser(self, field: QLineEdit, title: str) -> QBoxLayout:
        def choose() -> None:
            if path := prompts.folder_to_open(self, title, self._session.folder.parent):
                field.setText(str(path))

        configured(field, toolTip=title, accessibleName=title)
        return row(field, text_button("…", choose), spacing=2)

    def _suggest_folder(self) -> None:
        self.out.setText(f"{self._session.folder}-synthetic")

    def _typed(self, field: QLineEdit) -> Path:
        """A bare name lies beside the open folder."""
        return prompts.typed_path(field.text(), self._session.folder.parent)

    def _start(self) -> None:
        if not self.out.text().strip():
            self._suggest_folder()
        sampling = self._studio.sampling
        self._writer.start(
            self._typed(self.out),
            self.count.value(),
            seed=self.seed.value(),
            sigmas=sampling.sigmas,
            gaussian=sampling.gaussian,
            animate=sampling.animate,
            clips=list(self._studio.clips.poses) if sampling.animate else [],
            backgrounds=self._typed(self.backgrounds) if self.backgrounds.text().strip() else None,
        )

    def _show_progress(self, _: str, done: int, total: int) -> None:
        self._progress.setRange(0, total)
        self._progress.setValue(done)

    def _refresh(self) -> None:
        writer = self._writer
        self.write.setText("Cancel" if writer.busy else "Write")
        self._progress.setVisible(writer.busy)
        self._show_progress("", 0, 0)
        self.outcome.setText(writer.outcome)
        self.skipped.clear()
        for skipped in writer.result.skipped if writer.result else ():
            item = QTreeWidgetItem(self.skipped, [skipped.path.name, str(skipped.person + 1), skipped.reason])
            item.setData(0, Qt.ItemDataRole.UserRole, str(skipped.path))
            item.setToolTip(2, plain_tip(skipped.reason))
        self.skipped.setVisible(self.skipped.topLevelItemCount() > 0)
        self.skipped.resizeColumnToContents(1)

    def _open(self, item: QTreeWidgetItem) -> None:
        session = self._session
        name = session.document and session.document.store.name_of(
            Path(item.data(0, Qt.ItemDataRole.UserRole))
        )
        if name:
            session.go_to(name)
            editor, person = session.editor, int(item.text(1)) - 1
            if editor and person < len(editor.photo.accepted):
                editor.select(editor.photo.poses.index(editor.photo.accepted[person]), None)
