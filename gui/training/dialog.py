"""The dialog that asks what to train, and says how long it will take."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QToolButton,
    QWidget,
)

from posecore.data.formats import LABEL_SUFFIXES
from posecore.data.labels import counted
from posecore.models.shelf import model_name
from posecore.settings import PAPER, PRESET_NAMES
from posecore.training.recipe import LIMITS, PAPER_LIMITS, Recipe
from posecore.training.timing import in_words

from ..jobs.worker import Worker
from ..panels import prompts
from ..panels.widgets import column, configured, label, plain_tip, row
from ..session import Session
from .bases import BaseChoice, MoveNet
from .models import Models
from .request import THIS_FOLDER, Plan, Planner, Request
from .trainer import Trainer, usual_pace

VALIDATION_PERCENT = 15
PRESET_HINTS = {
    "quick": "The fastest. A good choice for a first model.",
    "balanced": "More accurate, and several times slower to train.",
    "best": "The most accurate, and the slowest.",
    PAPER: "The published method, for comparison. It takes no base.",
}
BASE_HINT = (
    "The model to start from. The new one learns from the joints that\n"
    "you corrected: suggestions accepted as they are teach it little."
)
NOTES_SHOWN = 3
# Name in a recipe: title, step, tip.
ADVANCED = {
    "trees": ("Trees per layer", 8, "More are more accurate, and slower to train and to run."),
    "depth": ("Depth", 1, "Each further level doubles the size of the model."),
    "patch_size": ("Patch size", 0.25, "A factor on how far from a point the trees look."),
    "views": (
        "Views per round",
        10,
        "Turned, scaled and recoloured copies of the photos. Memory follows this.",
    ),
    "components": ("Kinds of pose", 1, "The structure's mixture components."),
    "clusters": ("Clusters per limb", 1, "The places around its parent where a joint is expected."),
    "seed": ("Seed", 1, "The same labels, settings and seed give the same model."),
}
# Text, layers, and what is retrained on the model in use.
LAYERS = (
    ("Both layers", None, None),
    ("Layer 1 only", 1, None),
    ("Layer 2, on layer 1 of {}", None, "layer2"),
    ("The structure alone, on both layers of {}", None, "structure"),
    ("The structure alone, on layer 1 of {}", 1, "structure"),
    ("Three layers", 3, None),
)
THREE_LAYERS = len(LAYERS) - 1
"""Only the paper's preset offers it."""


