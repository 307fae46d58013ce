"""Fits the mixture to labelled poses with k-means, as in section 5 of Dantone et al."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..data.skeleton import Skeleton
from .geometry import as_descriptors, edge_offsets
from .mixture import CLUSTER_FIELDS, COMPONENTS, LOG_WEIGHT, UNUSED, Mixture

_POINTS_A_CLUSTER = 8
_GRID_VARIANCE = 3.0
"""Candidates lie on a coarse grid, so no cluster may be sharper than that."""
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


def _by_orientation(offsets: NDArray[np.float64], count: int) -> NDArray[np.int64]:
    """Each offset's bin, the first of which is centred straight down. Bins left empty are dropped."""
    bins = np.rint(np.arctan2(*offsets.T) / (2 * np.pi) * count) % count
    return np.unique(bins, return_inverse=True)[1]


def _fit_edge(
    offsets: NDArray[np.float64], labels: NDArray[np.int64], power: float, narrowness: float, variance: float
) -> NDArray[np.float64]:
    """(clusters, CLUSTER_FIELDS): a Gaussian for the offsets of each label."""
    rows = []
    for label in range(labels.max() + 1):
        own = offsets[labels == label]
        precision = np.linalg.inv(np.cov(own.T, bias=True) + np.eye(2) * variance)
        weight = power * np.log(len(own) / len(offsets) * (labels.max() + 1))
        weight += narrowness * np.log(np.linalg.det(precision * variance)) / 2
        rows.append([*own.mean(axis=0), precision[0, 0], precision[0, 1], precision[1, 1], weight])
    return np.array(rows)


def cluster_poses(
    skeleton: Skeleton, poses: NDArray[np.float64], count: int, rng: np.random.Generator
) -> list[NDArray[np.float64]]:
    """`poses`, (people, joints, 2) in cells, in at most `count` groups of like ones."""
    offsets = np.concatenate([edge_offsets(poses, skeleton), poses - poses[:, [skeleton.root]]], axis=1)
    labels = _k_means(as_descriptors(offsets), count, rng)
    return [poses[labels == label] for label in range(labels.max() + 1)]


def fit_structures(
    skeleton: Skeleton,
    poses: NDArray[np.float64],
    groups: Sequence[NDArray[np.float64]],
    clusters: int,
    rng: np.random.Generator,
    power: float = _FREQUENCY_POWER,
    bins: bool = False,
    narrowness: float = 0.0,
    variance: float = _GRID_VARIANCE,
) -> NDArray[np.float32]:
    """A mixture's clusters, with a structure for each of at most COMPONENTS `groups` of the `poses`.

    Every edge must be labelled in some pose.
    narrowness: the power of each Gaussian's normalising factor. At 0 a broad one is as high as a narrow one.
    variance: added to each Gaussian's own, in cells squared.
    """
    everyone = edge_offsets(poses, skeleton)
    fitted = np.zeros((len(skeleton.edges), clusters, CLUSTER_FIELDS, COMPONENTS), np.float32)
    fitted[:, :, LOG_WEIGHT] = UNUSED
    for component, group in enumerate(groups):
        offsets = edge_offsets(group, skeleton)
        for edge in range(len(skeleton.edges)):
            own = (everyone if np.isnan(offsets[:, edge, 0]).all() else offsets)[:, edge]
            own = own[~np.isnan(own[:, 0])]
            rows = _fit_edge(
                own,
                _by_orientation(own, clusters) if bins else _k_means(own, clusters, rng),
                power,
                narrowness,
                variance,
            )
            if len(groups) > 1 and group is poses:
                rows[:, LOG_WEIGHT] -= _GENERAL_HANDICAP
            fitted[edge, : len(rows), :, component] = rows
    return fitted


def fit_mixture(
    skeleton: Skeleton, poses: NDArray[np.float64], components: int, clusters: int, rng: np.random.Generator
) -> Mixture:
    """Fit one structure to all `poses`, and one to each cluster of them."""
    groups = [poses, *cluster_poses(skeleton, poses, min(components, COMPONENTS - 1), rng)]
    return Mixture(skeleton, fit_structures(skeleton, poses, groups, clusters, rng))
