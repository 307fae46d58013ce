"""The inspector's commands and its dock."""

from collections.abc import Sequence
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDockWidget

from ..commands.command import Command, Menu
from ..display import BASE_LAYER
from .panel import InspectorPanel
from .state import Inspector, Tab

if TYPE_CHECKING:
    from ..window import Window


def inspector_menu(inspector: Inspector) -> Menu:
    command = partial(Command, enabled=lambda: inspector.inspection)

    def layer(index: int, key: str) -> Command:
        is_base = index == BASE_LAYER
        return Command(
            f"inspect_layer_{index + 1}",
            "Inspect the base" if is_base else f"Inspect layer {index + 1}",
            partial(inspector.set, "wanted_layer", index),
            (key,),
            enabled=lambda: (
                inspector.inspection and 0 <= index + inspector.has_base < len(inspector.inspection.layers)
            ),
            checked=lambda: inspector.layer == index + inspector.has_base,
            short="Base" if is_base else f"L{index + 1}",
        )

    def step(attribute: str) -> None:
        present = getattr(inspector, attribute)
        choices: Sequence[StrEnum] = inspector.kinds_of_map if attribute == "shown" else list(Tab)
        inspector.set(attribute, choices[(choices.index(present) + 1) % len(choices)])

    items = [
        layer(BASE_LAYER, "'"),
        layer(0, ","),
        layer(1, "."),
        layer(2, ";"),
        command("inspect_shown", "Inspect the next kind of map", partial(step, "shown"), ("I",)),
        command("inspect_tab", "Values, why or structure", partial(step, "tab"), ("U",)),
        command("why", "Why is the joint here?", inspector.ask_why_at_joint, ("Y",)),
    ]
    return Menu("Inspector", items)


def add_inspector_dock(window: "Window", joints: QDockWidget) -> InspectorPanel:
    """It shares the Joints dock's place, and is there only in the Inspect view."""
    inspector = window.inspector
    panel = InspectorPanel(inspector, window.commands)
    dock = window.add_dock("Inspector", panel, Qt.DockWidgetArea.RightDockWidgetArea)
    window.tabifyDockWidget(joints, dock)
    dock.setFeatures(QDockWidget.DockWidgetFeature.DockWidgetMovable)
    dock.toggleViewAction().setVisible(False)

    def follow() -> None:
        if dock.isHidden() == inspector.is_active:
            dock.setVisible(inspector.is_active)
            dock.raise_()
        window.commands.refresh()

    inspector.changed.connect(follow)
    return panel
