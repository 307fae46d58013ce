"""From a changed body to the places of a mesh's vertices: linear blend skinning in the picture's plane."""

import numpy as np
from numpy.typing import NDArray

from ..data.pose import as_places, as_points
from .crop import Coordinates
from .mesh import Mesh

_STEADYING = 0.12
"""Upper bodies. A bone that looks shorter, because it points at the camera, hardly turns or stretches."""
_MOST_STRETCH, _MOST_SQUEEZE = 2.0, 0.3
"""Of a triangle's longest direction, and of its area."""


def skinned(
    mesh: Mesh, before: Coordinates, after: Coordinates, thickening: NDArray[np.float64], unit: float
) -> Coordinates:
    """The vertices once the bones, (bones, 2 ends, 2), have moved and grown thicker by these factors."""
    old, new, points = map(as_places, (before, after, mesh.vertices))
    way, slack = old[:, 1] - old[:, 0], (_STEADYING * unit) ** 2
    change = 1 + (new[:, 1] - new[:, 0] - way) * way.conj() / np.maximum(np.abs(way) ** 2, 4 * slack)
    heading = np.exp(1j * np.angle(way))
    local = (points[:, None] - old.mean(axis=1)) * heading.conj()
    scaled = local.real * np.abs(change) + 1j * local.imag * thickening
    moved = (mesh.weights * (scaled * heading * np.exp(1j * np.angle(change)) + new.mean(axis=1))).sum(axis=1)
    return as_points(moved)


def torn_share(mesh: Mesh, vertices: Coordinates, areas: NDArray[np.float64]) -> float:
    """The share of the triangles' `areas` that is folded, crushed or drawn out, whatever the overall size."""
    change = np.linalg.inv(mesh.sides(mesh.vertices)) @ mesh.sides(vertices)
    (a, b), (c, d) = change.transpose(1, 2, 0)
    growth, stretch = a * d - b * c, (np.hypot(a + d, b - c) + np.hypot(a - d, b + c)) / 2
    overall = max(np.average(growth, weights=areas), 1e-6)
    is_torn = (growth < _MOST_SQUEEZE * overall) | (stretch > _MOST_STRETCH * overall**0.5)
    return float(np.average(is_torn, weights=areas))
