"""A mesh of triangles over a cut-out, and how much each bone moves each vertex."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from . import Unusable
from .crop import Coordinates, Region, signed_distance

Triangles = NDArray[np.int64]
_OUTLINE_STEP, _BONE_STEP, _INNER_STEP = 0.1, 0.14, 0.2
"""Between vertices, in upper bodies."""
_RIGID = (0.2, 0.85)
"""The stretch of a bone that follows it alone. Nearer its joints, the picture may bend."""
_ROUNDS = 8
"""Of the active set method. The weights hardly change after these."""


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: Coordinates
    triangles: Triangles
    weights: NDArray[np.float64]
    """(vertices, bones): bounded biharmonic weights (Jacobson et al. 2011). Each row sums to 1."""

    def sides(self, vertices: Coordinates) -> NDArray[np.float64]:
        """(triangles, 2, 2): as rows, the two sides that leave each triangle's first corner."""
        return _sides(vertices, self.triangles)

    def carrier(self, points: Coordinates) -> NDArray[np.float64]:
        """The (points, vertices) matrix that takes `points` wherever the vertices go. NaN stays NaN."""
        ways = np.nan_to_num(points)[:, None] - self.vertices[self.triangles[:, 0]]
        along = np.einsum("pti,tij->ptj", ways, np.linalg.inv(self.sides(self.vertices)))
        shares = np.concatenate([1 - along.sum(axis=2, keepdims=True), along], axis=2)
        rows, holders = np.arange(len(points)), shares.min(axis=2).argmax(axis=1)
        matrix = np.zeros((len(points), len(self.vertices)))
        matrix[rows[:, None], self.triangles[holders]] = shares[rows, holders]
        matrix[np.isnan(points[:, 0])] = np.nan
        return matrix


def build_mesh(region: Region, bones: Coordinates, depths: NDArray[np.float64], unit: float) -> Mesh:
    """bones: (bones, 2 ends, 2). Where two cross, the one with the larger of `depths` holds the pixels."""
    import igl
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import Delaunay

    distance = signed_distance(np.pad(region, 1))[1:-1, 1:-1]
    held, owners = _bone_points(bones, depths, distance, unit)
    if len(set(owners)) < 2:
        raise Unusable("the cut-out misses the labelled limbs")
    vertices = np.concatenate([held, _outline(region, unit), _inner_points(distance, held, unit)])
    triangles = Delaunay(vertices).simplices.astype(np.int64)
    is_inside = _at(distance, vertices[triangles].mean(axis=1)) < 0
    triangles = triangles[is_inside & (np.abs(np.linalg.det(_sides(vertices, triangles))) > 1e-3)]

    # A piece that no bone holds would have no weights.
    links = coo_array(
        (np.ones(triangles.size), (triangles.ravel(), np.roll(triangles, 1, axis=1).ravel())),
        shape=(len(vertices),) * 2,
    )
    pieces = connected_components(links, directed=False)[1]
    triangles = triangles[np.isin(pieces[triangles[:, 0]], pieces[: len(held)])]
    used, renumbered = np.unique(triangles, return_inverse=True)
    vertices, triangles, owners = vertices[used], renumbered.reshape(-1, 3), owners[used[used < len(held)]]

    holding = np.unique(owners)
    weights = np.zeros((len(vertices), len(bones)))
    fixed = (owners[:, None] == holding).astype(float)
    weights[:, holding] = igl.bbw(vertices / unit, triangles, np.arange(len(owners)), fixed, max_iter=_ROUNDS)
    weights = np.nan_to_num(weights).clip(0, 1) + 1e-9
    return Mesh(vertices, triangles, weights / weights.sum(axis=1, keepdims=True))


def _sides(vertices: Coordinates, triangles: Triangles) -> NDArray[np.float64]:
    return vertices[triangles[:, 1:]] - vertices[triangles[:, :1]]


def _at(distance: NDArray[np.float32], points: Coordinates) -> NDArray[np.float32]:
    """Beyond the picture is outside."""
    cells = np.rint(points).astype(int)
    nearest = cells.clip(0, np.array(distance.shape[::-1]) - 1)
    return np.where((cells == nearest).all(axis=1), distance[nearest[:, 1], nearest[:, 0]], np.inf)


def _apart(points: Coordinates, others: Coordinates, gap: float) -> NDArray[np.bool_]:
    return np.linalg.norm(points[:, None] - others, axis=2).min(axis=1, initial=np.inf) > gap


def _bone_points(
    bones: Coordinates, depths: NDArray[np.float64], distance: NDArray[np.float32], unit: float
) -> tuple[Coordinates, NDArray[np.int64]]:
    held, owners, step = np.empty((0, 2)), list[int](), _BONE_STEP * unit
    for bone in np.argsort(-depths, kind="stable"):
        first, last = bones[bone, 0] + np.outer(_RIGID, bones[bone, 1] - bones[bone, 0])
        count = 1 + int(np.linalg.norm(last - first) / step)
        points = np.linspace(first, last, count) if count > 1 else (first + last)[None] / 2
        points = points[(_at(distance, points) < -1) & _apart(points, held, 1.2 * step)]
        held, owners = np.concatenate([held, points]), owners + [bone] * len(points)
    return held, np.array(owners, np.int64)


def _outline(region: Region, unit: float) -> Coordinates:
    """The corners of every outline, and points between them."""
    points = []
    for contour in cv2.findContours(region.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        corners = cv2.approxPolyDP(contour, max(0.015 * unit, 0.9), True)[:, 0].astype(float)
        for start, end in zip(corners, np.roll(corners, -1, axis=0), strict=True):
            count = max(round(np.linalg.norm(end - start) / (_OUTLINE_STEP * unit)), 1)
            points.append(np.linspace(start, end, count, endpoint=False))
    return np.unique(np.concatenate(points), axis=0)


def _inner_points(distance: NDArray[np.float32], held: Coordinates, unit: float) -> Coordinates:
    step = _INNER_STEP * unit
    x, y = np.meshgrid(np.arange(0, distance.shape[1], step), np.arange(0, distance.shape[0], 0.87 * step))
    x[::2] += step / 2
    points = np.column_stack([x.ravel(), y.ravel()])
    points = points[_at(distance, points) < -0.45 * step]
    return points[_apart(points, held, 0.55 * step)]
