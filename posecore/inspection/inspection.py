"""The inside of one estimate: its channels, each layer's maps, and the reasons for a score."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..estimation.reading import Reading, TwoSides, read_view
from ..estimation.results import Maps
from ..estimation.search import sizes_to_search
from ..features.stack import GRID, MAP_KINDS, Bytes
from ..features.views import Pyramid, View
from ..kernels.simd import LANES
from ..layers.map_channels import channel_names, map_channel
from ..models.model import Model
from ..odds import sigmoid
from .replay import Replay
from .structure import Structure, layer_names
from .why import IMAGE_CHANNELS, Why, explain


class CommonInspection:
    """What can be seen of any model's reading. It only reads, and is quick."""

    channels: tuple[int, ...]

    def __init__(self, model: Model, photo: Bytes, reading: Reading, levels: list[float]) -> None:
        self.model, self.reading, self._photo = model, reading, photo
        view, joints = reading.view, len(model.skeleton)
        self.layers = tuple(view.as_maps(sigmoid(grid[..., :joints])) for grid in reading.grids)
        self.layer_names = layer_names(len(self.layers), model.has_base_maps)
        self.structure = Structure(reading)
        self.levels = levels
        """The upper body, in pixels, that each level of the search's pyramid looks for."""
        self._sides = TwoSides(model, Pyramid(photo).render(view), view)
        for side in self._sides.sides:
            self._sides.write_channels(side)
        self._names = channel_names(model.skeleton)

    def channel(self, channel: int) -> Maps:
        """An image channel, from 0 to 1, with a value for every cell."""
        window, (bank, lane) = self._sides.windows[0], divmod(channel, LANES)
        cells = self._sides.stack[window.top :, bank, window.left :, lane][: window.rows, : window.columns]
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
        return sigmoid(np.array([grid[place][: len(self.model.skeleton)] for grid in self.reading.grids]))

    def _grid_point(self, point: ArrayLike) -> tuple[int, int] | None:
        column, row = (
            np.rint(self.reading.view.to_cells(np.asarray(point, float)) / GRID).astype(int).tolist()
        )
        rows, columns = self.reading.grids[0].shape[:2]
        return (row, column) if 0 <= row < rows and 0 <= column < columns else None


class Inspection(CommonInspection):
    """Of a boosted model. `why` is for one thread at a time."""

    channels = IMAGE_CHANNELS

    def __init__(self, model: Model, photo: Bytes, reading: Reading) -> None:
        """reading: that of `model`'s estimate of `photo`."""
        super().__init__(model, photo, reading, sizes_to_search(photo.shape[1], photo.shape[0]))

    def at_level(self, level: int) -> "Inspection":
        """What the model makes of the whole photo at one of `levels`."""
        pyramid, zoom = Pyramid(self._photo), self.model.upper_body / self.levels[level]
        view = View.of_box(pyramid.low, pyramid.high, zoom, self.reading.view.turns)
        return Inspection(self.model, self._photo, read_view(self.model, pyramid, view, self.reading.guess))

    def why(self, point: ArrayLike, layer: int, joint: int | None = None) -> Why | None:
        """Explain a joint's score near `point`, by default the strongest one's. None off the maps.

        layer: an index into `layers`. A base's maps, which no tree of this model made, give None too.
        """
        own = layer - self.model.has_base_maps
        if own < 0 or (place := self._grid_point(point)) is None:
            return None
        skeleton, grid, (row, column) = self.model.skeleton, self.reading.grids[layer], place
        if joint is None:
            joint = int(grid[place][: len(skeleton)].argmax())
        columns = grid.shape[1]
        on_each_side = ((column, joint), (columns - 1 - column, skeleton.mirror[joint]))
        routes = [
            replay.route(row * columns + across, lane)
            for replay, (across, lane) in zip(self._replays[own], on_each_side, strict=False)
        ]
        cell = np.array([column, row], float) * GRID
        return explain(
            layer, joint, cell, float(grid[row, column, joint]), routes, self.reading.view, skeleton
        )

    @cached_property
    def _replays(self) -> list[list[Replay]]:
        """By layer, on the view and on its mirror image. All at once, so that changing layer is quick."""
        sides, grids = self._sides, self.reading.grids
        inputs = grids if self.model.has_base_maps else (None, *grids)
        return [
            [
                Replay(layer, sides.stack, sides.windows[side], sides.scores(None, earlier, side))
                for side in sides.sides
            ]
            for layer, earlier in zip(self.model.layers, inputs, strict=False)
        ]
