"""Forms that turn coded columns into a model's inputs: filling, scaling, dummies, hinges and products."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from sequela.core.archive import stored
from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import bare_kernel, inlined
from sequela.model.forms.form import Form, empty_like_rows, require, require_spans, within

VALUE, EQUALS, ABOVE, BELOW, BLANK = range(5)
Factor = tuple[int, int, float]
"""(column, kind, t). By kind it is x, [x = t], max(0, x − t), max(0, t − x) or [x is blank]."""
# A factor is looked up once for this many rows, or for all of them if they lie side by side.
ROWS_AT_ONCE = 16


@stored
@dataclass(frozen=True, eq=False)
class Fill(Form):
    """Blanks become these values. A column whose value is NaN keeps its blanks."""

    keeps_order = True

    values: Floats

    def __call__(self, x: Floats) -> Floats:
        return np.where(np.isnan(x), self.values, x)

    def width(self, inputs: int) -> int:
        require(self.values.shape == (inputs,), "the values for blanks")
        return inputs


@stored
@dataclass(frozen=True, eq=False)
class Scale(Form):
    """(x − centre) × factor."""

    keeps_order = True

    centres: Floats
    factors: Floats

    def __call__(self, x: Floats) -> Floats:
        out = x - self.centres
        out *= self.factors
        return out

    def width(self, inputs: int) -> int:
        require(self.centres.shape == self.factors.shape == (inputs,), "the scales")
        return inputs


@stored
@dataclass(frozen=True, eq=False)
class Clip(Form):
    keeps_order = True

    lows: Floats
    highs: Floats

    def __call__(self, x: Floats) -> Floats:
        out = np.maximum(x, self.lows)
        return np.minimum(out, self.highs, out=out)

    def width(self, inputs: int) -> int:
        require(self.lows.shape == self.highs.shape == (inputs,), "the limits")
        return inputs


@stored
@dataclass(frozen=True, eq=False)
class Terms(Form):
    """Each output is a product of factors; those of output k are at starts[k]:starts[k + 1]."""

    keeps_order = True

    starts: Ints
    columns: Ints
    kinds: Ints
    knots: Floats

    @classmethod
    def of(cls, terms: Sequence[Sequence[Factor]]) -> Self:
        starts = np.cumsum([0, *map(len, terms)], dtype=np.int64)
        columns, kinds, knots = np.array([f for term in terms for f in term], dtype=float).reshape(-1, 3).T
        return cls(starts, columns.astype(np.int64), kinds.astype(np.int64), knots.copy())

    def factors(self, term: int) -> list[Factor]:
        span = range(self.starts[term], self.starts[term + 1])
        return [(int(self.columns[f]), int(self.kinds[f]), float(self.knots[f])) for f in span]

    def __call__(self, x: Floats) -> Floats:
        out = empty_like_rows(x, len(self.starts) - 1)
        step = len(x) if x.flags.fnc else ROWS_AT_ONCE
        _multiply_factors(x, self.starts, self.columns, self.kinds, self.knots, step, out)
        return out

    def width(self, inputs: int) -> int:
        require(self.starts.ndim == self.columns.ndim == 1 and len(self.starts), "the terms")
        require(self.columns.shape == self.kinds.shape == self.knots.shape, "the terms")
        require(within(self.columns, 0, inputs), "the terms")
        require_spans(self.starts, len(self.starts) - 1, 0, len(self.columns), "the terms")
        return len(self.starts) - 1


@bare_kernel
def _multiply_factors(
    x: Floats, starts: Ints, columns: Ints, kinds: Ints, knots: Floats, step: int, out: Floats
) -> None:
    for first in range(0, len(x), step):
        rows = range(np.uint64(first), np.uint64(min(first + step, len(x))))
        for term in range(out.shape[1]):
            for row in rows:
                out[row, term] = 1.0
            for f in range(starts[term], starts[term + 1]):
                column, kind, knot = np.uint64(columns[f]), kinds[f], knots[f]
                for row in rows:
                    out[row, term] *= _factor(x[row, column], kind, knot)


@inlined
def _factor(value: float, kind: int, knot: float) -> float:
    if kind == EQUALS:
        return 1.0 if value == knot else 0.0
    if kind == ABOVE:
        return max(value - knot, 0.0)
    if kind == BELOW:
        return max(knot - value, 0.0)
    if kind == BLANK:
        return 1.0 if np.isnan(value) else 0.0
    return value
