"""The Training dock: progress and curves while a model grows, and the folder's models."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStackedWidget, QTabBar, QWidget

from posecore.training.timing import in_words

from ..commands.command import Actions
from ..panels.widgets import button, close_button, column, configured, label, plain_tip, row
from .curves import Curves
from .model_list import ModelList
from .models import Models
from .trainer import Trainer

MODELS, CURVES = range(2)
HEIGHT = 170
STEPS = 1000


class TrainingPanel(QWidget):
    def __init__(self, trainer: Trainer, models: Models, actions: Actions) -> None:
        super().__init__()
        self._trainer, self._models = trainer, models
        self.model_list = ModelList(models)
        self.curves: Curves | None = None
        self.status, self.time_left = label(), label(look="quiet")
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.progress = QProgressBar(textVisible=False, maximum=STEPS)
        self.tabs = configured(QTabBar(), drawBase=False, focusPolicy=Qt.FocusPolicy.TabFocus)
        self.tabs.addTab("Models")
        self._pages = QStackedWidget()
        self._pages.addWidget(self.model_list)
        self._pages.setMinimumHeight(90)
        self.tabs.currentChanged.connect(self._pages.setCurrentIndex)
        self.buttons = {
            name: button(actions[name], "TextOnly", "framed")
            for name in ("resume", "compare", "stop_and_keep", "cancel_training")
        }
        self.close_button = close_button()
        top = row(
            self.tabs, self.status, self.time_left, *self.buttons.values(), self.close_button, spacing=8
        )
        top.setStretch(1, 1)
        layout = column(top, self.progress, self._pages, spacing=4)
        layout.setContentsMargins(8, 0, 8, 4)
        self.setLayout(layout)
        trainer.started.connect(self._begin)
        trainer.changed.connect(self._refresh)
        models.changed.connect(self._refresh)
        self._was_training = False
        self._refresh()

    def sizeHint(self) -> QSize:
        return QSize(400, HEIGHT)

    def make_curves(self) -> Curves:
        """Only when first needed, since plots are slow to make."""
        if self.curves is None:
            self.curves = Curves()
            self._pages.addWidget(self.curves)
            self._trainer.grown.connect(self.curves.add)
        return self.curves

    def _begin(self) -> None:
        self.make_curves().reset()
        if self.tabs.count() == CURVES:
            self.tabs.addTab("Curves")
        self.tabs.setCurrentIndex(CURVES)

    def _refresh(self) -> None:
        trainer, countdown = self._trainer, self._trainer.countdown
        if self._was_training and not trainer.is_training:
            self.tabs.setCurrentIndex(MODELS)
        self._was_training = is_training = trainer.is_training
        can_resume = self._models.can_resume and not is_training
        status = f"{trainer.status} {'A training with finished layers can be resumed.' * can_resume}".strip()
        self.status.setText(status)
        self.status.setToolTip(plain_tip(status))
        self.progress.setVisible(is_training)
        self.close_button.setVisible(not is_training)
        self.progress.setValue(round(STEPS * countdown.share_done) if countdown else 0)
        is_counting = countdown and not trainer.is_stopping
        self.time_left.setText(
            f"About {in_words(countdown.seconds_left)} left" if countdown and is_counting else ""
        )
        shown = {"resume": can_resume, "compare": not is_training}
        for name, widget in self.buttons.items():
            widget.setVisible(shown.get(name, is_training))
