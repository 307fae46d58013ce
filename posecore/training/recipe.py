"""What a user chooses about a training: a preset, and changes to it."""

from dataclasses import asdict, dataclass, replace
from math import ceil
from typing import Any

from ..errors import PoseError
from ..settings import PAPER, PRESET_NAMES, PRESETS, Boosting, PaperSettings, Settings

LIMITS: dict[str, tuple[float, float]] = {
    "seed": (0, 2**32 - 1),
    "validation": (0, 0.5),
    "layers": (1, 2),
    "trees": (8, 1024),
    "depth": (2, 10),
    "patch_size": (0.25, 2),
    "views": (10, 5000),
    "components": (1, 7),
    "clusters": (1, 100),
    "synthetic": (0, 50),
}
PAPER_LIMITS = LIMITS | {"layers": (1, 3), "trees": (8, 64), "depth": (2, 14), "components": (1, 10)}
_GROUP = 8


@dataclass(frozen=True)
class Recipe:
    """None leaves a setting as the preset has it."""

    preset: str | Settings | PaperSettings = "balanced"
    seed: int = 0
    validation: float = 0.0
    """The share of the photos to hold out and score."""
    layers: int | None = None
    trees: int | None = None
    """To a layer. The limb and offset forests get no more than that, and the same goes for `depth`."""
    depth: int | None = None
    patch_size: float | None = None
    views: int | None = None
    components: int | None = None
    clusters: int | None = None
    bins: bool | None = None
    """For the paper's preset: orientation bins instead of offset clusters."""
    detector: bool | None = None
    """Train a people detector too. A model without one uses its base's."""
    synthetic: float | None = None
    """Synthetic photos to make and learn from, for each real person."""

    def __post_init__(self) -> None:
        if isinstance(self.preset, str) and self.preset not in PRESET_NAMES:
            raise PoseError(f"There is no preset {self.preset!r}; choose from {', '.join(PRESET_NAMES)}.")
        if self.bins and not self.is_paper:
            raise PoseError("Only the paper preset can use orientation bins.")
        if self.detector and self.is_paper:
            raise PoseError("The paper preset reads one person a photo, and takes no detector.")
        if self.synthetic and self.synthetic > (most := LIMITS["synthetic"][1]):
            raise PoseError(
                f"Synthetic photos are counted for each real person: at most {most}, not {self.synthetic:g}."
            )
        for name, (low, high) in (PAPER_LIMITS if self.is_paper else LIMITS).items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise PoseError(
                    f"The value of {name.replace('_', ' ')} must be from {low} to {high}, not {value}."
                )

    @property
    def is_paper(self) -> bool:
        return self.preset == PAPER or isinstance(self.preset, PaperSettings)

    def paper_settings(self) -> PaperSettings:
        base = self.preset if isinstance(self.preset, PaperSettings) else PaperSettings()
        changes = {name: value for name, value in self.record().items() if hasattr(base, name)}
        settings = replace(base, **changes)
        return replace(settings, trees=ceil(settings.trees / _GROUP) * _GROUP)

    def record(self) -> dict[str, Any]:
        """What was chosen, as a model keeps it."""
        chosen = {name: value for name, value in asdict(self).items() if value is not None}
        return chosen | {"preset": self.preset if isinstance(self.preset, str) else "custom"}

    def settings(self, people: int) -> Settings:
        """For training a boosted preset on this many people."""
        assert not isinstance(self.preset, PaperSettings)
        base = (PRESETS[self.preset] if isinstance(self.preset, str) else self.preset).for_people(people)
        return replace(
            base,
            layers=tuple(self._forest(layer, self.trees, self.depth) for layer in base.layers[: self.layers]),
            limbs=self._capped(base.limbs),
            offsets=self._capped(base.offsets),
            patch_size=self.patch_size or base.patch_size,
            components=self.components or base.components,
            clusters=self.clusters or base.clusters,
        )

    def _capped(self, base: Boosting) -> Boosting:
        trees, depth = self.trees and min(self.trees, base.trees), self.depth and min(self.depth, base.depth)
        return self._forest(base, trees, depth)

    def _forest(self, base: Boosting, trees: int | None, depth: int | None) -> Boosting:
        total = ceil((trees or base.trees) / _GROUP)
        groups = next(count for count in range(base.groups, 0, -1) if total % count == 0)
        views, depth = self.views or base.views, depth or base.depth
        return replace(base, rounds=total // groups, groups=groups, views=views, depth=depth)
