import numpy as np
import pytest

from posecore.features.stack import locate
from posecore.forest.grower import (
    ENTROPY,
    IS_POSITIVE,
    IS_SAMPLE,
    NEVER,
    OFFSET_X,
    SLOPE,
    Probes,
    Search,
    grow_tree,
)
from posecore.forest.trees import GROUP, TEST_FIELDS, THRESHOLD, Forest

CENTRE_AND_NEIGHBOURS = Probes(np.ones(1), np.ones((1, 2), np.int64), 1.0, singles=0.0)


def planted(seed):
    """Channel 3 tells the class, and channel 9 the offset."""
    stack = np.random.default_rng(seed).integers(0, 256, (40, 1, 40, 16), np.uint8)
    rows, columns = (axis.ravel() for axis in np.mgrid[2:38, 2:38])
    is_positive = stack[rows + 1, 0, columns, 3] > stack[rows, 0, columns, 3]
    is_right = stack[rows, 0, columns + 1, 9] > stack[rows, 0, columns, 9]
    slopes = np.zeros((len(rows), SLOPE), np.float32)
    slopes[:, IS_SAMPLE], slopes[:, IS_POSITIVE] = 1, is_positive
    slopes[:, OFFSET_X] = is_positive * (is_right - 0.5)
    return stack, locate(stack, rows, columns), slopes


def grown(stack, patches, slopes, depth, variance_share, tries=400):
    tests, rng = np.zeros((1, GROUP << depth, TEST_FIELDS), np.int16), np.random.default_rng(0)
    search = Search(tries, 2000, 0.0, ENTROPY, variance_share, 20)
    for tree in range(GROUP):
        grow_tree(stack, patches, slopes, CENTRE_AND_NEIGHBOURS, search, rng, tests[0], tree)
    return Forest(tests, np.zeros((*tests.shape[:2], 1), np.int8))


@pytest.mark.parametrize(("share", "channels"), [(0.0, {3}), (1.0, {9}), (0.5, {3, 9})])
def test_entropy_finds_the_class_variance_the_offset_and_regressors_alternate(share, channels):
    roots = grown(*planted(0), 1, share).tests[0, GROUP:]
    assert set(roots[:, 2]) == set(roots[:, 5]) == channels


def test_the_best_split_by_entropy_separates_new_samples_and_pure_nodes_are_left_alone():
    forest = grown(*planted(0), 2, 0.0)
    stack, patches, slopes = planted(1)
    for leaves in forest.leaves_reached(stack, patches, 0).T:
        assert all(slopes[leaves == leaf, IS_POSITIVE].std() < 0.1 for leaf in set(leaves))
    assert (forest.tests[0, 2 * GROUP :, THRESHOLD] == NEVER).mean() > 0.8


def test_no_leaf_has_fewer_than_twenty_samples():
    stack, patches, slopes = planted(2)
    slopes[:, IS_POSITIVE] = np.random.default_rng(3).random(len(slopes)) < 0.5
    found = grown(stack, patches, slopes, 9, 0.0, tries=3).leaves_reached(stack, patches, 0)
    sizes = np.unique(found, return_counts=True)[1]
    assert sizes.min() == 20 and len(sizes) > 200
