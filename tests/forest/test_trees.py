import numpy as np
import pytest

from posecore.features.stack import ZERO_CHANNEL, locate
from posecore.forest.boosting import Samples, boost_group, refit
from posecore.forest.grower import Probes
from posecore.forest.objectives import LOGISTIC, SQUARED, UNKNOWN, draw_important, importance
from posecore.forest.trees import GROUP, LEAF_UNIT, Forest
from posecore.settings import Boosting

PROBES = Probes(np.array([0.5, 0.5]), np.ones((2, 2), np.int64), 1.0)


def noise(rng, side=60):
    """A stack of two banks, and the rows and columns of its inner cells."""
    stack = rng.integers(0, 256, (side, 2, side, 16), np.uint8)
    stack[:, ZERO_CHANNEL // 16, :, ZERO_CHANNEL % 16] = 0
    return stack, *(axis.ravel() for axis in np.mgrid[3 : side - 3, 3 : side - 3])


def probe(stack, rows, columns, down, across, channel):
    return stack[rows + down, channel // 16, columns + across, channel % 16].astype(int)


@pytest.mark.parametrize(("depth", "lanes", "floor"), [(1, 16, -np.inf), (5, 32, -np.inf), (4, 16, 4.0)])
def test_traversal_matches_plain_numpy(depth, lanes, floor):
    rng = np.random.default_rng(depth)
    stack, rows, columns = noise(rng, 20)
    nodes = GROUP << depth
    tests = rng.integers([-3, -3, 0, -3, -3, 0, -90], [4, 4, 32, 4, 4, 32, 90], (3, nodes, 7), np.int16)
    forest = Forest(tests, rng.integers(-127, 128, (3, nodes, lanes), np.int8))
    floors = np.array([-np.inf, floor, floor], np.float32)

    expected = np.zeros((len(rows), lanes))
    alive = np.ones(len(rows), bool)
    for group in range(3):
        alive &= expected.max(axis=1) >= floors[group]
        for tree in range(GROUP):
            node = np.full(len(rows), GROUP + tree)
            for _ in range(depth):
                test = tests[group, node].T
                difference = probe(stack, rows, columns, *test[:3]) - probe(stack, rows, columns, *test[3:6])
                node = 2 * node + (difference > test[6])
            expected[alive] += forest.leaves[group, node - nodes][alive] * LEAF_UNIT
    scores = np.zeros(expected.shape, np.float32)
    forest.add_scores(stack, locate(stack, rows, columns), scores, floors)
    assert np.array_equal(scores, expected)
    assert alive.any() and alive.all() == (floor == -np.inf)


def planted(rng, loss, lanes=16):
    """Lane 0 follows a difference and the last lane a single value. The others are unknown."""
    stack, rows, columns = noise(rng)
    targets = np.full((len(rows), lanes), UNKNOWN, np.float32)
    targets[:, 0] = probe(stack, rows, columns, 1, 0, 5) - probe(stack, rows, columns, 0, -1, 5) > 0
    targets[:, -1] = probe(stack, rows, columns, 0, 0, 20) > 126
    ones = np.ones(len(rows), np.float32)
    return Samples(stack, locate(stack, rows, columns), np.zeros_like(targets), targets, ones, loss)


@pytest.mark.parametrize(("loss", "middle", "lanes"), [(LOGISTIC, 0, 16), (SQUARED, 0.5, 32)])
def test_boosting_finds_planted_rules_that_hold_on_new_data(loss, middle, lanes):
    rng = np.random.default_rng(0)
    samples, unseen = planted(rng, loss, lanes), planted(rng, loss, lanes)
    before = samples.mean_loss()
    forest = Forest.joined(
        [boost_group(samples, PROBES, Boosting(1, 1, 1, 3, tries=60), rng) for _ in range(3)]
    )
    assert samples.mean_loss() < before / 4
    forest.add_scores(unseen.stack, unseen.patches, unseen.scores)
    assert ((unseen.scores > middle) == unseen.targets)[:, [0, -1]].mean() > 0.97
    assert not forest.leaves[..., 1:-1].any(), "learnt from unknown targets"


def test_refitting_lowers_the_loss_and_keeps_scores_equal_to_the_forest():
    rng = np.random.default_rng(1)
    group = boost_group(planted(rng, LOGISTIC), PROBES, Boosting(1, 1, 1, 3, rate=0.05, tries=60), rng)
    fresh = planted(rng, LOGISTIC)
    group.add_scores(fresh.stack, fresh.patches, fresh.scores)
    before = fresh.mean_loss()
    (group,) = refit(fresh, [group], 0.3)
    again = np.zeros_like(fresh.scores)
    group.add_scores(fresh.stack, fresh.patches, again)
    assert np.array_equal(again, fresh.scores)
    assert fresh.mean_loss() < 0.8 * before


def test_refitting_many_groups_together_equals_refitting_one_after_another():
    rng = np.random.default_rng(4)
    grown = planted(rng, LOGISTIC)
    groups = [boost_group(grown, PROBES, Boosting(1, 1, 1, 3, rate=0.05), rng) for _ in range(11)]
    one, other = (planted(np.random.default_rng(5), LOGISTIC) for _ in range(2))
    together = Forest.joined(refit(one, groups, 0.3))
    apart = Forest.joined([refit(other, [group], 0.3)[0] for group in groups])
    assert np.array_equal(together.leaves, apart.leaves) and np.array_equal(one.scores, other.scores)


def test_importance_is_the_size_of_the_logistic_slopes():
    rng = np.random.default_rng(2)
    scores, targets = rng.normal(0, 4, (50, 16)).astype(np.float32), rng.random((50, 16), np.float32)
    chance = 1 / (1 + np.exp(-scores))
    expected = (1.05 * np.abs(targets - chance) + 0.5 * chance * (1 - chance)).sum(axis=1)
    assert np.allclose(importance(LOGISTIC, scores, targets), expected, atol=0.01)


def test_drawing_by_importance_is_unbiased():
    sizes = np.random.default_rng(3).exponential(size=20_000).astype(np.float32)
    kept, weights = draw_important(sizes, 3.0, 0.5)
    assert set(np.flatnonzero(sizes >= 3)) <= set(kept)
    assert len(kept) < len(sizes) / 2
    assert (sizes[kept] * weights).sum() == pytest.approx(sizes.sum(), rel=0.01)
