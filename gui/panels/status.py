"""The status bar: passing remarks, the engine's progress, the model, and whether edits are saved."""

from PySide6.QtWidgets import QProgressBar, QStatusBar

from ..jobs.engine import Engine
from ..session import Session
from .widgets import configured, label, plain_tip

REMARK_MS = 5000


class StatusBar(QStatusBar):
    def __init__(self, session: Session, engine: Engine) -> None:
        super().__init__(sizeGripEnabled=False)
        self._session, self._engine = session, engine
        self.stage, self.model, self.saved = label(), label(look="quiet"), label(look="quiet")
        self._place = label(look="quiet")
        self._place.setMinimumWidth(1)
        self._progress = configured(QProgressBar(), textVisible=False, visible=False)
        self._progress.setFixedWidth(140)
        self.addWidget(self._place)
        for widget in (self.stage, self._progress, self.saved, self.model):
            widget.setContentsMargins(6, 0, 6, 0)
            self.addPermanentWidget(widget)
        self.setContentsMargins(6, 0, 0, 0)
        session.said.connect(lambda text: self.showMessage(text, REMARK_MS))
        session.moved.connect(self.clearMessage)
        session.saver.changed.connect(self._show_saving)
        for signal in (session.moved, session.pictures.changed):
            signal.connect(self._show_place)
        engine.progressed.connect(self._show_progress)
        engine.model_changed.connect(self._show_model)

    def _show_progress(self, stage: str, done: int, total: int) -> None:
        self.stage.setText(stage)
        self._progress.setVisible(bool(stage))
        self._progress.setRange(0, total)
        self._progress.setValue(done)

    def _show_model(self) -> None:
        self.model.setText(f"Model: {self._engine.title}")

    def _show_place(self) -> None:
        session, parts = self._session, []
        if session.editor:
            parts = [f"{session.row + 1:,} / {len(session.names):,}", session.editor.name]
        if picture := session.pictures.current:
            parts.append("{} × {}".format(*picture.size))  # noqa: RUF001
        if session.editor and session.editor.photo.synthetic_from:
            parts.append("synthetic")
        self._place.setText("    ".join(parts))

    def _show_saving(self) -> None:
        document = self._session.document
        is_kept = document is not None and document.is_kept
        saver = self._session.saver
        state = "NOT SAVED" if saver.is_failing else "Saving" if saver.busy else "Saved"
        self.saved.setText(state if is_kept else "")
        self.saved.setToolTip(plain_tip(str(document.store.file)) if document else "")
