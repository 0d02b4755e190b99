from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sequela.stacking.simplex import simplex_minimum


def least_squares_weights(predictions, y):
    return simplex_minimum(predictions.T @ predictions, predictions.T @ y)


def least_error_on_any_face(predictions, y):
    errors = []
    for size in range(1, predictions.shape[1] + 1):
        for first, *others in combinations(range(predictions.shape[1]), size):
            offsets, target = predictions[:, others] - predictions[:, [first]], y - predictions[:, first]
            weights = np.linalg.lstsq(offsets, target)[0]
            if (weights >= 0).all() and weights.sum() <= 1:
                errors.append(np.sum((offsets @ weights - target) ** 2))
    return min(errors)


@pytest.mark.parametrize("rows", [3, 8, 100])
def test_no_face_of_the_simplex_holds_a_lower_error(rows):
    rng = np.random.default_rng(rows)
    for _ in range(25):
        y = 50 + 10 * rng.normal(size=rows)
        errors = rng.normal(size=(rows, 6)) * rng.uniform(0.2, 3, 6) + rng.normal(size=(rows, 1))
        predictions = y[:, None] + errors
        weights = least_squares_weights(predictions, y)
        assert weights.min() >= 0 and weights.sum() == pytest.approx(1)
        error = np.sum((predictions @ weights - y) ** 2)
        assert error == pytest.approx(least_error_on_any_face(predictions, y), abs=1e-7)


def test_two_members_get_the_weights_of_the_closed_form():
    rng = np.random.default_rng(0)
    for slope in (-0.5, 0.3, 1.5):
        first, second = rng.normal(size=(2, 50))
        y = slope * first + (1 - slope) * second + 0.1 * rng.normal(size=50)
        weight = np.clip((y - second) @ (first - second) / np.sum((first - second) ** 2), 0, 1)
        assert_allclose(least_squares_weights(np.column_stack([first, second]), y), [weight, 1 - weight])


def test_identical_members_leave_the_weight_with_the_first():
    first, second = np.random.default_rng(0).normal(size=(2, 50))
    predictions = np.column_stack([first, first, second, second])
    assert_allclose(least_squares_weights(predictions, 0.6 * first + 0.4 * second), [0.6, 0, 0.4, 0])


def test_a_linear_objective_picks_its_best_corner():
    assert simplex_minimum(np.zeros((3, 3)), np.array([1.0, 3.0, 2.0])).tolist() == [0, 1, 0]
