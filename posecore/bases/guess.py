"""What a base makes of one person, and how that becomes maps for the layers above it."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ..data.skeleton import Skeleton
from ..estimation.results import Maps
from ..features.stack import CELL, GRID, lanes_for
from ..features.views import Coordinates, View
from ..layers.map_layer import PRIOR, starting_scores

_NARROWEST, _WIDEST = 0.15, 0.6
"""Of a bump, in upper bodies."""
_OWN_ERROR, _AGREEMENT = 0.095, 0.3
"""In upper bodies: the layers' usual error, and how close they must be to mean the base's place."""
_FAINTEST, _STRONGEST = 3.0, 7.0
"""How far a bump rises above the prior log odds, at confidences of 0 and 1."""
_MAP_STEPS, _MAP_HANDICAP = 32, 1.5
"""A forest's own maps show its second choices. They are kept in bytes, and stay below the bumps."""


def as_bytes(log_odds: NDArray[np.float32]) -> NDArray[Any]:
    return np.clip((log_odds - PRIOR) * _MAP_STEPS, 0, 255).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class Guess:
    skeleton: Skeleton
    points: Coordinates
    """In the photo, with the observer's sides. None is missing."""
    confidences: NDArray[np.float64]
    outside: NDArray[np.bool_]
    upper_body: float
    score: float
    """The chance that this is a person."""
    errors: NDArray[np.float64] | float = 0.0
    """In upper bodies: how far each joint usually lies from the user's labels."""
    maps: Maps | None = None
    """A forest's last layer, from `as_bytes`."""
    from_behind: bool = False

    def rises(self, view: View) -> NDArray[np.float32]:
        """(rows, columns, joints): log odds above the prior. In a mirrored view, twins change places."""
        rows, columns = view.grid_shape
        places = view.to_cells(self.points) / GRID
        # A joint beyond the view shows faintly at its edge, as a network would put it.
        x, y = inside = np.clip(places, 0, (columns - 1, rows - 1)).T
        confidences = self.confidences * ~self.outside * (np.abs(places.T - inside).max(axis=0) < 1)
        widths = np.clip(self.errors, _NARROWEST, _WIDEST) * self.upper_body * view.zoom / (CELL * GRID)
        heights = _FAINTEST + (_STRONGEST - _FAINTEST) * confidences
        down = heights * np.exp(-np.square((np.arange(rows)[:, None] - y) / widths) / 2)
        across = np.exp(-np.square((np.arange(columns)[:, None] - x) / widths) / 2)
        rises = down[:, None].astype(np.float32) * across.astype(np.float32)
        if self.maps:
            np.maximum(
                rises, self._warped(self.maps, view) / np.float32(_MAP_STEPS) - _MAP_HANDICAP, out=rises
            )
        return rises[..., self.skeleton.mirror] if view.is_mirrored else rises

    def blended_with(self, points: Coordinates) -> Coordinates:
        """Where the layers agree with the base, the more exact of the two has the larger say."""
        gaps = np.square((self.points - points) / (_AGREEMENT * self.upper_body)).sum(axis=1)
        shares = np.exp(-gaps / 2) * ~self.outside / (1 + np.divide(self.errors, _OWN_ERROR) ** 3)
        return points + (self.points - points) * shares[:, None]

    @staticmethod
    def _warped(maps: Maps, view: View) -> NDArray[np.uint8]:
        affine = np.column_stack([view.matrix * maps.step, view.to_cells(np.array(maps.origin))]) / GRID
        size, joints = view.grid_shape[::-1], maps.values.shape[2]
        # OpenCV warps at most four channels at once.
        return np.dstack(
            [cv2.warpAffine(maps.values[..., j : j + 4], affine, size) for j in range(0, joints, 4)]
        )


def base_grid(guess: Guess | None, view: View, joints: int) -> NDArray[np.float32]:
    """Log odds at the view's grid points, like a layer's. With no guess, the layers are on their own."""
    rows, columns = view.grid_shape
    grid = starting_scores(rows * columns, joints, lanes_for(joints), None).reshape(rows, columns, -1)
    if guess:
        grid[..., :joints] += guess.rises(view)
    return grid