class TrainDialog(QDialog):
    """It lives as long as the window, so the next training starts from the last one's choices."""

    def __init__(
        self, parent: QWidget, session: Session, trainer: Trainer, models: Models, movenet: MoveNet
    ) -> None:
        super().__init__(parent)
        configured(self, windowTitle="Train a model", modal=True)
        self.plan: Plan | None = None
        self._window = parent
        self._session, self._trainer, self._models = session, trainer, models
        self._planner: Planner | None = None
        self._worker = Worker(self)
        self.sources = configured(QListWidget(), accessibleName="Labels", fixedHeight=60, minimumWidth=440)
        self.sources.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.sources.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.preset, self.layers = QComboBox(), QComboBox()
        for name in PRESET_NAMES:
            self.preset.addItem(name.capitalize(), name)
        self.preset.setCurrentIndex(self.preset.findData("quick"))
        self._preset_hint = label(look="quiet")
        self.layers.setToolTip(
            "Layer 1 finds each joint alone. Layer 2 also sees where layer 1 put the others."
        )
        self.base = BaseChoice(session, movenet)
        self.layers.addItems([text for text, _, _ in LAYERS[:THREE_LAYERS]])
        self.scheduler = configured(QLineEdit(), placeholderText="This computer, or tcp://HOST:8786")
        self.scheduler.setToolTip(
            "A dask scheduler on a trusted network. Its workers are sent the photos' pixels."
        )
        self.bins = QCheckBox("Orientation bins instead of clusters")
        self.detector = QCheckBox("Train a people detector too")
        self.detector.setToolTip("It finds everyone in a photo. Without one, the base's is used.")
        self.validation = configured(QDoubleSpinBox(), decimals=0, suffix="% of the photos", singleStep=5)
        configured(
            self.validation,
            maximum=100 * LIMITS["validation"][1],
            value=VALIDATION_PERCENT,
            specialValueText="None",
        )
        self.validation.setToolTip(
            "Photos that are held out to score the model. If some are tagged validation, those are used."
        )
        self.synthetic = configured(
            QDoubleSpinBox(),
            decimals=0,
            maximum=LIMITS["synthetic"][1],
            suffix=" for each real person",
            specialValueText="None",
            toolTip="Reshaped and animated copies of the people who are learnt from.",
        )
        self.advanced = {name: _spin_box(name) for name in ADVANCED}
        self.summary, self._notes = label(look="heading", wrap=True), label(look="quiet", wrap=True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.train = configured(
            buttons.addButton("Train", QDialogButtonBox.ButtonRole.AcceptRole), default=True
        )
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = column(
            self._fields(),
            *self._advanced_section(),
            self.summary,
            self._notes,
            buttons,
            margin=16,
            spacing=10,
        )
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)

        self._follow_preset()
        self.preset.currentIndexChanged.connect(self._follow_preset)
        self.scheduler.textChanged.connect(self._replan)
        for tick in (self.bins, self.detector):
            tick.toggled.connect(self._replan)
        self.add_source(THIS_FOLDER)
        self.sources.itemChanged.connect(self._replan)
        for box in (self.preset, self.layers):
            box.currentIndexChanged.connect(self._replan)
        self.base.chosen.connect(self._replan)
        for spin_box in (self.validation, self.synthetic, *self.advanced.values()):
            spin_box.valueChanged.connect(self._replan)
        self.finished.connect(self._finish)

    def ask(self) -> None:
        for index, (text, _, _) in enumerate(LAYERS):
            self.layers.setItemText(index, text.format(model_name(self._models.in_use)))
        self._planner = self._trainer.planner()
        self._replan()
        self.adjustSize()
        self._centre()
        self.show()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """It grows with its text and sections, and must not grow off a small screen."""
        super().resizeEvent(event)
        if self.isVisible() and not self.screen().availableGeometry().contains(self.frameGeometry()):
            self._centre()

    def _centre(self) -> None:
        """An explicit place, so that it depends on no window manager."""
        frame, screen = self.frameGeometry(), self.screen().availableGeometry()
        frame.moveCenter(self._window.frameGeometry().center())
        if not screen.contains(frame):
            frame.moveCenter(screen.center())
        self.move(frame.topLeft())

    def add_source(self, path: Path) -> None:
        if path == self._session.folder:
            path = THIS_FOLDER
        item = next((item for item in self._items() if item.data(Qt.ItemDataRole.UserRole) == path), None)
        if item is None:
            item = QListWidgetItem("This folder" if path == THIS_FOLDER else str(path))
            item.setData(Qt.ItemDataRole.UserRole, path)
            item.setToolTip(plain_tip(item.text()))
            self.sources.addItem(item)
        item.setCheckState(Qt.CheckState.Checked)

    @property
    def _is_paper(self) -> bool:
        return self.preset.currentData() == PAPER

    def _follow_preset(self) -> None:
        """Signals are blocked until every field is within the preset's range."""
        self._preset_hint.setText(PRESET_HINTS[self.preset.currentData()])
        self._form.setRowVisible(self.scheduler, self._is_paper)
        self._form.setRowVisible(self.detector, not self._is_paper)
        self.bins.setVisible(self._is_paper)
        with QSignalBlocker(self.layers):
            if self._is_paper:
                self.layers.addItem(LAYERS[THREE_LAYERS][0])
            else:
                self.layers.setCurrentIndex(self.layers.currentIndex() % THREE_LAYERS)
                self.layers.removeItem(THREE_LAYERS)
        for name, box in self.advanced.items():
            with QSignalBlocker(box):
                box.setMaximum((PAPER_LIMITS if self._is_paper else LIMITS)[name][1])

    def _items(self) -> list[QListWidgetItem]:
        return [self.sources.item(index) for index in range(self.sources.count())]

    def _fields(self) -> QFormLayout:
        self.add_file, self.add_folder = (
            QPushButton(text, autoDefault=False) for text in ("Add a label file…", "Add a folder…")
        )
        self.add_file.clicked.connect(partial(self._browse, False))
        self.add_folder.clicked.connect(partial(self._browse, True))
        self._form = fields = QFormLayout(verticalSpacing=6)
        fields.addRow("La&bels", self.sources)
        fields.addRow("", row(self.add_file, self.add_folder, None))
        fields.addRow("&Preset", self.preset)
        fields.addRow("", self._preset_hint)
        fields.addRow("B&ase", self.base)
        fields.addRow("", label(BASE_HINT, "quiet"))
        fields.addRow("&Validation", self.validation)
        fields.addRow("S&ynthetic photos", self.synthetic)
        fields.addRow("", self.detector)
        fields.addRow("&Scheduler", self.scheduler)
        return fields

    def _advanced_section(self) -> tuple[QLayout, QWidget]:
        section, forms = configured(QWidget(), visible=False), (QFormLayout(), QFormLayout())
        for index, (name, spin_box) in enumerate(self.advanced.items()):
            forms[index > len(ADVANCED) // 2].addRow(ADVANCED[name][0], spin_box)
        layers = QFormLayout()
        layers.addRow("&Layers", self.layers)
        section.setLayout(column(layers, row(*forms, spacing=12), self.bins))
        self.unfold = configured(
            QToolButton(), text="Advanced", checkable=True, arrowType=Qt.ArrowType.RightArrow
        )
        self.unfold.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.unfold.toggled.connect(section.setVisible)
        self.unfold.toggled.connect(
            lambda on: self.unfold.setArrowType(Qt.ArrowType.DownArrow if on else Qt.ArrowType.RightArrow)
        )
        return row(self.unfold, None), section

    def _browse(self, folder: bool, _: bool = False) -> None:
        start = self._session.folder
        if folder:
            path = prompts.folder_to_open(self, "Add a labelled folder", start)
        else:
            path = prompts.file_to_open(self, "Add a label file", start, {"Labels": LABEL_SUFFIXES})
        if path:
            self.add_source(path)

    def _read_fields(self) -> Request:
        _, layers, retrain = LAYERS[self.layers.currentIndex()]
        changes: dict[str, Any] = {
            name: max(box.value() if box.decimals() else int(box.value()), LIMITS[name][0])
            for name, box in self.advanced.items()
            if box.value() > box.minimum()
        }
        if self._is_paper and self.bins.isChecked():
            changes["bins"] = True
        if not self._is_paper and self.detector.isChecked():
            changes["detector"] = True
        if self.synthetic.value():
            changes["synthetic"] = self.synthetic.value()
        recipe = Recipe(
            self.preset.currentData(), validation=self.validation.value() / 100, layers=layers, **changes
        )
        ticked = (item for item in self._items() if item.checkState() == Qt.CheckState.Checked)
        sources = tuple(item.data(Qt.ItemDataRole.UserRole) for item in ticked)
        scheduler = self.scheduler.text().strip() if self._is_paper else ""
        base = None if self._is_paper or retrain else self.base.value
        return Request(sources, recipe, retrain, self._models.in_use, scheduler or None, base)

    def _replan(self) -> None:
        if self._planner:
            self._worker.abandon()
            request = self._read_fields()
            self.base.overrule(
                "None" if self._is_paper else "That of the kept layers" if request.retrain else ""
            )
            if self.base.isEnabled() and self.base.is_fetching:
                self._show(request, None, "Fetching MoveNet…")
                return
            self._show(request, None, "Reading the labels…")
            self._worker.run(
                partial(self._planner.plan, request),
                partial(self._show, request),
                partial(self._show, request, None),
            )

    def _show(self, request: Request, plan: Plan | None, text: str = "") -> None:
        if plan:
            people, seconds = (
                counted(plan.forecast.people, "labelled person", "labelled people"),
                plan.forecast.seconds * usual_pace(),
            )
            verb = "On this computer alone, training would" if request.scheduler else "Training will"
            text = f"{people}. {verb} take about {in_words(seconds)}."
        self.plan = plan
        self.summary.setText(text)
        self._notes.setText("\n".join(plan.notes[:NOTES_SHOWN]) if plan else "")
        self._notes.setVisible(bool(self._notes.text()))
        self.train.setEnabled(plan is not None)

    def _finish(self, is_accepted: int) -> None:
        self._worker.abandon()
        plan, self.plan, self._planner = self.plan, None, None
        if is_accepted and plan:
            self._trainer.start(plan)


def _spin_box(name: str) -> QDoubleSpinBox:
    """One step below its lowest value, it leaves the setting to the preset."""
    (low, high), (_, step, tip) = LIMITS[name], ADVANCED[name]
    box = configured(
        QDoubleSpinBox(), decimals=2 if step < 1 else 0, singleStep=step, maximum=high, toolTip=tip
    )
    if low:
        configured(box, minimum=low - step, value=low - step, specialValueText="As the preset")
        box.editingFinished.connect(lambda: box.setValue(low) if box.minimum() < box.value() < low else None)
    return box
