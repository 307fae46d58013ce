"""Two models side by side on the open photo, with linked pan and zoom."""

from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF
from PySide6.QtGui import QAction, QHideEvent, QPainter
from PySide6.QtWidgets import QComboBox, QDialog, QWidget

from posecore.data.pose import Box
from posecore.estimation.results import Estimate

from ..canvas.backdrop import Look
from ..canvas.figures import Stroke, paint_pose
from ..canvas.pane import Pane
from ..canvas.people import COMPARED
from ..display import View
from ..document.editor import as_shown
from ..document.heat import heat_for
from ..document.picture import Picture
from ..jobs.worker import Worker
from ..panels.widgets import button, column, configured, label, row
from ..session import Session
from .live import best_guess, complete_picture, selected_box
from .models import Models

if TYPE_CHECKING:
    from posecore.models.model import Model

VIEWS = (View.SKELETON, View.LAYER_1, View.LAYER_2)
LEGEND = "Dotted: the estimate of the selected person, or else of the most prominent. Solid: the labels"


class ModelPane(Pane):
    """A model's pose, over the photo's labels in thin lines."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.estimate: Estimate | None = None
        self.asked: tuple[Path | None, Path, Box | None] | None = None
        """The model, the photo and the person."""
        self.choice = configured(QComboBox(), accessibleName="Model")
        self._session = session

    def present(self, view: View) -> None:
        display, editor, picture = self._session.display, self._session.editor, self._session.pictures.current
        estimate, heat = self.estimate, None
        if editor and estimate:
            heat = None if view.layer is None else heat_for(estimate, view.layer, editor)
            self.message = "The model has no such map" if view.layer is not None and heat is None else ""
        self.look = (
            Look(picture, display.brightness, display.gamma, heat, display.opacity) if picture else None
        )
        self.caption = f"Person {estimate.poses[0].score:.0%}" if estimate and estimate.poses else ""
        self.repaint_soon()

    def drawForeground(self, painter: QPainter, area: QRectF) -> None:
        editor, to_widget = self._session.editor, self.placement.to_widget
        if editor and self.estimate and self.look and not self.look.heat:
            for pose in (pose for pose in editor.people if not pose.suggested):
                paint_pose(painter, pose, to_widget(pose.points), editor.skeleton, COMPARED)
            skeleton = self.estimate.skeleton
            for pose in self.estimate.poses[:1]:
                shown = replace(as_shown(pose, skeleton, editor.observer), suggested=True)
                paint_pose(painter, shown, to_widget(shown.points), skeleton, Stroke())
        super().drawForeground(painter, area)


class Comparison(QDialog):
    def __init__(self, parent: QWidget, session: Session, models: Models, steps: list[QAction]) -> None:
        """steps: the commands for the previous and the next photo."""
        super().__init__(parent)
        self.setWindowTitle("Compare models")
        self.resize(parent.size() * 0.8)
        self.addActions(steps)
        self.panes = (ModelPane(session), ModelPane(session))
        self.view = configured(QComboBox(), accessibleName="View")
        self.view.addItems(VIEWS)
        self._session, self._models = session, models
        self._worker = Worker(self)
        self._load = lru_cache(maxsize=2)(_load)
        self._fitted: Path | None = None
        self._is_linking = False
        top = row(self.view, label(LEGEND, "quiet"), None, *map(button, steps))
        self.setLayout(column(top, row(*(column(pane.choice, pane) for pane in self.panes)), margin=8))
        for pane in self.panes:
            pane.choice.activated.connect(self._refresh)
            pane.box.sigRangeChanged.connect(partial(self._link, pane))
        for signal in (
            self.view.currentIndexChanged,
            session.changed,
            session.display.changed,
            session.pictures.changed,
        ):
            signal.connect(self._refresh)
        session.opened.connect(self.hide)

    def compare(self) -> None:
        """Begin with the model in use, and the newest other one."""
        entries = sorted(self._models.entries, key=lambda entry: entry.path != self._models.in_use)
        for index, pane in enumerate(self.panes):
            pane.asked = None
            pane.choice.clear()
            for entry in entries:
                pane.choice.addItem(f"{entry.name}   ({entry.settings})"[:70], entry.path)
            pane.choice.setCurrentIndex(index)
        self.show()
        self._refresh()

    def hideEvent(self, _: QHideEvent) -> None:
        self._load.cache_clear()

    def _link(self, source: ModelPane, *_: object) -> None:
        if not self._is_linking:
            self._is_linking = True
            self.panes[source is self.panes[0]].box.setRange(source.box.targetRect(), padding=0)
            self._is_linking = False

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        picture = complete_picture(self._session)
        for pane in self.panes:
            asked = picture and (pane.choice.currentData(), picture.path, selected_box(self._session))
            if asked != pane.asked:
                pane.estimate, pane.message, pane.asked = None, "", None
                if picture and asked and not self._worker.busy:
                    pane.asked = asked
                    job = partial(self._estimate, asked[0], picture, asked[2])
                    self._worker.run(job, partial(self._receive, pane), partial(self._receive, pane, None))
            pane.present(VIEWS[self.view.currentIndex()])
        if picture and self._fitted != picture.path:
            self._fitted = picture.path
            self.panes[0].fit(picture.size)

    def _estimate(self, model: Path | None, picture: Picture, box: Box | None) -> Estimate:
        return best_guess(self._load(model), picture, box)

    def _receive(self, pane: ModelPane, estimate: Estimate | None, problem: str = "") -> None:
        pane.estimate, pane.message = estimate if pane.asked else None, problem
        self._refresh()


def _load(path: Path | None) -> "Model":
    from posecore.models.file import load_model

    return load_model(path)
