"""The Training dock: progress and curves while a model trains, and the folder's models."""

from posecore.training.timing import in_words

from ..commands.command import Actions
from ..jobs.background import COMPILING
from ..panels.job_dock import JobPanel
from ..panels.widgets import button, label
from .curves import Curves
from .model_list import ModelList
from .models import Models
from .trainer import Trainer

MODELS, CURVES = range(2)
STEPS = 1000
RESUMABLE = "An interrupted training can be resumed."


class TrainingPanel(JobPanel):
    def __init__(self, trainer: Trainer, models: Models, actions: Actions) -> None:
        time_left = label(look="quiet")
        buttons = {
            name: button(actions[name], "TextOnly", "framed")
            for name in ("resume", "compare", "stop_and_keep", "cancel_training")
        }
        super().__init__(time_left, *buttons.values())
        self.time_left, self.buttons = time_left, buttons
        self._trainer, self._models = trainer, models
        self.model_list = ModelList(models)
        self.add_page("Models", self.model_list)
        self.curves: Curves | None = None
        self.progress.setMaximum(STEPS)
        trainer.started.connect(self._begin)
        trainer.changed.connect(self._refresh)
        models.changed.connect(self._refresh)
        self._was_training = False
        self._refresh()

    def make_curves(self) -> Curves:
        """Only when first needed, since plots are slow to make."""
        if self.curves is None:
            self.curves = Curves()
            self._trainer.grown.connect(self.curves.add)
        return self.curves

    def _begin(self) -> None:
        curves = self.make_curves()
        curves.reset()
        if self.tabs.count() == CURVES:
            self.add_page("Curves", curves)
        self.tabs.setCurrentIndex(CURVES)
        self.reveal()

    def _refresh(self) -> None:
        trainer, countdown = self._trainer, self._trainer.countdown
        if self._was_training and not trainer.is_training:
            self.tabs.setCurrentIndex(MODELS)
        self._was_training = is_training = trainer.is_training
        can_resume = self._models.can_resume and not is_training
        self.status.setText(f"{trainer.status} {RESUMABLE}".strip() if can_resume else trainer.status)
        self.progress.setVisible(is_training)
        self.close_button.setVisible(not is_training)
        self.progress.setValue(round(STEPS * countdown.share_done) if countdown else 0)
        is_counting = countdown and not trainer.is_stopping and trainer.status != COMPILING
        self.time_left.setText(
            f"About {in_words(countdown.seconds_left)} left" if countdown and is_counting else ""
        )
        shown = {"resume": can_resume, "compare": not is_training}
        for name, widget in self.buttons.items():
            widget.setVisible(shown.get(name, is_training))
