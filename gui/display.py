"""How the canvas shows things. None of this changes a label."""

from enum import StrEnum

from PySide6.QtCore import QObject, QSettings, Signal

from posecore.estimation.overlay import DEFAULT_OPACITY

BASE_LAYER = -1
"""A base's maps come before layer 1's, which is layer 0 here."""


class View(StrEnum):
    PHOTO = "Photo"
    LAYER_1 = "Layer 1"
    LAYER_2 = "Layer 2"
    SKELETON = "Skeleton"
    SIDE_BY_SIDE = "Side by side"
    INSPECT = "Inspect"
    BASE = "Base"

    @property
    def panes(self) -> tuple["View", ...]:
        return (View.LAYER_1, View.LAYER_2, View.SKELETON) if self is View.SIDE_BY_SIDE else (self,)

    @property
    def layer(self) -> int | None:
        return {View.BASE: BASE_LAYER, View.LAYER_1: 0, View.LAYER_2: 1}.get(self)

    @property
    def has_maps(self) -> bool:
        return self is View.INSPECT or any(pane.layer is not None for pane in self.panes)

    @property
    def has_skeleton(self) -> bool:
        return View.SKELETON in self.panes


class Display(QObject):
    changed = Signal()

    REMEMBERED = (
        ("observer", True),
        ("magnifier", True),
        ("suggest_on_arrival", False),
        ("follow_drags", True),
        ("everyone", True),
        ("most_doubtful_first", True),
    )
    observer: bool
    magnifier: bool
    suggest_on_arrival: bool
    follow_drags: bool
    everyone: bool
    most_doubtful_first: bool

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.view = View.SKELETON
        self.opacity = DEFAULT_OPACITY
        self.brightness = 0.0
        """In stops."""
        self.gamma = 1.0
        self.detection = False
        """The detector's root and part boxes are drawn."""
        for name, default in self.REMEMBERED:
            setattr(self, name, QSettings().value(name, default, bool))

    def set(self, name: str, value: object) -> None:
        if getattr(self, name) != value:
            setattr(self, name, value)
            if name in dict(self.REMEMBERED):
                QSettings().setValue(name, value)
            self.changed.emit()

    @property
    def needs_estimate(self) -> bool:
        return self.view.has_maps or self.detection

    @property
    def is_toned(self) -> bool:
        return (self.brightness, self.gamma) != (0, 1)

    def toggle_shadows(self) -> None:
        """Bring out black clothes, or go back to the photo as it is."""
        self.brightness, self.gamma = (0.0, 1.0) if self.is_toned else (0.0, 2.0)
        self.changed.emit()

    def reveal_skeleton(self) -> None:
        """Labels must not change unseen."""
        if not self.view.has_skeleton:
            self.set("view", View.SKELETON)
