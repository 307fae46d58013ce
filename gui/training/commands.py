"""The commands that train and compare models, and the dock and dialogs that they show."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer

from ..commands.command import Command
from ..panels.job_dock import add_job_dock
from .bases import MoveNet
from .compare import Comparison
from .dialog import TrainDialog
from .learner import Learner
from .panel import MODELS, TrainingPanel
from .trainer import Trainer

if TYPE_CHECKING:
    from ..window import Window

_CURVES_DELAY_MS = 30


class Training:
    def __init__(self, window: "Window") -> None:
        self._window, self._session, self._models = window, window.session, window.models
        self.trainer = Trainer(window.session, window.assistant, window.models, lambda: window.curtain.busy)
        self.learner = Learner(window.session, window.assistant.engine, window.models, self.trainer)
        self.movenet = MoveNet(window.session)
        self.dialog: TrainDialog | None = None
        self.comparison: Comparison | None = None

    def commands(self) -> list[Command | None]:
        trainer, models, session = self.trainer, self._models, self._session
        return [
            Command(
                "train",
                "Train…",
                self._ask,
                ("T",),
                enabled=lambda: session.document and not trainer.is_training,
            ),
            Command(
                "resume",
                "Resume training",
                trainer.resume,
                enabled=lambda: models.can_resume and not trainer.is_training,
                short="Resume",
            ),
            Command(
                "stop_and_keep",
                "Stop training and keep the model",
                trainer.stop_and_keep,
                enabled=lambda: trainer.is_training and not trainer.is_stopping,
                short="Stop and keep",
            ),
            Command(
                "cancel_training",
                "Cancel training",
                trainer.cancel,
                enabled=lambda: trainer.is_training,
                short="Cancel",
            ),
            Command("learn", "Learn as I label", self.learner.toggle, checked=lambda: self.learner.is_on),
            None,
            Command(
                "models",
                "This folder's models",
                self._list_models,
                ("Ctrl+T",),
                enabled=lambda: session.document,
            ),
            Command(
                "compare",
                "Compare two models…",
                self._compare,
                enabled=lambda: session.editor and len(models.entries) > 1,
                short="Compare…",
            ),
            None,
            Command("movenet", "Use MoveNet…", self._use_movenet),
        ]

    def add_dock(self) -> None:
        window, trainer, models = self._window, self.trainer, self._models
        self.panel = TrainingPanel(trainer, models, window.commands)
        self.dock = add_job_dock(
            window, "Training", self.panel, lambda: models.can_resume or trainer.is_training
        )
        for signal in (trainer.changed, models.changed):
            signal.connect(window.commands.refresh)

    def _ask(self) -> None:
        self.dialog = self.dialog or TrainDialog(
            self._window, self._session, self.trainer, self._models, self.movenet
        )
        self.dialog.ask()
        # While the user reads the dialog, so that pressing Train has little left to do.
        QTimer.singleShot(_CURVES_DELAY_MS, self.panel, self.panel.make_curves)

    def _use_movenet(self) -> None:
        self.movenet.get(self._window, self._models.choose, self._session.report)

    def _list_models(self) -> None:
        self._window.assistant.engine.warm_up()
        self._models.refresh()
        self.panel.tabs.setCurrentIndex(MODELS)
        self.panel.reveal()

    def _compare(self) -> None:
        steps = [self._window.commands[name] for name in ("previous", "next")]
        if self.comparison is None:
            self.comparison = Comparison(self._window, self._session, self._models, steps)
            self.comparison.addAction(self._window.commands["next_person"])
        self.comparison.compare()
