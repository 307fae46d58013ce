"""Where in the picture a warped person goes, and what becomes of everyone's labels."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..data.pose import Pose
from ..detect.boxes import box_of, corners_of
from .crop import Coordinates, Crop, Pixels

_HIDING = 128
"""The opacity from which a person hides a joint behind them."""


def cut_edges(vertices: Coordinates, size: tuple[int, int]) -> NDArray[np.bool_]:
    """(low or high, vertices, x or y): which vertices lie where the picture's frame cuts the person off."""
    return np.array([vertices < 0.5, vertices > np.subtract(size, 1.5)])


def placed(
    vertices: Coordinates, cut: NDArray[np.bool_], size: tuple[int, int], rng: np.random.Generator | None
) -> Coordinates:
    """Shift and scale as little as keeps the person in the frame, and all that the frame cut off beyond it.

    With `rng`, the shift is any that does so.
    """
    is_cut, limits = cut.max(axis=1), np.array(size, float)
    low = np.where(is_cut[0], vertices.max(axis=0, where=cut[0], initial=-1e9), vertices.min(axis=0))
    high = np.where(is_cut[1], vertices.min(axis=0, where=cut[1], initial=1e9), vertices.max(axis=0))
    fitting = (limits - 1) / np.maximum(high - low, 1)
    spans = is_cut.all(axis=0)
    scale = max(fitting[~spans].min(initial=1.0), fitting[spans].max(initial=0.0))
    centre = (low + high) / 2
    flush_low, flush_high = (centre - low) * scale - centre, limits - 1 - centre - (high - centre) * scale
    wanted = rng.uniform(flush_low, np.maximum(flush_high, flush_low)) if rng else np.zeros(2)
    free = np.minimum(np.maximum(wanted, flush_low), flush_high)
    shift = np.where(is_cut[0], flush_low, np.where(is_cut[1], flush_high, free))
    return (vertices - centre) * scale + centre + shift


def moved_to(pose: Pose, points: Coordinates, size: tuple[int, int]) -> Pose:
    """The label with its joints at `points`. A box keeps its margins, and joints beyond the frame go."""
    box = None
    if pose.box is not None:
        old, new = pose.points[pose.labelled], points[pose.labelled]
        scale = np.hypot(*np.ptp(new, axis=0)) / np.hypot(*np.ptp(old, axis=0))
        low = new.min(axis=0) + scale * (pose.box[:2] - old.min(axis=0))
        box = np.array(
            [low, new.max(axis=0) + scale * (np.add(pose.box[:2], pose.box[2:]) - old.max(axis=0))]
        )
    return _framed(pose, points, box, size)


def in_crop(pose: Pose, crop: Crop) -> Pose:
    box = None if pose.box is None else crop.place(corners_of(pose.box))
    return _framed(pose, crop.place(pose.points), box, crop.size)


def shows(pose: Pose) -> bool:
    return bool(pose.labelled.any() or (pose.box and min(pose.box[2:]) > 0))


def behind(pose: Pose, cover: Pixels) -> Pose:
    """Mark the joints of a framed `pose` as occluded where `cover` is opaque."""
    columns, rows = np.rint(np.nan_to_num(pose.points)).astype(int).T
    return replace(pose, occluded=pose.occluded | (pose.labelled & (cover[rows, columns] >= _HIDING)))


def _framed(pose: Pose, points: Coordinates, corners: Coordinates | None, size: tuple[int, int]) -> Pose:
    is_in = ((points > -0.5) & (points < np.subtract(size, 0.5))).min(axis=1)
    if corners is not None:
        corners = corners.clip(0, size)
    return replace(
        pose,
        points=np.where(is_in[:, None], points, np.nan),
        occluded=pose.occluded & is_in,
        outside=pose.outside | (pose.labelled & ~is_in),
        box=None if corners is None else box_of(corners),
        area=None,
        mask=None,
    )
