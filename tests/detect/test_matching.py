import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from posecore.detect.examples import MOVE_SCALE, example_at
from posecore.detect.hog import MARGIN, level_of
from posecore.detect.matching import (
    PART,
    REACH,
    Filters,
    distance_transform,
    last_places,
    match,
    mirrored,
    screen,
)
from posecore.detect.svm import Prior, fit_svm
from posecore.features.skin import bundled_skin_table
from posecore.features.views import Pyramid

MOVES = list(itertools.product(range(-REACH, REACH + 1), repeat=2))


def level(photo):
    pyramid = Pyramid(np.ascontiguousarray(photo))
    return level_of(pyramid, np.eye(2) / 4, pyramid.low / 4, pyramid.high / 4, bundled_skin_table())


def blotches(rng):
    return rng.integers(0, 256, (8, 6, 3), np.uint8).repeat(7, axis=0).repeat(8, axis=1)


def random_filters(rng):
    def weights(*shape):
        return rng.normal(0, 1e-3, shape).astype(np.float32)

    shapes = np.array([(4, 6), (5, 4)])
    anchors = rng.integers(0, 2 * shapes[:, None] - PART + 1, (2, 3, 2))
    roots, parts = (2, 6, 5, 16), weights(2, 3, PART, PART, 16)
    return Filters(
        shapes, weights(*roots), weights(*roots), parts, anchors, 100 * abs(weights(2, 3, 2)), weights(2, 2)
    )


@given(st.integers(0, 10_000), st.integers(1, 4), st.integers(1, 4))
def test_distance_transform_matches_brute_force(seed, rows, columns):
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=(2 * (rows + REACH) - 1, 2 * (columns + REACH) - 1)).astype(np.float32)
    costs = rng.uniform(0, 0.4, 2).astype(np.float32)
    best, moves = np.empty((rows, columns), np.float32), np.empty((rows, columns, 2), np.int64)
    distance_transform(scores, *costs, best, moves)
    for row, column in np.ndindex(rows, columns):
        near = scores[2 * row :, 2 * column :]
        moved = {(x, y): near[REACH + y, REACH + x] - costs @ (x * x, y * y) for x, y in MOVES}
        assert best[row, column] == pytest.approx(max(moved.values()), abs=1e-5)
        assert moved[tuple(moves[row, column])] == pytest.approx(best[row, column], abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_a_match_is_the_best_placement_and_scores_as_its_training_vector(seed):
    rng = np.random.default_rng(seed)
    cells, components = level(blotches(rng)), random_filters(rng)
    filters = components.with_mirror_images()

    def best_at(index, x, y):
        width, height = filters.shapes[index]
        score = (cells.coarse[y : y + height, x : x + width] * filters.roots[index, :height, :width]).sum()
        for part, anchor, cost in zip(
            filters.parts[index], filters.anchors[index], filters.costs[index], strict=True
        ):
            left, top = anchor + 2 * np.array([x, y]) + MARGIN
            score += max(
                (cells.fine[top + dy :, left + dx :][:PART, :PART] * part).sum() - cost @ (dx * dx, dy * dy)
                for dx, dy in MOVES
            )
        return score + filters.biases[index, 1]

    last = last_places(cells, filters.shapes)
    places = np.array([(0, 0, 0), (1, *last[1]), (2, 3, 4), (3, last[3, 0], 2)])
    matches = match(cells, filters, places)
    for row, (index, x, y) in enumerate(places):
        around = {tuple(np.clip((x + dx, y + dy), 0, last[index])) for dx in (-1, 0, 1) for dy in (-1, 0, 1)}
        assert matches.scores[row] == pytest.approx(max(best_at(index, *place) for place in around), abs=1e-3)
        shape, _, root, parts, _, costs, biases = (array[index // 2] for array in components)
        weights = np.concatenate([root[: shape[1], : shape[0]], parts, -costs / MOVE_SCALE], axis=None)
        vector = example_at(cells, filters, matches, row).vector
        assert weights @ vector + biases[1] == pytest.approx(matches.scores[row], abs=1e-3)


def test_a_mirrored_photo_has_mirrored_features_and_scores():
    rng = np.random.default_rng(0)
    photo, filters = blotches(rng), random_filters(rng).with_mirror_images()
    plain, reflected = level(photo), level(photo[:, ::-1])
    assert np.abs(mirrored(plain.fine) - reflected.fine).max() <= 1
    (one, scores), (other, reflected_scores) = (
        screen(cells, filters, -99, 5) for cells in (plain, reflected)
    )
    assert np.allclose(scores, reflected_scores, atol=0.01)
    assert (one[:, 0] ^ 1 == other[:, 0]).all()


def test_the_svm_separates_without_a_weight_that_its_ceiling_forbids():
    vectors = np.zeros((40, 16), np.uint8)
    signs = np.tile(np.float32([1, -1]), 20)
    vectors[:, 0] = np.where(signs > 0, 110, 90) + signs * np.arange(40) // 2
    vectors[:, 1] = np.where(signs > 0, 200, 0)
    ceilings = np.float32([np.inf, 0, *[np.inf] * 14])
    prior = Prior(np.zeros(16, np.float32), np.full(16, 0.01, np.float32), ceilings)
    fit = fit_svm(vectors, signs, np.full(40, 1e3, np.float32), prior, np.random.default_rng(0))
    assert fit.weights[1] == 0 < fit.weights[0]
    assert np.allclose(vectors @ fit.weights + fit.bias, fit.scores, atol=1e-3)
    assert (np.sign(fit.scores) == signs).all()
