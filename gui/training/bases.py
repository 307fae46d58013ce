"""Choosing what a model stands on, and fetching MoveNet once the user agrees."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QComboBox, QWidget

from posecore.models.shelf import MODEL_SUFFIXES
from posecore.training.background import fetch_network

from ..jobs.background import Background
from ..panels import prompts
from ..session import Session

BUNDLED, NONE, MOVENET, ANOTHER = range(4)
TITLES = ("The bundled model", "None: learn from nothing", "MoveNet Thunder", "Another model or network…")


class MoveNet(QObject):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._fetching = Background(self)

    def get(self, parent: QWidget, done: Callable[[Path], object], failed: Callable[[str], object]) -> bool:
        """False if the user declines the download."""
        from posecore.bases.shelf import TERMS, fetched_movenet

        if path := fetched_movenet():
            done(path)
            return True
        if agrees := prompts.confirm(parent, "Fetch MoveNet", f"{TERMS} No photo is sent.", "Download"):
            self._session.said.emit("Fetching MoveNet…")
            self._fetching.start(lambda: fetch_network, done, failed)
        return agrees


class BaseChoice(QComboBox):
    chosen = Signal()

    def __init__(self, session: Session, movenet: MoveNet) -> None:
        super().__init__()
        self._session, self._movenet = session, movenet
        self._index = BUNDLED
        self.addItems(TITLES)
        self.setItemData(NONE, "none")
        self.activated.connect(self._choose)

    @property
    def value(self) -> Path | str | None:
        """As for `Job.standing_on`."""
        return self.itemData(self._index)

    @property
    def is_fetching(self) -> bool:
        return self._index == MOVENET and self.value is None

    def overrule(self, text: str) -> None:
        """Show that there is no choice, or with no text, the user's choice again."""
        self.setEnabled(not text)
        self.setPlaceholderText(text)
        self.setCurrentIndex(-1 if text else self._index)

    def _choose(self, index: int) -> None:
        if index == ANOTHER:
            kinds = {"Models and networks": MODEL_SUFFIXES}
            path = prompts.file_to_open(self, "Choose a base", self._session.folder, kinds)
            if path:
                self.addItem(path.name, path)
            index = self.count() - 1 if path else self._index
        elif index == MOVENET and not self._movenet.get(self, self._fetched, self._not_fetched):
            index = self._index
        self._index = index
        self.chosen.emit()

    def _fetched(self, path: Path) -> None:
        self.setItemData(MOVENET, path)
        self.chosen.emit()

    def _not_fetched(self, cause: str) -> None:
        self._session.report(cause)
        self._index = BUNDLED if self._index == MOVENET else self._index
        self.chosen.emit()
