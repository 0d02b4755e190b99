"""(A + shift × I) x = b for many shifts at the price of one, by Lanczos's method.

The directions that it builds from b are the same for every shift, and in them A is tridiagonal. A kernel
matrix has few large eigenvalues, so far fewer directions than rows are needed.
"""

import numpy as np
from scipy.linalg.lapack import dpbsv

from sequela.core.arrays import Floats
from sequela.core.compiled import vector_kernel
from sequela.core.vector_math import dot

TOLERANCE = 1e-11
"""Of the residual's length, relative to that of b."""


def solve_shifted(matrix: Floats, b: Floats, shifts: list[float]) -> Floats:
    """shifts × n, for a symmetric matrix. Raises `LinAlgError` if a shift leaves it not positive definite."""
    length = np.linalg.norm(b)
    if not length:
        return np.zeros((len(shifts), len(b)))
    directions, bands = np.empty((len(b) + 1, len(b))), np.zeros((2, len(b)))
    directions[0] = b / length
    steps = _tridiagonalise(matrix, float(min(shifts)), directions, bands)
    amounts = np.zeros((len(shifts), steps))
    amounts[:, 0] = length
    for own, shift in zip(amounts, shifts, strict=True):
        _, own[:], failure = dpbsv(bands[:, :steps] + [[shift], [0]], own, lower=True)
        if failure:
            raise np.linalg.LinAlgError("not positive definite")
    return amounts @ directions[:steps]


@vector_kernel
def _tridiagonalise(matrix: Floats, least_shift: float, directions: Floats, bands: Floats) -> int:
    """Fill in the diagonal and the band below it until the slowest system is solved, and count the steps."""
    residual, pivot, below = 1.0, np.inf, 0.0
    for k in range(len(matrix)):
        new = directions[k + 1]
        _multiply(matrix, directions[k], new)
        bands[0, k] = _remove(directions[k], new)
        _remove(directions[max(k - 1, 0)], new)
        for earlier in range(k + 1):  # Only rounding error is left in these, but it would grow.
            _remove(directions[earlier], new)
        pivot = bands[0, k] + least_shift - below * below / pivot
        bands[1, k] = below = np.sqrt(dot(new, new))
        residual *= below / pivot
        if not residual > TOLERANCE:
            return k + 1
        for i in range(len(new)):
            new[i] /= below
    return len(matrix)


@vector_kernel
def _multiply(matrix: Floats, vector: Floats, out: Floats) -> None:
    """The time goes in fetching the matrix, so each cell below the diagonal also stands for its mirror."""
    for i in range(len(matrix)):
        row, own = matrix[i], vector[i]
        total = row[i] * own
        for j in range(i):
            total += row[j] * vector[j]
            out[j] += row[j] * own
        out[i] = total


@vector_kernel
def _remove(direction: Floats, vector: Floats) -> float:
    part = dot(direction, vector)
    for i in range(len(vector)):
        vector[i] -= part * direction[i]
    return part
