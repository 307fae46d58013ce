import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from posecore.data.skeleton import Skeleton
from posecore.structure.candidates import IMPOSSIBLE, find_candidates
from posecore.structure.fitting import fit_mixture
from posecore.structure.geometry import body_size
from posecore.structure.mixture import TABLE_RADIUS
from posecore.structure.problem import Problem
from posecore.structure.solver import best_pose, joint_marginals, pair_marginals

CHAIN = Skeleton("chain", ("a", "b", "c"), (-1, 0, 1))


@given(st.integers(0, 10_000), st.integers(2, 5))
def test_best_pose_and_marginals_match_brute_force(seed, joints):
    rng = np.random.default_rng(seed)
    edges = np.array([(rng.integers(child), child) for child in range(1, joints)])
    shapes = ((joints, 3), (joints - 1, 3, 3, 8), (joints - 1, 3, 3))
    unaries, priors, limbs = (rng.normal(size=shape).astype(np.float32) for shape in shapes)
    scores, marginals = {}, np.full(limbs.shape, -np.inf)
    for pose in itertools.product(range(3), repeat=joints):
        pairs = (np.arange(joints - 1), *np.take(pose, edges).T)
        scores[pose] = (
            unaries[range(joints), pose].sum() + limbs[pairs].sum() + priors[pairs].sum(axis=0).max()
        )
        marginals[pairs] = np.maximum(marginals[pairs], scores[pose])
    chosen, score = best_pose(edges, unaries, priors, limbs)
    assert np.allclose([score, scores[tuple(chosen)]], max(scores.values()), atol=1e-4)
    assert np.allclose(pair_marginals(edges, unaries, priors, limbs), marginals, atol=1e-4)


@given(st.integers(0, 10_000), st.integers(2, 5), st.sampled_from([0.01, 1, 7]))
def test_sum_product_marginals_match_brute_force(seed, joints, temperature):
    rng = np.random.default_rng(seed)
    edges = np.array([(rng.integers(child), child) for child in range(1, joints)])
    shapes = ((joints, 3), (joints - 1, 3, 3, 8), (joints - 1, 3, 3))
    unaries, priors, limbs = (rng.normal(size=shape).astype(np.float32) for shape in shapes)
    limbs[0, 0], unaries[-1, 1] = IMPOSSIBLE, IMPOSSIBLE
    poses = np.array(list(itertools.product(range(3), repeat=joints)))
    pairs = (np.arange(joints - 1), poses[:, edges[:, 0]], poses[:, edges[:, 1]])
    shared = unaries[range(joints), poses].sum(axis=1, dtype=float) + limbs[pairs].sum(axis=1, dtype=float)
    scores = shared[:, None] + priors[pairs].sum(axis=1, dtype=float)
    weights = np.exp((scores - scores.max()) / temperature).sum(axis=1)
    expected = [np.bincount(chosen, weights) / weights.sum() for chosen in poses.T]
    assert np.allclose(joint_marginals(edges, unaries, priors, limbs, temperature), expected, atol=1e-6)


def two_kinds_of_pose():
    """A chain that runs straight down, or straight to the right; some ends are unlabelled."""
    rng = np.random.default_rng(0)
    poses = np.array([[(0, 0), (0, 10), (0, 20)], [(0, 0), (10, 0), (20, 0)]] * 100) + rng.normal(
        0, 0.5, (200, 3, 2)
    )
    poses[::7, 2] = np.nan
    return fit_mixture(CHAIN, poses, 2, 3, rng)


def test_tables_hold_the_best_cluster():
    mixture = two_kinds_of_pose()
    mean_x, mean_y, xx, xy, yy, weight = mixture.clusters[1].transpose(1, 0, 2)
    for column, row in ((0, 10), (9, 1), (-5, 4)):
        dx, dy = column * mixture.steps[1] - mean_x, row * mixture.steps[1] - mean_y
        expected = (weight - 0.5 * (dx * dx * xx + 2 * dx * dy * xy + dy * dy * yy)).max(axis=0)
        assert np.allclose(mixture.tables[1, TABLE_RADIUS + row, TABLE_RADIUS + column], expected, atol=1e-3)


def test_structure_prefers_a_possible_pose_to_the_highest_peaks():
    grid = np.full((20, 20, 16), -9, np.float32)
    grid[2, 3, 0] = grid[7, 3, 1] = grid[12, 3, 2] = 0
    grid[18, 18, 2] = 3
    problem = Problem(two_kinds_of_pose(), grid)
    assert problem.places[2, 0].tolist() == [36, 36]
    assert problem.places_of(problem.solve()[0]).tolist() == [[6, 4], [6, 14], [6, 24]]
    assert problem.ends(problem.likely_pairs(1)).tolist() == [[[6, 4], [6, 14]], [[6, 14], [6, 24]]]


@given(st.integers(1, 12), st.integers(1, 12))
def test_candidates_are_the_best_points_that_are_not_neighbours(rows, columns):
    grid = np.random.default_rng(rows).normal(size=(rows, columns, 16)).astype(np.float32)
    places, scores = find_candidates(grid, 2)
    taken = []
    for row, column in sorted(np.ndindex(rows, columns), key=lambda point: -grid[point][1]):
        if all(abs(row - r) + abs(column - c) > 1 for c, r in taken):
            taken.append([column, row])
    assert (places[1, scores[1] > IMPOSSIBLE] / 2).tolist() == taken[: scores.shape[1]]


def test_size_comes_from_whatever_limbs_are_labelled():
    proportions, gap = np.array([0.5, 2.0]), (np.nan, np.nan)
    assert body_size(np.array([(0, 0), (0, 10), (40, 10)]), CHAIN, proportions) == 20
    assert body_size(np.array([(0, 0), (0, 10), gap]), CHAIN, proportions) == 20
    assert body_size(np.array([(0, 0), gap, (5, 5)]), CHAIN, proportions) == 0
