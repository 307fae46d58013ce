"""The Display dock: the photo's tone and the maps' opacity."""

from functools import partial

from PySide6.QtWidgets import QFormLayout, QSizePolicy, QWidget

from ..display import Display
from .widgets import slider

# Each slider's title and range, in hundredths.
SLIDERS = {
    "brightness": ("Brightness", -100, 300),
    "gamma": ("Gamma", 50, 350),
    "opacity": ("Map opacity", 0, 100),
}


class DisplayPanel(QWidget):
    def __init__(self, display: Display) -> None:
        super().__init__()
        self._display = display
        self.sliders = {}
        form = QFormLayout(self)
        form.setContentsMargins(8, 4, 8, 8)
        for name, (title, low, high) in SLIDERS.items():
            self.sliders[name] = slider(title, low, high, partial(self._move, name))
            form.addRow(title, self.sliders[name])
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        display.changed.connect(self._refresh)
        self._refresh()

    def _move(self, name: str, value: int) -> None:
        self._display.set(name, value / 100)

    def _refresh(self) -> None:
        for name, widget in self.sliders.items():
            widget.setValue(round(100 * getattr(self._display, name)))
