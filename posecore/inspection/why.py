"""One joint's score at one point, split into parts that add up to it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from ..data.skeleton import Skeleton
from ..features.channels import BINS, CHANNEL_NAMES, FIRST_BIN, PAPER_CHANNELS
from ..features.stack import IMAGE_BANKS, MAP_KINDS, ZERO_CHANNEL, banks_with_maps
from ..features.views import Coordinates, View
from ..forest.trees import FIRST, SECOND, THRESHOLD
from ..kernels.simd import LANES
from ..layers.map_channels import map_channel
from ..layers.map_layer import PRIOR
from ..odds import sigmoid
from .replay import Route

STRONGEST = 12
IMAGE_CHANNELS = (
    *PAPER_CHANNELS,
    *(c for c in range(len(CHANNEL_NAMES)) if c not in (*PAPER_CHANNELS, ZERO_CHANNEL)),
)
"""The paper's 17 first."""


@dataclass(frozen=True, eq=False)
class Probe:
    """A test: the difference between two places, or the value at one."""

    places: Coordinates
    """(1 or 2, 2), in the photo."""
    channels: tuple[int, ...]
    gain: float


@dataclass(frozen=True, eq=False)
class Why:
    """All scores are log odds."""

    layer: int
    joint: int
    point: Coordinates
    """The grid point that was scored, in the photo."""
    score: float
    """As in the layer's map."""
    prior: float
    carried: float
    """From the earlier layer's score for this joint and point."""
    usual: float
    """What the trees that ran here give to an average point of this view."""
    channels: dict[int, float]
    """For every image channel."""
    joints: NDArray[np.float64]
    """For each joint, from the channels made of the earlier layer's map of it."""
    probes: list[Probe]
    """Those that moved the score most, strongest first."""
    trees: float
    """How many the point reached, on average over the view and its mirror image."""
    all_trees: int

    @property
    def confidence(self) -> float:
        return float(sigmoid(self.score))


def explain(
    layer: int,
    joint: int,
    cell: Coordinates,
    score: float,
    routes: Sequence[Route],
    view: View,
    skeleton: Skeleton,
) -> Why:
    """routes: in the view, and in its mirror image if that was read. A map is their mean."""
    plain, *reflected = routes
    tests = np.concatenate([plain.tests, *(_unmirrored(route.tests, skeleton) for route in reflected)])
    gains = np.concatenate([route.gains for route in routes]) / len(routes)

    # The two probes of a test share its gain.
    channels = tests[:, (FIRST + 2, SECOND + 2)]
    is_read = channels != ZERO_CHANNEL
    shares = is_read * (gains / np.maximum(is_read.sum(axis=1), 1))[:, None]
    totals = np.bincount(channels.ravel(), shares.ravel(), banks_with_maps(len(skeleton)) * LANES)
    joints = [sum(totals[map_channel(kind, j)] for kind in range(MAP_KINDS)) for j in range(len(skeleton))]
    return Why(
        layer=layer,
        joint=joint,
        point=view.to_photo(cell),
        score=score,
        prior=PRIOR,
        carried=fmean(route.start for route in routes) - PRIOR,
        usual=fmean(route.usual for route in routes),
        channels={channel: float(totals[channel]) for channel in IMAGE_CHANNELS},
        joints=np.array(joints),
        probes=_strongest(tests, gains, cell, view),
        trees=fmean(route.trees for route in routes),
        all_trees=plain.all_trees,
    )


def _unmirrored(tests: NDArray[np.int16], skeleton: Skeleton) -> NDArray[np.int16]:
    """Tests on the mirror image, as the places and channels of the view that they amount to."""
    twins = np.arange(banks_with_maps(len(skeleton)) * LANES)
    for first in range(FIRST_BIN, IMAGE_BANKS * LANES, LANES):
        twins[first : first + BINS] = first + -np.arange(BINS) % BINS
    for kind in range(MAP_KINDS):
        for joint, twin in enumerate(skeleton.mirror):
            twins[map_channel(kind, joint)] = map_channel(kind, twin)
    tests = tests.copy()
    for probe in (FIRST, SECOND):
        tests[:, probe + 1] *= -1
        tests[:, probe + 2] = twins[tests[:, probe + 2]]
    return tests


def _strongest(
    tests: NDArray[np.int16], gains: NDArray[np.float64], cell: Coordinates, view: View
) -> list[Probe]:
    """Tests that differ only in their threshold count as one."""
    summed: dict[tuple[tuple[int, ...], ...], float] = defaultdict(float)
    for test, gain in zip(tests.tolist(), gains.tolist(), strict=True):
        if gain:
            ends = (tuple(test[FIRST:SECOND]), tuple(test[SECOND:THRESHOLD]))
            summed[tuple(end for end in ends if end[2] != ZERO_CHANNEL)] += gain
    return [
        Probe(
            view.to_photo(cell + np.array([(column, row) for row, column, _ in ends])),
            tuple(channel for _, _, channel in ends),
            gain,
        )
        for ends, gain in sorted(summed.items(), key=lambda item: -abs(item[1]))[:STRONGEST]
    ]
