"""Measurements of poses."""

import numpy as np
from numpy.typing import NDArray

from ..data.skeleton import Skeleton


def edge_offsets(points: NDArray[np.float64], skeleton: Skeleton) -> NDArray[np.float64]:
    """From (..., joints, 2) to (..., edges, 2), child less parent."""
    parents, children = np.array(skeleton.edges).T
    return points[..., children, :] - points[..., parents, :]


def edge_lengths(points: NDArray[np.float64], skeleton: Skeleton) -> NDArray[np.float64]:
    return np.linalg.norm(edge_offsets(points, skeleton), axis=-1)


def as_descriptors(offsets: NDArray[np.float64]) -> NDArray[np.float64]:
    """A row of numbers for each person, with the mean in place of what is unlabelled."""
    rows = offsets.reshape(len(offsets), -1)
    is_known = ~np.isnan(rows)
    return np.where(is_known, rows, np.nansum(rows, axis=0) / np.maximum(is_known.sum(axis=0), 1))


def body_size(points: NDArray[np.float64], skeleton: Skeleton, proportions: NDArray[np.float64]) -> float:
    """The upper body of a usual person with limbs this long; 0 if no limb is labelled.

    The torso alone would do, but it shrinks whenever the person bends forwards.
    """
    lengths = edge_lengths(points, skeleton)
    return float(np.nansum(lengths) / max(proportions[~np.isnan(lengths)].sum(), 1e-9))
