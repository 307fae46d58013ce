"""A bagged forest for each joint and unary, and what their leaves and input channels hold."""

from dataclasses import dataclass, replace

from ..features.stack import FINE, lanes_for
from ..forest.trees import TEST_FIELDS, Forest
from ..kernels.simd import LANES
from ..settings import UNARIES, PaperSettings
from ..structure.mixture import Mixture

TEMPLATES, INDEPENDENT, DEPENDENT, THIRD = UNARIES
LAYERS = ((TEMPLATES, INDEPENDENT), (DEPENDENT,), (THIRD,))
INPUTS: dict[str, tuple[str, ...]] = {
    TEMPLATES: (),
    INDEPENDENT: (),
    DEPENDENT: (TEMPLATES,),
    THIRD: (TEMPLATES, DEPENDENT),
}
"""The unaries whose maps each one reads as channels."""
CERTAIN = 127
"""A leaf's first lane is the chance that a patch is the joint's, out of this."""
VOTES = 4
"""A regressor's leaf then holds this many of its patches' offsets to the joint, as x, y in cells."""


def leaf_lanes(unary: str) -> int:
    return 1 if unary == TEMPLATES else 1 + 2 * VOTES


def banks_for(joints: int, inputs: int) -> int:
    """The banks of the 17 image channels, and after them those of each input's maps."""
    return FINE + 1 + inputs * lanes_for(joints) // LANES


def forest_bytes(settings: PaperSettings, joints: int) -> int:
    a_node = sum(
        2 * TEST_FIELDS + leaf_lanes(unary) for layer in LAYERS[: settings.layers] for unary in layer
    )
    return joints * (settings.trees << settings.depth) * a_node


@dataclass(frozen=True, eq=False)
class Forests:
    by_unary: dict[str, tuple[Forest, ...]]
    """A forest for each joint."""
    mixture: tuple[Mixture, ...]
    """The structures of the pose clusters, in as many parts as the solver needs passes."""
    unary: str
    """The one that estimates use. The same goes for `structure`."""
    structure: str = "mixture"
    stride: int = 1
    """Cells from one patch to the next."""

    @property
    def unaries(self) -> tuple[str, ...]:
        return tuple(self.by_unary)

    @property
    def layers(self) -> int:
        return sum(layer[0] in self.by_unary for layer in LAYERS)

    def first_layers(self, count: int) -> "Forests":
        kept = {unary: self.by_unary[unary] for layer in LAYERS[:count] for unary in layer}
        return replace(self, by_unary=kept, unary=list(kept)[-1])
