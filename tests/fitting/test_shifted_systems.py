import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from sequela.fitting.shifted_systems import solve_shifted

SHIFTS = [10.0, 0.003, 0.2]


def kernels():
    rng = np.random.default_rng(0)
    for rows, columns, sigma in [(1, 1, 1), (2, 1, 1), (40, 3, 0), (40, 50, 99), (300, 2, 1), (300, 20, 0.5)]:
        for x in (rng.random((rows, columns)), rng.random((rows, columns)).round()):
            kernel, scales = np.exp(-sigma * cdist(x, x, "sqeuclidean")), 10 ** rng.uniform(-3, 2, rows)
            yield from (kernel, kernel * np.outer(scales, scales))


def test_each_shift_gets_the_solution_of_a_direct_solver():
    for matrix in kernels():
        b = np.random.default_rng(1).normal(size=len(matrix))
        for shift, found in zip(SHIFTS, solve_shifted(matrix, b, SHIFTS), strict=True):
            expected = np.linalg.solve(matrix + shift * np.eye(len(b)), b)
            assert_allclose(found, expected, atol=1e-7 * np.abs(expected).max())


def test_a_right_side_of_zero_has_a_solution_of_zero():
    assert not solve_shifted(np.ones((3, 3)), np.zeros(3), SHIFTS).any()


def test_a_matrix_that_is_not_positive_definite_is_refused():
    with pytest.raises(np.linalg.LinAlgError):
        solve_shifted(np.diag([1.0, -2.0]), np.ones(2), [0.5, 3.0])
