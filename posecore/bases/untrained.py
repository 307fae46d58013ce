"""A network as a model of its own, with nothing trained."""

from dataclasses import replace

import numpy as np

from ..models.model import Model
from ..structure.mixture import LOG_WEIGHT, PRECISION_XX, PRECISION_YY, UNUSED, Mixture
from .network import SKELETON, Network

_FACE_EDGE = 0.12
"""In upper bodies: from the nose to an eye, and on to an ear."""


def model_of(network: Network, lender: Model) -> Model:
    """The pose is the network's. `lender` gives what pinning and finding everyone need besides."""
    lent = {lender.skeleton.joints[child]: index for index, (_, child) in enumerate(lender.skeleton.edges)}
    order = [lent.get(SKELETON.joints[child], -1) for _, child in SKELETON.edges]
    nearby = np.zeros_like(lender.mixture.clusters[0])
    nearby[:, (PRECISION_XX, PRECISION_YY)], nearby[1:, LOG_WEIGHT] = (
        (_FACE_EDGE * lender.upper_body) ** -2,
        UNUSED,
    )
    return replace(
        lender,
        skeleton=SKELETON,
        proportions=np.append(lender.proportions, _FACE_EDGE)[order],
        layers=(),
        mixture=Mixture(SKELETON, np.concatenate([lender.mixture.clusters, nearby[None]])[order]),
        limbs=None,
        offsets=None,
        settings={},
        photo_hashes=frozenset(),
        network=network,
    )
