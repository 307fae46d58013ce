"""Fits the mixture to labelled poses with k-means, as in section 5 of Dantone et al."""

import numpy as np
from numpy.typing import NDArray

from ..data.skeleton import Skeleton
from .geometry import as_descriptors, edge_offsets
from .mixture import CLUSTER_FIELDS, COMPONENTS, LOG_WEIGHT, UNUSED, Mixture

_POINTS_A_CLUSTER = 8
_GRID_VARIANCE = 3.0
_FREQUENCY_POWER = 0.3
"""The paper's alpha in equation 15."""
_GENERAL_HANDICAP = 0.1
"""For each edge of the structure that allows any pose, so that a more particular one wins a tie."""


def _k_means(points: NDArray[np.float64], count: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """Each point's cluster. Clusters left empty are dropped."""
    from scipy.cluster.vq import kmeans, vq

    count = max(1, min(count, len(points) // _POINTS_A_CLUSTER))
    centres, _ = kmeans(points, points[rng.choice(len(points), count, replace=False)], thresh=1e-2)
    return np.unique(vq(points, centres)[0], return_inverse=True)[1]


def _fit_edge(offsets: NDArray[np.float64], count: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """(clusters, CLUSTER_FIELDS) for the labelled ones among `offsets`."""
    labels = _k_means(offsets, count, rng)
    rows = []
    for label in range(labels.max() + 1):
        own = offsets[labels == label]
        # Candidates lie on a coarse grid, so no cluster may be sharper than that.
        precision = np.linalg.inv(np.cov(own.T, bias=True) + np.eye(2) * _GRID_VARIANCE)
        weight = _FREQUENCY_POWER * np.log(len(own) / len(offsets) * (labels.max() + 1))
        rows.append([*own.mean(axis=0), precision[0, 0], precision[0, 1], precision[1, 1], weight])
    return np.array(rows)


def fit_mixture(
    skeleton: Skeleton, poses: NDArray[np.float64], components: int, clusters: int, rng: np.random.Generator
) -> Mixture:
    """Fit one structure to all `poses`, (people, joints, 2) in cells, and one to each cluster of them.

    Every edge must be labelled in some pose.
    """
    offsets = edge_offsets(poses, skeleton)
    described = as_descriptors(np.concatenate([offsets, poses - poses[:, [skeleton.root]]], axis=1))
    labels = _k_means(described, min(components, COMPONENTS - 1), rng)
    groups = [offsets, *(offsets[labels == label] for label in range(labels.max() + 1))]

    fitted = np.zeros((len(skeleton.edges), clusters, CLUSTER_FIELDS, COMPONENTS), np.float32)
    fitted[:, :, LOG_WEIGHT] = UNUSED
    for component, group in enumerate(groups):
        for edge in range(len(skeleton.edges)):
            own = offsets if np.isnan(group[:, edge, 0]).all() else group
            rows = _fit_edge(own[~np.isnan(own[:, edge, 0]), edge], clusters, rng)
            if component == 0:
                rows[:, LOG_WEIGHT] -= _GENERAL_HANDICAP
            fitted[edge, : len(rows), :, component] = rows
    return Mixture(skeleton, fitted)
