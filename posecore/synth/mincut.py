"""The minimum cut of a grid of pixels, each joined to its eight neighbours.

OpenCV's GrabCut takes no cost for a pixel's place, so a body could only start it, not guide it.
"""

import numpy as np
from numpy.typing import NDArray

from ..kernels.jit import kernel

Plane = NDArray[np.float32]
_NEIGHBOURS = ((0, 1), (1, 0), (1, 1), (1, -1))


class Grid:
    """Keeps its flows from one cut to the next, which then needs few steps."""

    def __init__(self, colours: Plane, smoothness: float) -> None:
        rows, columns = self._shape = colours.shape[:2]
        padded = np.pad(colours, ((1, 1), (1, 1), (0, 0)), constant_values=np.nan)
        steps = np.array(
            [
                np.square(colours - padded[1 + dy : 1 + dy + rows, 1 + dx : 1 + dx + columns])
                @ np.ones(3, "f")
                for dy, dx in _NEIGHBOURS
            ]
        )
        likeness = np.nan_to_num(np.exp(-steps / (2 * np.nanmean(steps) + 1e-3)))
        lengths = np.hypot(*np.transpose(_NEIGHBOURS))[:, None, None]
        self._capacities = (smoothness * likeness / lengths).astype(np.float32).reshape(len(steps), -1)
        self._offsets = np.array([dy * columns + dx for dy, dx in _NEIGHBOURS])
        self._flows = np.zeros_like(self._capacities)
        self._sides = np.full(rows * columns, 0.5, np.float32)

    def cut(self, gains: Plane, steps: int) -> Plane:
        """1 for the pixels that are kept and 0 for the rest. A kept pixel earns its gain."""
        _relax(gains.ravel(), self._capacities, self._offsets, self._flows, self._sides, steps)
        return self._sides.reshape(self._shape).copy()


@kernel
def _relax(
    gains: Plane, capacities: Plane, offsets: NDArray[np.int64], flows: Plane, sides: Plane, steps: int
) -> None:
    """Chambolle and Pock's iteration on the cut's convex relaxation, whose level sets are minimum cuts."""
    side_step, flow_step = np.float32(1 / 16), np.float32(1)
    ahead, pull = sides.copy(), gains.copy()
    for _ in range(steps):
        for pixel in range(len(pull)):
            pull[pixel] = gains[pixel]
        for way in range(len(offsets)):
            flow, capacity = flows[way], capacities[way]
            beyond, pull_beyond = ahead[offsets[way] :], pull[offsets[way] :]
            for pixel in range(len(beyond)):
                wanted = flow[pixel] + flow_step * (beyond[pixel] - ahead[pixel])
                flow[pixel] = min(max(wanted, -capacity[pixel]), capacity[pixel])
            for pixel in range(len(beyond)):
                pull[pixel] += flow[pixel]
            for pixel in range(len(beyond)):
                pull_beyond[pixel] -= flow[pixel]
        for pixel in range(len(sides)):
            side = min(max(sides[pixel] + side_step * pull[pixel], np.float32(0)), np.float32(1))
            ahead[pixel] = side + side - sides[pixel]
            sides[pixel] = side
