"""The first paper's cleaner: a blank becomes the mean among patients of the same group."""

from collections.abc import Sequence

import numpy as np

from sequela.core.arrays import Floats
from sequela.data.columns import Column
from sequela.data.sample import Sample
from sequela.fitting.preparation import Design, through, typical_values
from sequela.model.forms.basis import Fill
from sequela.model.forms.form import Member, chain
from sequela.model.forms.group_fill import GroupFill, Groups, KeyColumn


def fill_within(sample: Sample, keys: Sequence[str]) -> Design:
    """Fill a number with its mean, and a category with its mode, among rows that agree on these columns.

    Where that group has no value, keys are dropped from the last to the first, which leaves all rows.
    A row's blank key drops that key and those after it.
    """
    depths = []
    groups = np.zeros(len(sample), dtype=np.int64)
    for name in keys:
        column = sample.names.index(name)
        key = KeyColumn(column, _cuts(sample.columns[column], sample.x[:, column]))
        labels = key.labels(sample.x, groups)
        present = np.unique(labels[labels >= 0])
        values = [_group_values(sample.take(np.flatnonzero(labels == label))) for label in present]
        depths.append(Groups(key, present, np.reshape(values, (len(present), len(sample.columns)))))
        groups = depths[-1].find(sample.x, groups)
    by_group = [Member("Group means", GroupFill(tuple(depths)))] if depths else []
    return through(sample, chain(*by_group, Fill(typical_values(sample))))


def _group_values(group: Sample) -> Floats:
    return np.where(np.isnan(group.x).all(axis=0), np.nan, typical_values(group))


def _cuts(column: Column, values: Floats) -> Floats:
    """Each level is a band. A number has its declared bands, or else its quartiles."""
    if column.levels:
        return np.arange(1.0, len(column.levels) + 1)
    known = values[~np.isnan(values)]
    if column.bands or not len(known):
        return np.unique(np.array(column.bands, dtype=float))
    # Cutting at the next distinct value divides a column even when one value fills every quartile.
    distinct = np.unique(known)
    above = np.searchsorted(distinct, np.quantile(known, [0.25, 0.5, 0.75]), side="right")
    return np.unique(distinct[np.minimum(above, len(distinct) - 1)])
