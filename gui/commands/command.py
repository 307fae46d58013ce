"""A command is declared once; its menu entry, button, key and line on the key sheet follow from that."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from ..theme import icon


@dataclass(frozen=True)
class Command:
    name: str
    text: str
    run: Callable[[], object]
    keys: tuple[str, ...] = ()
    icon: str = ""
    enabled: Callable[[], object] = lambda: True
    checked: Callable[[], object] | None = None
    short: str = ""
    """The text on a button."""
    within: QWidget | None = None
    """Its keys work only while this widget has the focus, and it is in no menu."""


@dataclass(frozen=True)
class Menu:
    title: str
    items: Sequence["Command | Menu | None"]
    """None is a separator."""

    def commands(self) -> Iterator[Command]:
        for item in self.items:
            if isinstance(item, Menu):
                yield from item.commands()
            elif item:
                yield item


def key_text(keys: Sequence[str]) -> str:
    texts = (QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText) for key in keys)
    return " or ".join(dict.fromkeys(text.replace("Return", "Enter") for text in texts))


class Actions(QObject):
    """The commands as Qt's actions, by name."""

    def __init__(self, window: QWidget, menus: Sequence[Menu], is_blocked: Callable[[], bool]) -> None:
        super().__init__(window)
        self.menus = menus
        self.submenus: dict[str, QMenu] = {}
        self._is_blocked = is_blocked
        self._commands = {command.name: command for menu in menus for command in menu.commands()}
        self._actions = {name: self._make(command, window) for name, command in self._commands.items()}

    def __getitem__(self, name: str) -> QAction:
        return self._actions[name]

    def fill(self, target: QMenu, menu: Menu) -> None:
        for item in menu.items:
            if item is None:
                target.addSeparator()
            elif isinstance(item, Menu):
                self.submenus[item.title] = target.addMenu(item.title)
                self.fill(self.submenus[item.title], item)
            elif item.within is None:
                target.addAction(self[item.name])

    def refresh(self) -> None:
        for name, command in self._commands.items():
            self[name].setEnabled(is_enabled := bool(command.enabled()))
            if command.checked:
                self[name].setChecked(is_enabled and bool(command.checked()))

    def _make(self, command: Command, window: QWidget) -> QAction:
        action = QAction(command.text, self, checkable=command.checked is not None)
        action.setShortcuts([QKeySequence(key) for key in command.keys])
        action.setIconText(command.short or command.text)
        action.setToolTip(f"{command.text}  ({key_text(command.keys[:1])})" if command.keys else command.text)
        if command.icon:
            action.setIcon(icon(command.icon))
        action.setIconVisibleInMenu(False)
        if command.within:
            action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        (command.within or window).addAction(action)
        action.triggered.connect(partial(self._run, command))
        return action

    def _run(self, command: Command, _: bool = False) -> None:
        try:
            if not self._is_blocked():  # macOS keeps its menu bar outside the window.
                command.run()
        finally:
            self.refresh()
