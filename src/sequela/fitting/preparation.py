"""Preparation that is learned from training rows: filling blanks, dummies and scales."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.data.columns import Column
from sequela.data.sample import Sample, level_counts
from sequela.model.forms.basis import EQUALS, VALUE, Factor, Fill, Scale, Terms
from sequela.model.forms.form import Chain, Form, Select, chain


@dataclass(frozen=True, eq=False)
class Design:
    """Prepared rows, with the form that prepares new rows the same way."""

    sample: Sample
    form: Form
    sources: Ints
    """For each prepared column, the original column that it comes from."""

    def by_source(self, values: Floats, inputs: int) -> Floats:
        """Give each original column the largest value among its prepared columns, or 0."""
        best = np.full(inputs, -np.inf)
        np.maximum.at(best, self.sources, values)
        return np.where(np.isfinite(best), best, 0.0)


Step = Callable[[Sample], Design]


def prepare(sample: Sample, *steps: Step) -> Design:
    """Learn each step from the result of the one before: `prepare(sample, fill, dummies, standardise)`."""
    design = Design(sample, Chain(()), np.arange(len(sample.columns)))
    for step in steps:
        then = step(design.sample)
        design = Design(then.sample, chain(design.form, then.form), design.sources[then.sources])
    return design


def through(
    sample: Sample, form: Form, columns: tuple[Column, ...] | None = None, sources: Ints | None = None
) -> Design:
    """The design made by this form. By default it keeps the columns as they are."""
    columns = sample.columns if columns is None else columns
    prepared = replace(sample, x=form(sample.x), columns=columns)
    return Design(prepared, form, np.arange(len(columns)) if sources is None else sources)


def keep(sample: Sample, columns: Ints) -> Design:
    return through(sample, Select(columns), tuple(sample.columns[j] for j in columns), columns)


def typical_values(sample: Sample) -> Floats:
    """Each number's mean and each category's commonest code; 0 for a column that is all blank."""
    known = ~np.isnan(sample.x)
    counts = sample.counts.astype(float)
    values = counts @ np.where(known, sample.x, 0.0) / np.maximum(counts @ known, 1)
    for column in np.flatnonzero(sample.codes).tolist():
        values[column] = level_counts(sample, column).argmax()
    return values


def fill(sample: Sample) -> Design:
    return through(sample, Fill(typical_values(sample)))


def dummies(sample: Sample) -> Design:
    """A 0/1 column for each level present but the first, as a regression without a penalty needs."""
    return _indicators(sample, lambda present: present[1:])


def one_hot(sample: Sample) -> Design:
    """A 0/1 column for each level present, or a single one for two levels. A new level is all zeros."""
    return _indicators(sample, lambda present: present if len(present) > 2 else present[1:])


def _indicators(sample: Sample, choose: Callable[[Ints], Ints]) -> Design:
    if not sample.codes.any():
        return prepare(sample)
    factors: list[Factor] = []
    columns: list[Column] = []
    for j, column in enumerate(sample.columns):
        if column.codes:
            codes = choose(np.flatnonzero(level_counts(sample, j)))
            factors += [(j, EQUALS, code) for code in codes]
            columns += [Column(f"{column.name} = {column.label(code)}") for code in codes]
        else:
            factors.append((j, VALUE, 0.0))
            columns.append(column)
    terms = Terms.of([[factor] for factor in factors])
    return through(sample, terms, tuple(columns), terms.columns)


def standardise(sample: Sample) -> Design:
    """Mean 0 and standard deviation 1, for numbers without blanks. A constant column becomes 0."""
    shares = sample.counts / sample.counts.sum()
    means = shares @ sample.x
    deviations = np.sqrt(shares @ (sample.x - means) ** 2)
    return through(sample, Scale(means, _inverse(deviations, np.abs(means))))


def unit_range(sample: Sample) -> Design:
    """The training range becomes 0 to 1, with no clipping of new rows. A constant column becomes 0."""
    lows = sample.x.min(axis=0)
    return through(sample, Scale(lows, _inverse(sample.x.max(axis=0) - lows, np.abs(lows))))


def _inverse(spreads: Floats, sizes: Floats) -> Floats:
    # Filling and averaging leave rounding error in a constant column, which must not be scaled up to signal.
    return np.divide(1.0, spreads, out=np.zeros_like(spreads), where=spreads > 1e-12 * sizes)
