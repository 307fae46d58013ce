"""Joints beyond the photo's edge.

A joint's last candidate stands for every place out there. Seen from a neighbour inside, it scores as the best
offset that crosses the edge, so a knee can be outside only if its hip is within a thigh of the edge.
"""

import numpy as np
from numpy.typing import NDArray

from ..kernel import kernel
from ..simd import load_half, maximum, store
from .mixture import COMPONENTS, TABLE_RADIUS, Mixture
from .solver import Floats, Indices

Frame = NDArray[np.float64]
"""Left, top, right and bottom in cells. A side that is out of the view's sight is infinitely far."""
OUTSIDE = -1
"""The candidate's index."""
_STAYING_OUT = -0.3
"""The spatial score of a limb with both ends outside."""
_CLEARANCE = 1.0
"""Cells. A joint nearer than this to the edge is still found by the maps."""


def write_outside_priors(
    mixture: Mixture, places: Floats, frame: Frame, weight: float, priors: Floats
) -> None:
    _write(mixture.edges, mixture.beyond, mixture.steps, places, frame, weight, priors)
    priors[:, OUTSIDE, OUTSIDE] = weight * _STAYING_OUT


@kernel
def _write(
    edges: Indices, beyond: Floats, steps: Floats, places: Floats, frame: Frame, weight: float, priors: Floats
) -> None:
    count, side = places.shape[1], beyond.shape[2]
    for edge in range(len(edges)):
        for end in range(2):
            for inside in range(count - 1):
                best = load_half(beyond, edge * 4 * side * COMPONENTS)
                for border in range(4):
                    gap = frame[border] - places[edges[edge, end], inside, border % 2]
                    gap += _CLEARANCE if border >= 2 else -_CLEARANCE
                    # From the child, the offset runs the other way.
                    towards, entry = (border + 2 * end) % 4, (1 - 2 * end) * gap / steps[edge] + TABLE_RADIUS
                    index = int(min(max(entry + 0.5, 0), side - 1))
                    value = load_half(beyond, ((edge * 4 + towards) * side + index) * COMPONENTS)
                    best = maximum(best, value) if border else value
                one, other = (count - 1, inside) if end else (inside, count - 1)
                store(priors, ((edge * count + one) * count + other) * COMPONENTS, best * weight)


def continued(
    mixture: Mixture, cells: NDArray[np.float64], outside: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """Put the joints that are outside where they usually are, seen from those inside."""
    cells, known = cells.copy(), ~outside
    for sign, order in ((-1, slice(None, None, -1)), (1, slice(None))):
        for edge, usual in zip(mixture.edges[order], mixture.usual_offsets[order], strict=True):
            source, target = edge[::sign]
            if known[source] and not known[target]:
                cells[target], known[target] = cells[source] + sign * usual, True
    return cells
