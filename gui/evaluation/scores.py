"""An evaluation's curves and tables."""

from collections.abc import Mapping, Sequence

import pyqtgraph
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QComboBox, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from posecore.evaluation import Evaluation
from posecore.evaluation.metrics import ALL_JOINTS, CURVE_THRESHOLDS, PARTS
from posecore.evaluation.plots import stage_style
from posecore.evaluation.report import WHOLE_MODEL

from ..document.editor import joint_title
from ..panels.widgets import column, configured, label, row
from ..training.curves import Plot

RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
LISTED_THRESHOLDS = (0.1, 0.2)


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


class Accuracy(QWidget):
    """The share of joints within each threshold, with a curve for each stage of the model."""

    def __init__(self) -> None:
        super().__init__()
        self._result: Evaluation | None = None
        self.joint = configured(QComboBox(), accessibleName="Joint", focusPolicy=Qt.FocusPolicy.TabFocus)
        self.joint.activated.connect(self._draw)
        self.plot, self.table = Plot("Accuracy curves"), Table("Accuracy of each stage")
        self.plot.setRange(xRange=(0, CURVE_THRESHOLDS[-1]), yRange=(0, 100), padding=0.04)
        self.plot.getAxis("left").setTickSpacing(25, 25)
        self.plot.getAxis("bottom").setTickSpacing(0.1, 0.1)
        self.plot.showGrid(True, True, 0.15)
        title = label("% within the error threshold, in upper bodies", "quiet")
        title.setMinimumWidth(1)
        layout = row(
            column(title, self.plot, spacing=0), column(self.joint, self.table, spacing=2), spacing=12
        )
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def present(self, result: Evaluation) -> None:
        self._result, chosen = result, self.joint.currentData()
        self.joint.clear()
        for name in result.curves:
            self.joint.addItem("All limb joints" if name == ALL_JOINTS else joint_title(name), name)
        self.joint.setCurrentIndex(max(self.joint.findData(chosen), 0))
        self._draw()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self.plot.follow_theme()

    def _draw(self) -> None:
        assert self._result
        curves = {
            name: stage.curves.get(self.joint.currentData()) for name, stage in self._result.stages.items()
        }
        steps = [CURVE_THRESHOLDS.index(limit) for limit in LISTED_THRESHOLDS]
        rows = {name: [curve[step] for step in steps] for name, curve in curves.items() if curve}
        items = self.table.present(["Stage", *(f"PCK@{limit}" for limit in LISTED_THRESHOLDS)], rows)
        self.plot.clear()
        for name, item in zip(rows, items, strict=True):
            colour, width = stage_style(name)
            self.plot.plot(
                CURVE_THRESHOLDS, curves[name], pen=pyqtgraph.mkPen(colour, width=width), antialias=True
            )
            swatch = QPixmap(16, width + (width > 1))
            swatch.fill(QColor(colour))
            item.setIcon(0, QIcon(swatch))


class Pcp(Table):
    def __init__(self) -> None:
        super().__init__("PCP")

    def present_result(self, result: Evaluation) -> None:
        parts = {"All": ""} | {joint_title(part).capitalize(): f"_{part}" for part in ("limbs", *PARTS)}
        rows = {
            name: [stage.figures[f"pcp{key}"] for key in parts.values()]
            for name, stage in result.stages.items()
        }
        rows[f"{WHOLE_MODEL}, loose PCP"] = [result.figures[f"loose_pcp{key}"] for key in parts.values()]
        self.present(["Strict PCP, %", *parts], rows)
