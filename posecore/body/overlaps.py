"""Which parts of a fitted body hide one another."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from .figure import Figure, faces_of, fill
from .model import body_model
from .rig import HEAD, LIMBS, Floats

PIXELS_PER_METRE = 100
OVERLAP = 0.1
"""The share of a limb that must cross another part to count."""
ROOTED = 0.55
"""This much of an upper arm or a thigh always touches the torso or its twin, and does not count."""


class Overlaps:
    """A small picture of each part of the body."""

    def __init__(self, figure: Figure, pixels_per_metre: float) -> None:
        model = body_model()
        self._corner, self._zoom = figure.vertices.min(0), PIXELS_PER_METRE / pixels_per_metre
        vertices = (figure.vertices - self._corner) * self._zoom
        width, height = vertices.max(0).astype(int) + 2

        def drawn(chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
            return fill(vertices[faces_of(chosen)], (width, height)) > 0

        parts = {name: np.isin(model.bones, limb[1:]) for name, limb in LIMBS.items()}
        parts["head"] = model.bones == HEAD
        parts["torso"] = ~np.any(list(parts.values()), axis=0)
        self._parts = {name: drawn(chosen) for name, chosen in parts.items()}
        self.crossed: dict[str, set[str]] = {name: set() for name in LIMBS}
        """For each limb, the parts that it hides or that hide it."""
        loose = {
            name: drawn((model.bones == end) | (model.bones == middle) & (model.along > ROOTED))
            for name, (_, middle, end) in LIMBS.items()
        }
        for limb, part in product(LIMBS, parts):
            if limb != part and self._parts[part][loose[limb]].mean() > OVERLAP:
                self.crossed[limb].add(part)
                self.crossed.get(part, set()).add(limb)

    def on_other_parts(self, limb: str, points: Floats) -> NDArray[np.bool_]:
        """Whether each point of the photo lies on the rest of the body."""
        others = np.pad(np.any([mask for name, mask in self._parts.items() if name != limb], axis=0), 1)
        cells = ((points - self._corner) * self._zoom + 1).round().astype(int)
        x, y = np.moveaxis(cells.clip(0, np.subtract(others.shape[::-1], 1)), -1, 0)
        return others[y, x]
