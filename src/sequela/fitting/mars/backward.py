"""The backward pass: the best subset of each size among those met while deleting terms one by one."""

from dataclasses import dataclass

import numpy as np

from sequela.core.arrays import Bools, Floats, Ints
from sequela.core.compiled import kernel
from sequela.fitting.mars.forward import Expansion, gcv


@dataclass(frozen=True, eq=False)
class Subsets:
    members: Bools
    """Row k marks the k + 1 terms of one subset, the intercept among them."""
    errors: Floats
    """The generalised cross-validation error of each."""

    def best(self, most_terms: int) -> int:
        return int(self.errors[:most_terms].argmin())

    def terms(self, subset: int) -> Ints:
        """Without the intercept."""
        return np.flatnonzero(self.members[subset])[1:]


def backward_pass(model: Expansion, rows: int, degree: int) -> Subsets:
    size = len(model.terms)
    members, explained = np.zeros((size, size), dtype=bool), np.full(size, -1.0)
    effects = model.effects[:size]
    _delete_terms(
        np.column_stack([model.triangle[:size, :size], effects]), np.arange(size), members, explained
    )
    rss = np.maximum(model.rss + effects[1:] @ effects[1:] - explained, 0)
    return Subsets(members, np.array([gcv(rss[k], k + 1, rows, degree) for k in range(size)]))


@kernel
def _delete_terms(triangle: Floats, terms: Ints, members: Bools, explained: Floats) -> None:
    """`triangle` is R of the QR decomposition, with Qᵀy as a last column."""
    for size in range(len(terms), 0, -1):
        # The first k terms in their present order are a subset too, whose fit comes free.
        total = 0.0
        for k in range(size):
            total += triangle[k, -1] ** 2 if k else 0.0
            if total > explained[k]:
                explained[k] = total
                for term in range(len(terms)):
                    members[k, term] = False
                for position in range(k + 1):
                    members[k, terms[position]] = True
        for position in range(_least_useful(triangle, size), size - 1):
            terms[position] = terms[position + 1]
            _shift_column(triangle, position)


@kernel
def _least_useful(triangle: Floats, size: int) -> int:
    """The term whose loss adds least to the residual sum of squares: coefficient² / diagonal of (RᵀR)⁻¹."""
    inverse_row = np.empty(size)
    least, found = np.inf, size - 1
    for term in range(1, size):
        for k in range(term, size):
            inverse_row[k] = 1.0 if k == term else 0.0
        coefficient = variance = 0.0
        for k in range(term, size):
            value = inverse_row[k] / triangle[k, k]
            coefficient += value * triangle[k, -1]
            variance += value * value
            for later in range(np.uint64(k + 1), np.uint64(size)):
                inverse_row[later] -= value * triangle[k, later]
        if coefficient**2 / variance < least:
            least, found = coefficient**2 / variance, term
    return found


@kernel
def _shift_column(triangle: Floats, column: int) -> None:
    """Overwrite a column with the next, and rotate two rows so that it ends at the diagonal."""
    upper, lower = triangle[column, column + 1], triangle[column + 1, column + 1]
    length = np.hypot(upper, lower)
    cosine, sine = upper / length, lower / length
    for k in range(column + 1, triangle.shape[1]):
        upper, lower = triangle[column, k], triangle[column + 1, k]
        triangle[column, k] = cosine * upper + sine * lower
        triangle[column + 1, k] = cosine * lower - sine * upper
    for row in range(column + 1):
        triangle[row, column] = triangle[row, column + 1]
