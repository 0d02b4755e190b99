"""Linear forms in fewer operations: splines have many zero coefficients, and random directions only signs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import bare_kernel
from sequela.model.forms.linear import Linear
from sequela.model.plan.lanes import FLOATS, load, repeated, store

# With this many outputs, and more than half of its coefficients in use, a matrix product is the faster.
MANY_OUTPUTS = 16
SIGNS_IN_A_GROUP = 4


@dataclass(frozen=True, eq=False)
class SparseLinear:
    """Output k has the terms starts[k]:starts[k + 1]. Every row's are added in that order."""

    starts: Ints
    columns: Ints
    coefficients: Floats
    intercepts: Floats

    @classmethod
    def of(cls, linear: Linear) -> Self:
        outputs, columns = np.nonzero(linear.coefficients.T)
        starts = np.searchsorted(outputs, np.arange(len(linear.intercepts) + 1))
        return cls(starts, columns.copy(), linear.coefficients[columns, outputs], linear.intercepts)

    def __call__(self, x: Floats) -> Floats:
        """It answers in Fortran order, and is fastest when given that order."""
        rows = len(x)
        if rows < FLOATS:
            x, few = np.zeros((FLOATS, x.shape[1]), order="F"), x
            x[:rows] = few
        out = np.empty((len(self.intercepts), len(x)))
        _add_terms(
            np.ascontiguousarray(x.T), self.starts, self.columns, self.coefficients, self.intercepts, out
        )
        return out.T[:rows]


def quickest_steps(linear: Linear) -> list[Callable[[Floats], Floats]]:
    """Steps that together do what the form does."""
    coefficients = linear.coefficients
    if coefficients.shape[1] < MANY_OUTPUTS or 2 * np.count_nonzero(coefficients) <= coefficients.size:
        return [SparseLinear.of(linear)]
    if np.array_equal(coefficients, np.sign(coefficients)):
        return list(map(SparseLinear.of, _by_groups_of_signs(linear)))
    return [linear]


def _by_groups_of_signs(linear: Linear) -> tuple[Linear, Linear]:
    """Four inputs have only eight signed sums, and their negatives. Each is made once for all outputs."""
    inputs, outputs = linear.coefficients.shape
    group, place = np.divmod(np.arange(inputs), SIGNS_IN_A_GROUP)
    leading = np.where(linear.coefficients[place == 0] < 0, -1.0, 1.0)
    signs = linear.coefficients * leading[group]
    keys = np.add.reduceat((signs + 1) * 3.0 ** place[:, None], np.flatnonzero(place == 0))
    keys += 3**SIGNS_IN_A_GROUP * np.arange(len(keys))[:, None]
    distinct, which = np.unique(keys, return_inverse=True)
    sums, chosen = np.zeros((inputs, len(distinct))), np.zeros((len(distinct), outputs))
    sums[np.arange(inputs)[:, None], which[group]], chosen[which, np.arange(outputs)] = signs, leading
    return Linear(sums, np.zeros(len(distinct))), Linear(chosen, linear.intercepts)


@bare_kernel
def _add_terms(
    x: Floats, starts: Ints, columns: Ints, coefficients: Floats, intercepts: Floats, out: Floats
) -> None:
    for start in range(0, x.shape[1], FLOATS):
        first = min(start, x.shape[1] - FLOATS)
        for k in range(len(out)):
            total = repeated(intercepts[k])
            for term in range(np.uint64(starts[k]), np.uint64(starts[k + 1])):
                total = total + repeated(coefficients[term]) * load(x, columns[term], first)
            store(out, k, first, total)
