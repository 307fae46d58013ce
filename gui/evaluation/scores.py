"""An evaluation's curves and tables."""

from collections.abc import Mapping, Sequence

import pyqtgraph
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QComboBox, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from posecore.evaluation import Evaluation, PeopleEvaluation
from posecore.evaluation.metrics import ALL_JOINTS, CURVE_THRESHOLDS, PARTS
from posecore.evaluation.people import RECALLS
from posecore.evaluation.plots import BLUE, LAYER_COLOURS, stage_style
from posecore.evaluation.precision import BOX
from posecore.evaluation.report import WHOLE_MODEL

from ..document.editor import joint_title
from ..panels.widgets import column, configured, label, row
from ..training.curves import Plot

RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
LISTED_THRESHOLDS = (0.1, 0.2)
STAGES_TIP = (
    "A layer alone puts each joint at the peak of its map. The structure makes the joints fit one body.\n"
    "The whole model also scores the limbs and refines each joint's place."
)
PART_COLOURS = dict(zip(PARTS, (*LAYER_COLOURS, "#d6453d", "#8c8c94", "#b09a00"), strict=True))


class Table(QTreeWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        configured(self, accessibleName=name, rootIsDecorated=False, focusPolicy=Qt.FocusPolicy.NoFocus)
        self.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.setProperty("look", "flat")
        self.header().setStretchLastSection(False)

    def present(
        self, headers: Sequence[str], rows: Mapping[str, Sequence[float | None]]
    ) -> list[QTreeWidgetItem]:
        self.clear()
        self.setHeaderLabels(list(headers))
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        items = [
            QTreeWidgetItem(self, [name, *("-" if value is None else f"{value:.1f}" for value in values)])
            for name, values in rows.items()
        ]
        for item in (self.headerItem(), *items):
            for place in range(1, len(headers)):
                item.setTextAlignment(place, RIGHT)
        return items


class PlotAndTable(QWidget):
    """Curves in percent. The table is their legend."""

    def __init__(self, name: str, title: str, last: float, tick: float, *above_table: QWidget) -> None:
        super().__init__()
        self.plot, self.table = Plot(f"{name} curves"), Table(name)
        self.plot.setRange(xRange=(0, last), yRange=(0, 100), padding=0.04)
        self.plot.getAxis("left").setTickSpacing(25, 25)
        self.plot.getAxis("bottom").setTickSpacing(tick, tick)
        self.plot.showGrid(True, True, 0.15)
        heading = configured(label(title, "quiet"), minimumWidth=1)
        layout = row(
            column(heading, self.plot, spacing=0), column(*above_table, self.table, spacing=2), spacing=12
        )
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self.plot.follow_theme()

    def _add_curve(
        self, item: QTreeWidgetItem, across: Sequence[float], up: list[float] | None, colour: str, width: int
    ) -> None:
        self.plot.plot(across, up, pen=pyqtgraph.mkPen(colour, width=width), antialias=True)
        swatch = QPixmap(16, width + (width > 1))
        swatch.fill(QColor(colour))
        item.setIcon(0, QIcon(swatch))


class Accuracy(PlotAndTable):
    """The share of joints within each threshold, with a curve for each stage of the model."""

    def __init__(self) -> None:
        joint = configured(QComboBox(), accessibleName="Joint", focusPolicy=Qt.FocusPolicy.TabFocus)
        title = "% of joints within a distance, in upper bodies"
        super().__init__("Accuracy", title, CURVE_THRESHOLDS[-1], 0.1, joint)
        self._result: Evaluation | None = None
        self.joint = joint
        self.joint.activated.connect(self._draw)
        self.table.setToolTip(STAGES_TIP)

    def present(self, result: Evaluation) -> None:
        self._result, chosen = result, self.joint.currentData()
        self.joint.clear()
        for name in result.curves:
            self.joint.addItem("All limb joints" if name == ALL_JOINTS else joint_title(name), name)
        self.joint.setCurrentIndex(max(self.joint.findData(chosen), 0))
        self._draw()

    def _draw(self) -> None:
        assert self._result
        stages = reversed(self._result.stages.items())  # The whole model first: a small table scrolls.
        curves = {name: stage.curves.get(self.joint.currentData()) for name, stage in stages}
        steps = [CURVE_THRESHOLDS.index(limit) for limit in LISTED_THRESHOLDS]
        rows = {name: [curve[step] for step in steps] for name, curve in curves.items() if curve}
        items = self.table.present(["Stage", *(f"PCK@{limit}" for limit in LISTED_THRESHOLDS)], rows)
        self.plot.clear()
        for name, item in reversed([*zip(rows, items, strict=True)]):
            self._add_curve(item, CURVE_THRESHOLDS, curves[name], *stage_style(name))


class Precision(PlotAndTable):
    """Of everyone found: a curve for their boxes, and one for each part."""

    def __init__(self) -> None:
        super().__init__("Precision", "Precision against recall, %", RECALLS[-1], 25)

    def present(self, result: PeopleEvaluation) -> None:
        figures, parts = result.figures, [name for name in result.curves if name != BOX]
        rows = {"Boxes": [figures["box_ap"]], "All parts": [figures["part_ap"]]}
        rows |= {joint_title(part).capitalize(): [figures[f"ap_{part}"]] for part in parts}
        boxes, _, *items = self.table.present(["Average precision", "%"], rows)
        self.plot.clear()
        self._add_curve(boxes, RECALLS, result.precisions(BOX), BLUE, 3)
        for part, item in zip(parts, items, strict=True):
            self._add_curve(item, RECALLS, result.precisions(part), PART_COLOURS[part], 1)


class Pcp(Table):
    def __init__(self) -> None:
        super().__init__("PCP")

    def present_result(self, result: Evaluation) -> None:
        parts = {"All": ""} | {joint_title(part).capitalize(): f"_{part}" for part in ("limbs", *PARTS)}
        rows = {
            name: [stage.figures[f"pcp{key}"] for key in parts.values()]
            for name, stage in reversed(result.stages.items())
        }
        rows[f"{WHOLE_MODEL}, loose PCP"] = [result.figures[f"loose_pcp{key}"] for key in parts.values()]
        self.present(["Strict PCP, %", *parts], rows)
