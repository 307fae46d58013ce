"""The one tree grower: a histogram search for the test that best separates gradients.

Two probes give the differences of a bank's 16 channels at once. A histogram bin holds 16 gradients
and 16 curvatures as one vector of 16-bit integers, so counting a sample is a single add. A bagged
tree keeps class counts and sums of offsets there instead, and judges a cut by entropy or variance.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..features.stack import ZERO_CHANNEL, Bytes, Positions
from ..kernels.jit import inlined, kernel
from ..kernels.simd import (
    LANES,
    at_least,
    largest,
    load,
    load_double,
    maximum,
    peek,
    prefetch,
    splat,
    store,
    to_float,
    to_short,
    total,
)
from .trees import FIRST, GROUP, SECOND, THRESHOLD, Tests, probe_offset

SLOPE = 2 * LANES
"""Numbers to a sample: gradients, then curvatures."""
BINS = 16
NEVER = 255
"""A threshold that no difference exceeds: the node doesn't split."""

# Row 0 is for differences, which crowd around zero; row 1 for single values.
_THRESHOLDS = np.array([
    [-110, -72, -48, -31, -19, -10, -4, 0, 3, 9, 18, 30, 47, 71, 109],
    [0, 7, 15, 26, 40, 56, 74, 92, 110, 126, 140, 156, 176, 200, 226],
])  # fmt: skip
_BIN_OF = np.array([np.searchsorted(row, np.arange(-255, 257)) * SLOPE for row in _THRESHOLDS], np.int16)
_BANK, _ROW, _COLUMN, _OTHER_ROW, _OTHER_COLUMN, _SINGLE = range(6)
NEWTON, ENTROPY, VARIANCE = range(3)
"""What a cut is judged by."""
OFFSET_X, OFFSET_Y, IS_POSITIVE, IS_SAMPLE = 0, 1, LANES, LANES + 1
"""The slopes of a bagged tree's sample. Offsets are 0 for a negative, and at most 1 in size."""
_N_LOG_N = np.arange(4097) * np.log(np.maximum(np.arange(4097), 1))
_AHEAD = 12
"""Samples to prefetch ahead: training stacks are far larger than the caches."""


class Probes(NamedTuple):
    """Where a forest may look."""

    shares: NDArray[np.float64]
    """(banks,): how often each bank is tried; sums to 1."""
    reach: NDArray[np.int64]
    """(banks, 2): rows and columns to either side of the patch's centre."""
    nearest: float
    """Each probe keeps within a random part of its reach, no smaller than this."""
    singles: float = 0.3
    """The share of the tries that threshold one value, and not a difference."""


class Search(NamedTuple):
    """How hard to look for each node's test."""

    tries: int
    """Probe pairs. The last third are small moves of the best one so far."""
    samples: int
    """At most this many decide; no more than 4,096, or the histograms could overflow."""
    damping: float
    """Added to each side's curvature, in samples, so that a few odd ones don't make a split."""
    criterion: int = NEWTON
    """NEWTON for boosting, ENTROPY for a bagged tree."""
    variance_share: float = 0.0
    """The chance that a bagged tree's node goes by VARIANCE instead."""
    smallest_leaf: int = 8
    """A node with less than twice as many samples isn't split. Bagged trees keep to it on each side."""


@inlined
def _draw_step(reach: int, part: float, rng: np.random.Generator) -> int:
    return round((2 * rng.random() - 1) * (reach + 0.49) * part)


