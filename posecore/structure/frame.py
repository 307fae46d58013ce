"""Joints beyond the photo's edge.

A joint's last candidate stands for every place out there. Seen from a neighbour inside, it scores as the best
offset that crosses the edge, so a knee can be outside only if its hip is within a thigh of the edge. The
layers learn to mark a joint's map where its limb leaves the view, and that is the evidence for it.
"""

from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..features.stack import GRID
from ..features.views import Pyramid, View
from ..kernels.jit import kernel
from ..kernels.simd import load_half, maximum, store
from .mixture import COMPONENTS, TABLE_RADIUS, Mixture
from .solver import Floats, Indices

OUTSIDE = -1
"""The candidate's index."""
_EXIT_WEIGHT, SURE_EXIT = 5.0, -1.5
"""Of the log odds that a limb leaves the photo, and the log odds from which that costs nothing."""
_SEEN_WEIGHT, _SURE_SEEN = 3.0, -0.5
"""The same for its end that is in view."""
_HEADLESS = 6.0
"""For each limb from a root that is outside: no crop is commoner, and it leaves the shoulders at the edge."""
_CLEARED = -8.0
_FAR = 1e6
_OUTWARDS = np.array([-1, -1, 1, 1])
_CLEARANCE = 1.0
"""Cells. A joint nearer than this to the edge is still found by the maps."""


class Frame(NamedTuple):
    sides: NDArray[np.float64]
    """The photo's left, top, right and bottom in cells. One that the view doesn't reach is far away."""
    exits: Floats
    """For each joint, the best log odds along those sides."""


def frame_of(pyramid: Pyramid, view: View, grid: Floats) -> Frame | None:
    """None if a box view reaches none of the photo's edges. grid: its last layer's scores."""
    sides = np.sort(view.to_cells(np.array([pyramid.low, pyramid.high])), axis=0).ravel()
    reached = (sides - (0, 0, view.shape[1], view.shape[0])) * _OUTWARDS < 2 * GRID
    edges = list(compress(_outermost(grid), reached))
    return (
        Frame(np.where(reached, sides, _FAR * _OUTWARDS), np.concatenate(edges).max(axis=0))
        if edges
        else None
    )


def without_exits(grid: Floats, frame: Frame) -> Floats:
    """The grid without its points on the photo's edge, which mark where a limb leaves and not a joint."""
    cleared = grid.copy()
    if min(grid.shape[:2]) > 4:
        for line in compress(_outermost(cleared), np.abs(frame.sides) < _FAR):
            line[:] = _CLEARED
    return cleared


def _outermost(grid: Floats) -> tuple[Floats, ...]:
    return grid[:, 0], grid[0], grid[:, -1], grid[-1]


def write_outside_priors(
    mixture: Mixture, places: Floats, unaries: Floats, frame: Frame, weight: float, priors: Floats
) -> None:
    _write(mixture.edges, mixture.beyond, mixture.steps, places, frame.sides, weight, priors)
    priors[:, OUTSIDE, OUTSIDE] = 0
    parents, children = _EXIT_WEIGHT * np.minimum(frame.exits[mixture.edges.T] - SURE_EXIT, 0)
    parents += _HEADLESS * (mixture.edges[:, 0] == mixture.skeleton.root)
    # With no limb to score, the end in view must vouch for itself.
    seen = _SEEN_WEIGHT * np.minimum(unaries[mixture.edges.T, :OUTSIDE] - _SURE_SEEN, 0)
    priors[:, OUTSIDE, :OUTSIDE] += (parents[:, None] + seen[1])[..., None]
    priors[:, :OUTSIDE, OUTSIDE] += (children[:, None] + seen[0])[..., None]


@kernel
def _write(
    edges: Indices,
    beyond: Floats,
    steps: Floats,
    places: Floats,
    sides: NDArray[np.float64],
    weight: float,
    priors: Floats,
) -> None:
    count, side = places.shape[1], beyond.shape[2]
    for edge in range(len(edges)):
        for end in range(2):
            for inside in range(count - 1):
                best = load_half(beyond, edge * 4 * side * COMPONENTS)
                for border in range(4):
                    gap = sides[border] - places[edges[edge, end], inside, border % 2]
                    gap += _CLEARANCE if border >= 2 else -_CLEARANCE
                    # From the child, the offset runs the other way.
                    towards, entry = (border + 2 * end) % 4, (1 - 2 * end) * gap / steps[edge] + TABLE_RADIUS
                    index = int(min(max(entry + 0.5, 0), side - 1))
                    value = load_half(beyond, ((edge * 4 + towards) * side + index) * COMPONENTS)
                    best = maximum(best, value) if border else value
                one, other = (count - 1, inside) if end else (inside, count - 1)
                store(priors, ((edge * count + one) * count + other) * COMPONENTS, best * weight)


def exits(pose: NDArray[np.float64], edges: Indices, shape: tuple[int, int]) -> NDArray[np.float64]:
    """For each limb that leaves a view of this shape, a pose of only its outer joint, at the edge."""
    last = (shape[1] - 1, shape[0] - 1)
    overshoot = pose - np.clip(pose, 0, last)
    distances, both_ways = np.abs(overshoot).sum(axis=1), np.concatenate([edges, edges[:, ::-1]])
    inner, outer = both_ways[(distances[both_ways[:, 0]] == 0) & (distances[both_ways[:, 1]] > 0)].T
    limbs = pose[outer] - pose[inner]
    shares = np.divide(overshoot[outer], limbs, out=np.zeros_like(limbs), where=limbs != 0).max(axis=1)
    poses = np.full((len(outer), *pose.shape), np.nan)
    poses[np.arange(len(outer)), outer] = pose[outer] - limbs * shares[:, None]
    return poses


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
