"""Training rows, as every learner and recipe receives them."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeVar, cast

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.data.columns import Column
from sequela.data.outcomes import Outcome

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Sample:
    x: Floats
    """n × p in C order, coded as `Column` describes: categories are codes and blanks are NaN."""
    columns: tuple[Column, ...]
    outcome: Outcome
    counts: Ints
    """How many times each row occurs, at least once. Size limits and row counts use these."""
    groups: Ints
    """Rows with one number are one patient, and stay together in any split."""

    @classmethod
    def of(
        cls,
        x: Floats,
        outcome: Outcome,
        columns: tuple[Column, ...] | None = None,
        groups: Ints | None = None,
    ) -> Self:
        """Each row once; by default every column is a number and every row its own patient."""
        x = np.ascontiguousarray(x, dtype=float)
        if columns is None:
            columns = tuple(Column(f"x{j}") for j in range(x.shape[1]))
        groups = np.arange(len(x)) if groups is None else groups
        return cls(x, columns, outcome, np.ones(len(x), dtype=np.int64), groups)

    def __len__(self) -> int:
        return len(self.x)

    @cached_property
    def codes(self) -> Ints:
        """For each column, its number of category codes, or 0 for a number. Some codes may not occur."""
        return np.array([column.codes for column in self.columns], dtype=np.int64)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def y(self) -> Floats:
        """The target of a score or yes/no outcome (of the last horizon, for time to event)."""
        return np.ascontiguousarray(self.outcome.targets[:, -1])

    @cached_property
    def weights(self) -> Floats:
        """Real weights that go with `y`. They affect the loss, never a size limit."""
        return np.ascontiguousarray(self.outcome.weights[:, -1])

    @cached_property
    def mass(self) -> Floats:
        """Each row's whole part in the loss: its count times its weight."""
        return self.counts * self.weights

    def once(self, work: Callable[..., T], *arguments: Hashable) -> T:
        """`work(self, *arguments)`, kept for the next learner that needs it. None may alter the result."""
        if (key := (work, *arguments)) not in self._done:
            self._done[key] = work(self, *arguments)
        return cast(T, self._done[key])

    @cached_property
    def _done(self) -> dict[Hashable, Any]:
        return {}

    def take(self, rows: Ints) -> Self:
        outcome = self.outcome.take(rows)
        return replace(
            self, x=self.x[rows], outcome=outcome, counts=self.counts[rows], groups=self.groups[rows]
        )

    def counted(self, counts: Ints) -> Self:
        """The rows repeated this many times each, without copies; a count of zero leaves a row out."""
        recounted = replace(self, counts=counts.astype(np.int64))
        return recounted if counts.all() else recounted.take(np.flatnonzero(counts))

    def at_most(self, rows: int, rng: np.random.Generator) -> Self:
        """A random subset, for a method whose cost forces a cap."""
        return self if len(self) <= rows else self.take(np.sort(rng.choice(len(self), rows, replace=False)))


def level_counts(sample: Sample, column: int) -> Floats:
    """How many rows have each code of a category, blanks aside."""
    blank = sample.codes[column]
    codes = np.fmin(sample.x[:, column], blank).astype(np.int64)
    return np.bincount(codes, sample.counts, blank + 1)[:blank].astype(float)
