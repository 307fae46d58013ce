"""What training can be told, and the presets."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

_VIEWS_A_PERSON = 4
_FEWEST_VIEWS = 100


@dataclass(frozen=True)
class Boosting:
    """How one forest is grown."""

    rounds: int
    """Each round learns from freshly turned, scaled, mirrored and recoloured views."""
    groups: int
    """Groups of eight new trees to a round."""
    views: int
    """Views to a round. They are most of training's memory."""
    depth: int = 8
    rate: float = 0.25
    """The share of Newton's step that a leaf takes, when it is new and again in each later round."""
    tries: int = 16
    """Probe pairs tried at a node."""
    tree_samples: int = 100_000
    """Samples that choose a tree's tests. All samples fit its leaves."""
    node_samples: int = 1200

    @property
    def trees(self) -> int:
        return self.rounds * self.groups * 8


@dataclass(frozen=True)
class Settings:
    layers: tuple[Boosting, ...]
    limbs: Boosting
    offsets: Boosting
    upper_body: float = 48.0
    """The size, in a view's pixels, to which people are brought."""
    patch_size: float = 1.0
    """A factor on how far probes reach."""
    components: int = 7
    """Pictorial structures in the mixture, beside the one for all poses."""
    clusters: int = 20
    """Offset clusters to an edge."""
    rare_poses: float = 1.2
    """How much more often unusual poses are shown: the power of their rarity. 0 shows everyone alike."""
    empty_views: float = 0.1
    """The share of a layer's views that hold nobody, or somebody of the wrong size."""
    cut_views: float = 0.2
    """The share of views whose edge runs through the person."""
    spoilt_views: float = 0.0
    """The share of views in which something hides part of the person. Half as many are blurred."""

    def for_people(self, count: int) -> "Settings":
        """With fewer views for a small set, where more would only repeat the same people."""

        def fewer(boosting: Boosting) -> Boosting:
            return replace(boosting, views=min(boosting.views, max(_VIEWS_A_PERSON * count, _FEWEST_VIEWS)))

        return replace(
            self, layers=tuple(map(fewer, self.layers)), limbs=fewer(self.limbs), offsets=fewer(self.offsets)
        )


@dataclass(frozen=True)
class PaperSettings:
    """The bagged forests and the structures of Dantone et al. Lengths are in upper bodies."""

    layers: int = 2
    trees: int = 24
    """To a joint and unary."""
    depth: int = 13
    patch_size: float = 1.4
    """The side of a patch. In an earlier layer's maps it is twice as long."""
    views: int = 1000
    """The most people that a group of eight trees learns from."""
    positives: int = 25
    negatives: int = 35
    """Patches to a view and tree."""
    hard_negatives: int = 55
    """More of them, from places that are easily taken for the joint. The paper has none."""
    template_spread: float = 0.06
    regressor_spread: float = 0.08
    """The standard deviation of positive patches around their joint."""
    variance_share: float = 0.25
    """Of a regressor's nodes, those that sort offsets and not classes."""
    tries: int = 20
    node_samples: int = 1200
    smallest_leaf: int = 20
    upper_body: float = 48.0
    """In a view's pixels."""
    size_jitter: float = 0.08
    tilt: float = 0.0
    components: int = 10
    clusters: int = 20
    bins: bool = False
    """Uniform bins of a limb's orientation take the place of offset clusters."""


UNARY_TITLES = {
    "templates": "Part templates",
    "independent": "Independent joint regressors",
    "dependent": "Parts-dependent regressors",
    "third": "Third layer",
}
UNARIES = tuple(UNARY_TITLES)
STRUCTURES = ("none", "single", "mixture")

PRESETS = {
    "quick": Settings(
        layers=(Boosting(8, 1, 520, depth=7, rate=0.3),) * 2,
        limbs=Boosting(4, 1, 520, depth=7, rate=0.3),
        offsets=Boosting(2, 1, 400, rate=0.3),
        upper_body=40.0,
    ),
    "balanced": Settings(
        layers=(Boosting(28, 1, 560, rate=0.19),) * 2,
        limbs=Boosting(10, 1, 450),
        offsets=Boosting(5, 1, 450),
    ),
    "best": Settings(
        layers=(Boosting(24, 2, 700, depth=9, rate=0.14),) * 2,
        limbs=Boosting(14, 2, 700, rate=0.15),
        offsets=Boosting(8, 2, 600, rate=0.2),
    ),
}
"""The boosted ones."""
PAPER = "paper"
PresetName = Literal["quick", "balanced", "best", "paper"]
PRESET_NAMES = get_args(PresetName)
Retrained = Literal["layer2", "structure"]
"""What is trained anew on kept layers."""
RETRAINED = get_args(Retrained)
