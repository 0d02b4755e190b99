"""A linear form that skips its zero coefficients, of which splines and chosen directions have many."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import vector_kernel
from sequela.model.forms.linear import Linear

# An output is read and written once for this many of its terms.
TERMS_AT_ONCE = 4
ROWS_AT_ONCE = 512


@dataclass(frozen=True, eq=False)
class SparseLinear:
    """Output k has the terms in rows starts[k]:starts[k + 1], the last of which is filled up with zeros."""

    starts: Ints
    columns: Ints
    coefficients: Floats
    intercepts: Floats

    @classmethod
    def of(cls, linear: Linear) -> Self:
        outputs, inputs = np.nonzero(linear.coefficients.T)
        counts = np.bincount(outputs, minlength=len(linear.intercepts))
        groups = -(-counts // TERMS_AT_ONCE)
        starts, ends = np.concatenate([[0], np.cumsum(groups)]), np.cumsum(counts)
        places = np.arange(len(inputs)) + (TERMS_AT_ONCE * starts[:-1] - ends + counts)[outputs]
        # A filler reads one of its output's own columns, so that no other column's value can leak in as NaN.
        columns = inputs[(ends - 1).repeat(TERMS_AT_ONCE * groups)].reshape(-1, TERMS_AT_ONCE)
        coefficients = np.zeros(columns.shape)
        columns.flat[places], coefficients.flat[places] = inputs, linear.coefficients[inputs, outputs]
        return cls(starts, columns, coefficients, linear.intercepts)

    def __call__(self, x: Floats) -> Floats:
        """From and to arrays in Fortran order."""
        out = np.empty((len(self.intercepts), len(x)))
        _add_terms(x.T, self.starts, self.columns, self.coefficients, self.intercepts, out)
        return out.T


@vector_kernel
def _add_terms(
    x: Floats, starts: Ints, columns: Ints, coefficients: Floats, intercepts: Floats, out: Floats
) -> None:
    for first in range(0, x.shape[1], ROWS_AT_ONCE):
        rows = range(np.uint64(first), np.uint64(min(first + ROWS_AT_ONCE, x.shape[1])))
        for k in range(len(out)):
            intercept = intercepts[k]
            if starts[k] == starts[k + 1]:
                for row in rows:
                    out[k, row] = intercept
            for group in range(starts[k], starts[k + 1]):
                a, b, c, d = columns[group, 0], columns[group, 1], columns[group, 2], columns[group, 3]
                p, q = coefficients[group, 0], coefficients[group, 1]
                r, s = coefficients[group, 2], coefficients[group, 3]
                is_first = group == starts[k]
                for row in rows:
                    before = intercept if is_first else out[k, row]
                    out[k, row] = before + p * x[a, row] + q * x[b, row] + r * x[c, row] + s * x[d, row]
