"""A trained model: everything that an estimate needs, and what it was made from."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..bases.adapter import Adapter
from ..bases.network import Network
from ..data.skeleton import Skeleton
from ..detect.detector import Detector
from ..errors import PoseError
from ..features.views import View
from ..layers.limbs import LimbScorer
from ..layers.map_layer import MapLayer
from ..layers.offsets import OffsetRegressor
from ..paper.forests import Forests
from ..settings import STRUCTURES
from ..structure.mixture import Mixture

USUAL_EVEN_SCORE = -7.0
MAX_BASES = 4
"""One on another. Each adds its time to every estimate."""


@dataclass(frozen=True, eq=False)
class Base:
    """What a model stands on."""

    model: "Model"
    adapter: Adapter


@dataclass(frozen=True, eq=False)
class Model:
    skeleton: Skeleton
    upper_body: float
    """The size of a person, in a view's pixels, that the forests expect."""
    proportions: NDArray[np.float64]
    """The usual length of each edge, in upper bodies."""
    skin: NDArray[np.uint8]
    layers: tuple[MapLayer, ...]
    mixture: Mixture
    limbs: LimbScorer | None
    """None, like the offsets, in a model whose training stopped before them."""
    offsets: OffsetRegressor | None
    settings: dict[str, Any]
    """How it was trained. Only a record: estimates don't read it."""
    photo_hashes: frozenset[str]
    """The photos that it and its base learnt from."""
    even_score: float = USUAL_EVEN_SCORE
    """The `Reading.presence` at which a pose is as likely as not to be a person's."""
    paper: Forests | None = None
    """In a model of the paper's preset. That has no layers, and its `mixture` is a single structure."""
    base: Base | None = None
    """Its maps come before layer 1."""
    network: Network | None = None
    """In a model that is only a pretrained network. That has no layers either."""
    detector: Detector | None = None
    """Its own. See `people_detector`."""

    @property
    def people_detector(self) -> Detector | None:
        """Its own, or else its base's."""
        return self.detector or (self.base.model.people_detector if self.base else None)

    @property
    def can_find_everyone(self) -> bool:
        """The paper's method assumes one person a photo."""
        return not self.paper

    @property
    def bases(self) -> int:
        return 1 + self.base.model.bases if self.base else 0

    @property
    def deepest(self) -> "Model":
        """The one under all its bases, which judges who is in a photo. Without a base, itself."""
        return self.base.model.deepest if self.base else self

    @property
    def has_base_maps(self) -> bool:
        """The first of an estimate's layers is then a base's, or the network's."""
        return bool(self.base or self.network)

    def size_in(self, view: View) -> float:
        """The upper body, in the photo's pixels, that the forests look for in this view."""
        return self.upper_body / view.zoom

    def choosing(self, unary: str | None = None, structure: str | None = None) -> "Model":
        """The same model, estimating with another of the paper's unaries or structures."""
        if unary is None and structure is None:
            return self
        if not (paper := self.paper):
            raise PoseError("Only a model of the paper preset has a choice of unary and structure.")
        for kind, name, known in (("unary", unary, paper.unaries), ("structure", structure, STRUCTURES)):
            if name is not None and name not in known:
                raise PoseError(f"This model has no {kind} {name!r}; choose from {', '.join(known)}.")
        return replace(
            self, paper=replace(paper, unary=unary or paper.unary, structure=structure or paper.structure)
        )
