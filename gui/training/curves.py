"""Loss and validation accuracy as the trees are added: a curve for each stage, one after another."""

from itertools import cycle

import pyqtgraph
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QApplication, QWidget

from posecore.running.messages import Growth

from ..panels.widgets import column, label, row

COLOURS = ("#7c7cf0", "#e5892f", "#2aa889", "#cf5fa5")


class Plot(pyqtgraph.PlotWidget):
    def __init__(self, name: str) -> None:
        super().__init__(background=None, enableMenu=False)
        self.points: dict[str, list[tuple[int, float]]] = {}
        self._curves: dict[str, pyqtgraph.PlotDataItem] = {}
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.follow_theme()

    def follow_theme(self) -> None:
        ink = QApplication.palette().color(QPalette.ColorRole.PlaceholderText)
        for side in ("left", "bottom"):
            self.getAxis(side).setPen(ink)
            self.getAxis(side).setTextPen(ink)
            self.getAxis(side).setStyle(maxTickLevel=0)

    def reset(self) -> None:
        self.clear()
        self.points, self._curves = {}, {}
        self.showAxes(False)

    def add(self, stage: str, colour: str, trees: int, value: float) -> None:
        if stage not in self._curves:
            self.showAxes((True, False, False, True))
            pen = pyqtgraph.mkPen(colour, width=2)
            self._curves[stage] = self.plot(
                pen=pen, symbol="o", symbolSize=4, symbolPen=None, symbolBrush=colour, antialias=True
            )
        self.points.setdefault(stage, []).append((trees, value))
        self._curves[stage].setData(*zip(*self.points[stage], strict=True))


class Curves(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.loss, self.accuracy = Plot("Loss"), Plot("Validation accuracy")
        # One joint more must not look like a leap.
        self.accuracy.setLimits(yMin=-0.9, yMax=100.9, minYRange=10)
        self._legend = label()
        self._loss_title, self._accuracy_title = label(look="quiet"), label(look="quiet")
        self.loss.setToolTip("The training error as trees are added. Each stage has a scale of its own.")
        self._legend.setTextFormat(Qt.TextFormat.RichText)  # Only the engine's own names of stages.
        self._legend.setMinimumWidth(1)
        self._accuracy_title.setMinimumWidth(1)
        loss = column(row(self._loss_title, self._legend, None, spacing=10), self.loss, spacing=0)
        layout = row(loss, column(self._accuracy_title, self.accuracy, spacing=0), spacing=12)
        for index in range(2):
            layout.setStretch(index, 1)
        self.setLayout(layout)
        self.reset()

    def reset(self) -> None:
        self._colours: dict[str, str] = {}
        self._trees: dict[str, int] = {}
        self._loss_title.setText("The curves appear with the first trees.")
        self._accuracy_title.clear()
        self._legend.clear()
        for plot in (self.loss, self.accuracy):
            plot.reset()

    def add(self, growth: Growth) -> None:
        self._loss_title.setText("Loss")
        self._trees[growth.stage] = growth.trees
        self._colours = dict(zip(self._trees, cycle(COLOURS)))
        self._legend.setText(
            " ".join(
                f"<span style='color:{colour}'>●</span> {stage}" for stage, colour in self._colours.items()
            )
        )
        place = growth.stage, self._colours[growth.stage], sum(self._trees.values())
        self.loss.add(*place, growth.loss)
        if growth.accuracy is None:
            self._accuracy_title.setText("No photos are held out for validation")
        else:
            self.accuracy.add(*place, growth.accuracy)
            self._accuracy_title.setText(f"Validation accuracy: {growth.accuracy:.0f}%")

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            for plot in self.findChildren(Plot):
                plot.follow_theme()
