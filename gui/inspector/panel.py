"""The Inspector dock: what to show, and the numbers behind it."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QSizePolicy, QStackedWidget, QTabBar, QWidget

from posecore.settings import UNARY_TITLES

from ..commands.command import Actions
from ..panels.widgets import button, column, configured, label, row
from .bars import Bars
from .rows import structure_rows, value_rows, why_rows
from .state import Inspector, Shown, Tab

ROWS = {Tab.VALUES: value_rows, Tab.WHY: why_rows, Tab.STRUCTURE: structure_rows}


class Choice(QComboBox):
    def __init__(self, choose: Callable[[Any], None], name: str) -> None:
        super().__init__()
        configured(
            self, accessibleName=name, toolTip=name, focusPolicy=Qt.FocusPolicy.TabFocus, maxVisibleItems=20
        )
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._options: Mapping[object, str] = {}
        self.activated.connect(lambda index: choose(list(self._options)[index]))

    def offer(self, options: Mapping, chosen: object) -> None:
        if options != self._options:
            self._options = options
            self.clear()
            self.addItems(list(options.values()))
        if not self.view().isVisible():
            self.setCurrentIndex(list(options).index(chosen) if chosen in options else len(options) - 1)


class InspectorPanel(QWidget):
    def __init__(self, inspector: Inspector, actions: Actions) -> None:
        super().__init__()
        self._inspector = inspector
        self.unary = Choice(inspector.choose_unary, "The unary that estimates use")
        self.shown = Choice(partial(inspector.set, "shown"), "What to show")
        self.channel = Choice(partial(inspector.set, "channel"), "Input channel")
        self.level = Choice(partial(inspector.set, "level"), "Pyramid level")
        self._layers = [
            button(actions[f"inspect_layer_{number}"], "TextOnly", "framed") for number in range(4)
        ]
        self.tabs = configured(QTabBar(), expanding=True, drawBase=False, focusPolicy=Qt.FocusPolicy.TabFocus)
        self.lead = label(wrap=True)
        self.lead.setContentsMargins(4, 0, 0, 0)
        em = self.fontMetrics().horizontalAdvance("0")
        self._narrow, self._wide = 5 * em + 4, 8 * em
        self.bars = {
            Tab.VALUES: Bars("Values", self._wide),
            Tab.WHY: Bars("Parts of the score", 6 * em, 7 * em),
            Tab.STRUCTURE: Bars("Scores of the edges", self._narrow),
        }
        self._pages = QStackedWidget()
        for tab, bars in self.bars.items():
            self.tabs.addTab(tab)
            self._pages.addWidget(bars)
        self.tabs.currentChanged.connect(lambda index: inspector.set("tab", list(Tab)[index]))
        self.structure = configured(QCheckBox("Structure on"), focusPolicy=Qt.FocusPolicy.TabFocus)
        self.structure.setToolTip("Unticked, each joint goes to the peak of its map")
        self.structure.clicked.connect(lambda is_on: inspector.set("has_structure", is_on))

        top = row(self.shown, *self._layers, spacing=3)
        top.setStretch(0, 1)
        layout = column(
            self.unary,
            top,
            self.channel,
            self.level,
            self.tabs,
            self.lead,
            self._pages,
            self.structure,
            spacing=4,
        )
        layout.setStretchFactor(self._pages, 1)
        layout.setContentsMargins(6, 4, 6, 4)
        self.setLayout(layout)
        inspector.changed.connect(self._refresh)
        inspector.hovered.connect(self._show_rows)

    def _refresh(self) -> None:
        inspector, inspection = self._inspector, self._inspector.inspection
        self.shown.offer({shown: shown.value for shown in inspector.kinds_of_map}, inspector.shown)
        paper = inspection.model.paper if inspection else None
        self.unary.setVisible(paper is not None)
        self.unary.setEnabled(inspector.can_choose_unary)
        if paper:
            self.unary.offer({name: UNARY_TITLES[name] for name in paper.unaries}, paper.unary)
        has_three = inspection is not None and len(inspection.layers) > 2
        self._layers[0].setVisible(inspector.has_base)
        self._layers[3].setVisible(inspection is not None and len(inspection.layers) - inspector.has_base > 2)
        self.bars[Tab.VALUES].text_width = self._narrow if has_three else self._wide
        self.channel.setVisible(inspector.shown is Shown.CHANNEL)
        self.structure.setVisible(inspector.tab is Tab.STRUCTURE)
        self.structure.setChecked(inspector.has_structure)
        self.tabs.setCurrentIndex(list(Tab).index(inspector.tab))
        self._pages.setCurrentWidget(self.bars[inspector.tab])
        if inspection:
            names = inspector.channel_titles
            self.channel.offer(
                {channel: names[channel] for channel in inspection.channels}, inspector.channel
            )
            levels = {
                n: f"Level {n + 1}: upper body {size:.0f} px" for n, size in enumerate(inspection.levels)
            }
            self.level.offer({None: "At the estimate's scale", **levels}, inspector.level)
        self._show_rows()

    def _show_rows(self) -> None:
        inspector = self._inspector
        lead, rows = ROWS[inspector.tab](inspector) if inspector.inspection else ("", [])
        self.lead.setText(lead)
        self.bars[inspector.tab].show_rows(rows)
