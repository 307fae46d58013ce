"""One reading of a photo, opened up."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..features.channels import write_channels
from ..features.stack import GRID, MAP_KINDS, Bytes, allocate, banks_with_maps
from ..features.views import Pyramid, View
from ..layers.map_channels import channel_names, map_channel
from ..layers.sweep import apply_layer
from ..model import Model
from ..reading import Reading, read_view
from ..results import Maps
from ..search import sizes_to_search
from ..simd import LANES
from .replay import Replay
from .structure import Structure
from .why import IMAGE_CHANNELS, Why, explain


class Inspection:
    """`why` is for one thread at a time. The rest only reads, and is quick."""

    channels = IMAGE_CHANNELS

    def __init__(self, model: Model, photo: Bytes, reading: Reading) -> None:
        """reading: that of `model`'s estimate of `photo`."""
        self.model, self.reading, self._photo = model, reading, photo
        view, joints = reading.view, len(model.skeleton)
        self.layers = tuple(view.as_maps(confidence(grid[..., :joints])) for grid in reading.grids)
        self.structure = Structure(reading)
        self.levels = sizes_to_search(photo.shape[1], photo.shape[0])
        """The upper body, in pixels, that each level of the search's pyramid looks for."""
        self._stack, self._windows = allocate([view.shape] * 2, banks_with_maps(joints))
        pixels = Pyramid(photo).render(view)
        for window, image in zip(self._windows, (pixels, pixels[:, ::-1].copy()), strict=True):
            write_channels(self._stack, window, image, model.skin)
        self._names = channel_names(model.skeleton)
        self._replays: dict[tuple[int, int], Replay] = {}

    def at_level(self, level: int) -> "Inspection":
        """What the model makes of the whole photo at one of `levels`."""
        pyramid, zoom = Pyramid(self._photo), self.model.upper_body / self.levels[level]
        view = View.of_box(pyramid.low, pyramid.high, zoom, self.reading.view.turns)
        return Inspection(self.model, self._photo, read_view(self.model, pyramid, view))

    def channel(self, channel: int) -> Maps:
        """An image channel, from 0 to 1, with a value for every cell."""
        window, (bank, lane) = self._windows[0], divmod(channel, LANES)
        cells = self._stack[window.top :, bank, window.left :, lane][: window.rows, : window.columns]
        return self.reading.view.as_maps(np.divide(cells[..., None], 255, dtype=np.float32), spacing=1)

    def channel_names(self, order: Sequence[int]) -> dict[int, str]:
        """order: for each joint, the one whose name its maps go by."""
        names = dict(self._names)
        for kind, (joint, named) in product(range(MAP_KINDS), enumerate(order)):
            names[map_channel(kind, joint)] = self._names[map_channel(kind, named)].replace("_", " ")
        return names

    def change(self, layer: int) -> Maps:
        """A layer's confidence less that of the layer before, from -1 to 1."""
        return replace(self.layers[layer], values=self.layers[layer].values - self.layers[layer - 1].values)

    def values_at(self, point: ArrayLike) -> NDArray[np.float32] | None:
        """(layers, joints): the confidences at the grid point nearest to `point`. None off the maps."""
        if (place := self._grid_point(point)) is None:
            return None
        return confidence(np.array([grid[place][: len(self.model.skeleton)] for grid in self.reading.grids]))

    def why(self, point: ArrayLike, layer: int, joint: int | None = None) -> Why | None:
        """Explain a joint's score near `point`, by default the strongest one's. None off the maps."""
        if (place := self._grid_point(point)) is None:
            return None
        skeleton, grid, (row, column) = self.model.skeleton, self.reading.grids[layer], place
        if joint is None:
            joint = int(grid[place][: len(skeleton)].argmax())
        columns = grid.shape[1]
        routes = (
            self._replay(layer, 0).route(row * columns + column, joint),
            self._replay(layer, 1).route(row * columns + columns - 1 - column, skeleton.mirror[joint]),
        )
        cell = np.array([column, row], float) * GRID
        return explain(
            layer, joint, cell, float(grid[row, column, joint]), routes, self.reading.view, skeleton
        )

    def _grid_point(self, point: ArrayLike) -> tuple[int, int] | None:
        column, row = (
            np.rint(self.reading.view.to_cells(np.asarray(point, float)) / GRID).astype(int).tolist()
        )
        rows, columns = self.reading.grids[0].shape[:2]
        return (row, column) if 0 <= row < rows and 0 <= column < columns else None

    def _replay(self, layer: int, side: int) -> Replay:
        """side: 0 for the view, 1 for its mirror image."""
        if (layer, side) not in self._replays:
            skeleton, window, earlier = self.model.skeleton, self._windows[side], None
            if layer:
                grid = self.reading.grids[layer - 1]
                if side:
                    grid = grid[:, ::-1].take(
                        [*skeleton.mirror, *range(len(skeleton), grid.shape[2])], axis=2
                    )
                earlier = grid.reshape(-1, grid.shape[2])
            start = apply_layer(None, self._stack, window, len(skeleton), earlier)
            self._replays[layer, side] = Replay(self.model.layers[layer].forest, self._stack, window, start)
        return self._replays[layer, side]


def confidence(log_odds: ArrayLike) -> NDArray[np.float32]:
    return 1 / (1 + np.exp(-np.asarray(log_odds, np.float32)))