@kernel
def _draw_pair(pair: NDArray[np.int64], probes: Probes, is_move: bool, rng: np.random.Generator) -> None:
    """Overwrite `pair` with a random one, or move it a little."""
    if not is_move:
        bank, left = 0, rng.random() - probes.shares[0]
        while left > 0 and bank < len(probes.shares) - 1:
            bank += 1
            left -= probes.shares[bank]
        pair[_BANK], pair[_SINGLE] = bank, rng.random() < probes.singles
    part, other_part = probes.nearest + (1 - probes.nearest) * rng.random(), rng.random()
    is_local = rng.random() < 0.5
    for axis in range(2):
        reach = probes.reach[pair[_BANK], axis]
        if is_move:
            one = pair[_ROW + axis] + _draw_step(1 + reach // 12, 1.0, rng)
            other = pair[_OTHER_ROW + axis] + _draw_step(1 + reach // 12, 1.0, rng)
        else:
            one = _draw_step(reach, part, rng)
            other = (
                one + _draw_step(1 + reach // 4, 1.0, rng)
                if is_local
                else _draw_step(reach, max(other_part, probes.nearest), rng)
            )
        pair[_ROW + axis], pair[_OTHER_ROW + axis] = (
            min(max(one, -reach), reach),
            min(max(other, -reach), reach),
        )


@inlined
def _count(
    stack: Bytes,
    patches: Positions,
    count: int,
    slopes: NDArray[np.int16],
    first: int,
    second: int,
    single: int,
    histogram: NDArray[np.int16],
) -> None:
    """Add each sample's slopes to its bin, for each of 16 channels."""
    table, weight = 512 * single + 255, 1 - single
    for sample in range(count):
        later = peek(patches, sample + _AHEAD)
        prefetch(stack, later + first)
        prefetch(stack, later + second)
        patch, slope = peek(patches, sample), load_double(slopes, sample * SLOPE)
        for lane in range(LANES):
            difference = peek(stack, patch + first + lane) - weight * peek(stack, patch + second + lane)
            place = lane * BINS * SLOPE + peek(_BIN_OF, table + difference)
            store(histogram, place, load_double(histogram, place) + slope)


@inlined
def _best_cut(histogram: NDArray[np.int16], damping: float) -> tuple[float, int, int]:
    """Return (gain, lane, bin): the gain is the second-order drop in loss, summed over outputs."""
    gradient, curvature = splat(0), splat(0)
    for place in range(0, BINS * SLOPE, SLOPE):
        gradient = gradient + to_float(load(histogram, place))
        curvature = curvature + to_float(load(histogram, place + LANES))
    unsplit = total(gradient * gradient / (curvature + damping))
    best, best_lane, best_bin = unsplit, 0, 0
    for lane in range(LANES):
        low_gradient, low, high = splat(0), splat(damping), curvature + damping
        for cut in range(BINS - 1):
            place = (lane * BINS + cut) * SLOPE
            moved = to_float(load(histogram, place + LANES))
            low_gradient, low, high = (
                low_gradient + to_float(load(histogram, place)),
                low + moved,
                high - moved,
            )
            high_gradient = gradient - low_gradient
            gain = total(
                (low_gradient * low_gradient * high + high_gradient * high_gradient * low) / (low * high)
            )
            if gain > best:
                best, best_lane, best_bin = gain, lane, cut
    return best - unsplit, best_lane, best_bin


@inlined
def _purity(criterion: int, samples: int, positives: int, x: int, y: int) -> float:
    """Minus the entropy (equation 8) or the squared distances (10) of a set, but for a constant."""
    if criterion == ENTROPY:
        return _N_LOG_N[positives] + _N_LOG_N[samples - positives] - _N_LOG_N[samples]
    return (x * x + y * y) / max(positives, 1)


@inlined
def _best_bagged_cut(
    histogram: NDArray[np.int16], criterion: int, unit: int, samples: int, positives: int, fewest: float
) -> tuple[float, int, int]:
    """`_best_cut` by equation 6. A sample counts `unit` in the histogram, and a side needs `fewest`."""
    all_x = all_y = 0
    for place in range(0, BINS * SLOPE, SLOPE):
        all_x, all_y = all_x + peek(histogram, place + OFFSET_X), all_y + peek(histogram, place + OFFSET_Y)
    unsplit, share = _purity(criterion, samples, positives, all_x, all_y), 1 / unit
    best, best_lane, best_bin = unsplit + 1e-6, -1, 0
    for lane in range(LANES):
        counted = hits = x = y = 0
        for cut in range(BINS - 1):
            place = (lane * BINS + cut) * SLOPE
            counted, hits = (
                counted + peek(histogram, place + IS_SAMPLE),
                hits + peek(histogram, place + IS_POSITIVE),
            )
            x, y = x + peek(histogram, place + OFFSET_X), y + peek(histogram, place + OFFSET_Y)
            low, low_positives = int(counted * share + 0.5), int(hits * share + 0.5)
            if fewest <= low <= samples - fewest:
                gain = _purity(criterion, low, low_positives, x, y) + _purity(
                    criterion, samples - low, positives - low_positives, all_x - x, all_y - y
                )
                if gain > best:
                    best, best_lane, best_bin = gain, lane, cut
    return best - unsplit if best_lane >= 0 else 0.0, best_lane, best_bin


@kernel
def _choose_test(
    stack: Bytes,
    patches: Positions,
    slopes: NDArray[np.float32],
    members: NDArray[np.int32],
    probes: Probes,
    search: Search,
    rng: np.random.Generator,
    test: Tests,
) -> None:
    """Write the best test found for the samples `members` to `test`."""
    count = min(len(members), search.samples)
    step, phase = len(members) / count, rng.random()
    chosen = np.empty(count, np.int64)
    sizes, curvatures = splat(1e-9), splat(0)
    for sample in range(count):
        chosen[sample] = members[int((sample + phase) * step)]
        gradient = load(slopes, chosen[sample] * SLOPE)
        sizes = sizes + maximum(gradient, 0 - gradient)
        curvatures = curvatures + load(slopes, chosen[sample] * SLOPE + LANES)
    scale = 30000 / largest(maximum(sizes, curvatures))  # No bin can overflow, even with rounding.
    places, rounded = np.full(count + _AHEAD, patches[chosen[0]]), np.empty((count, SLOPE), np.int16)
    for sample in range(count):
        places[sample] = patches[chosen[sample]]
        for half in (0, LANES):
            value = load(slopes, chosen[sample] * SLOPE + half) * scale
            store(rounded, sample * SLOPE + half, to_short(value + at_least(value, 0) - 0.5))

    criterion, unit, positives = search.criterion, 1, 0
    if criterion != NEWTON:
        unit = rounded[0, IS_SAMPLE]
        for sample in range(count):
            positives += rounded[sample, IS_POSITIVE] > 0
        has_offsets = search.variance_share > 0 and positives * step >= search.smallest_leaf
        if has_offsets and (positives == count or rng.random() < search.variance_share):
            criterion = VARIANCE
        elif positives in (0, count):
            return

    histogram = np.empty((LANES, BINS, SLOPE), np.int16)
    pair, best_pair, best = np.zeros(6, np.int64), np.zeros(6, np.int64), 0.0
    for attempt in range(search.tries):
        for field in range(6):
            pair[field] = best_pair[field]
        _draw_pair(pair, probes, best > 0 and 3 * attempt >= 2 * search.tries, rng)
        channel, single = pair[_BANK] * LANES, pair[_SINGLE]
        first = probe_offset(pair[_ROW], pair[_COLUMN], channel, stack.strides[0], stack.strides[1])
        second = probe_offset(
            pair[_OTHER_ROW], pair[_OTHER_COLUMN], channel, stack.strides[0], stack.strides[1]
        )
        histogram.fill(0)
        if single:
            _count(stack, places, count, rounded, first, first, 1, histogram)
        else:
            _count(stack, places, count, rounded, first, second, 0, histogram)
        if criterion == NEWTON:
            gain, lane, cut = _best_cut(histogram, search.damping * scale)
        else:
            fewest = max(search.smallest_leaf / step, 1.0)
            gain, lane, cut = _best_bagged_cut(histogram, criterion, unit, count, positives, fewest)
        if gain > best:
            best = gain
            for field in range(6):
                best_pair[field] = pair[field]
            test[FIRST], test[FIRST + 1], test[FIRST + 2] = pair[_ROW], pair[_COLUMN], channel + lane
            test[SECOND], test[SECOND + 1] = (
                pair[_OTHER_ROW] * (1 - single),
                pair[_OTHER_COLUMN] * (1 - single),
            )
            test[SECOND + 2] = ZERO_CHANNEL if single else channel + lane
            test[THRESHOLD] = _THRESHOLDS[single, cut]


@kernel
def _partition(stack: Bytes, patches: Positions, members: NDArray[np.int32], test: Tests) -> int:
    """Move the members that fail `test` to the front, keeping their order, and count them."""
    first = probe_offset(test[FIRST], test[FIRST + 1], test[FIRST + 2], stack.strides[0], stack.strides[1])
    second = probe_offset(
        test[SECOND], test[SECOND + 1], test[SECOND + 2], stack.strides[0], stack.strides[1]
    )
    passing = np.empty_like(members)
    failed = passed = 0
    for slot in range(len(members)):
        later = peek(patches, peek(members, min(slot + 2 * _AHEAD, len(members) - 1)))
        prefetch(stack, later + first)
        prefetch(stack, later + second)
        member = members[slot]
        patch = peek(patches, member)
        passes = peek(stack, patch + first) - peek(stack, patch + second) > test[THRESHOLD]
        members[failed], passing[passed] = member, member
        failed, passed = failed + 1 - passes, passed + passes
    for slot in range(passed):
        members[failed + slot] = passing[slot]
    return failed


@kernel
def grow_tree(
    stack: Bytes,
    patches: Positions,
    slopes: NDArray[np.float32],
    probes: Probes,
    search: Search,
    rng: np.random.Generator,
    tests: Tests,
    tree: int,
) -> None:
    """Choose the tests of one tree of a group.

    slopes: (patches, SLOPE), scaled so that a typical sample has size 1.
    tests: (8 * 2^depth, TEST_FIELDS), the group's heap.
    """
    members = np.empty(len(patches), np.int32)
    for member in range(len(patches)):
        members[member] = member
    starts, stops = np.zeros(2 * len(tests), np.int64), np.zeros(2 * len(tests), np.int64)
    first, width = GROUP + tree, 1
    stops[first] = len(patches)
    while first < len(tests):
        for node in range(first, first + width):
            start, stop = starts[node], stops[node]
            tests[node, THRESHOLD], middle = NEVER, stop
            if stop - start >= 2 * search.smallest_leaf:
                _choose_test(stack, patches, slopes, members[start:stop], probes, search, rng, tests[node])
                if 2 * first < len(tests):
                    middle = start + _partition(stack, patches, members[start:stop], tests[node])
            starts[2 * node], stops[2 * node], starts[2 * node + 1], stops[2 * node + 1] = (
                start,
                middle,
                middle,
                stop,
            )
        first, width = 2 * first, 2 * width
