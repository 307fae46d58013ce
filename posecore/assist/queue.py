"""Which suggestion most needs a person's time: the one with the most joints expected to be wrong."""

from collections.abc import Callable

from ..data.pose import Pose
from .drafts import is_confident


class Queue:
    """Photos by name. Of each it keeps only its doubt."""

    def __init__(self) -> None:
        self._doubts: dict[str, float] = {}
        self._confident: set[str] = set()

    def __contains__(self, name: str) -> bool:
        return name in self._doubts

    def update(self, name: str, poses: list[Pose]) -> None:
        """Say what a photo holds now. It waits as long as that includes a model's suggestion."""
        self._doubts.pop(name, None)
        self._confident.discard(name)
        doubts = [
            (1 - pose.confidences[pose.labelled]).sum()
            for pose in poses
            if pose.suggested and pose.confidences is not None
        ]
        if doubts:
            self._doubts[name] = float(sum(doubts))
        if is_confident(poses):
            self._confident.add(name)

    def best(self, allowed: Callable[[str], bool] = lambda name: True) -> str | None:
        """The most doubtful photo."""
        return next(filter(allowed, reversed(self._by_doubt())), None)

    def surest(self) -> list[str]:
        """Every waiting photo, from the least doubt to the most. Those without a doubtful joint go first."""
        return sorted(self._by_doubt(), key=lambda name: name not in self._confident)

    def _by_doubt(self) -> list[str]:
        return sorted(self._doubts, key=self._doubts.__getitem__)
