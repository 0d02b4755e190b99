"""Centres, periods and subgroups."""

from itertools import pairwise

import numpy as np

from sequela.core.arrays import Bools, Floats
from sequela.core.errors import InputError
from sequela.core.text import listed
from sequela.data.coding import find_level
from sequela.data.cohort import Grouping
from sequela.data.reading.spelling import as_text, quoted
from sequela.study.intake.labels import level_of
from sequela.study.intake.source import Source

BLANK = "(blank)"
MOST_GROUPS = 200
_FEW_VALUES = 5


def grouping(source: Source, name: str, rows: Bools, *, banded: bool) -> Grouping:
    """The labels that occur in these rows. A date counts as its year.

    If `banded`, a number is cut at its column's `bands`, or else at its quartiles unless it has few values.
    """
    read = source.read(name)
    read.checked(rows)
    column, values = read.column, read.coded.as_predictor(read.column)[rows]
    values = np.floor(values) if column.type == "date" else values
    known = ~np.isnan(values)
    distinct, index = np.unique(values[known], return_inverse=True)
    if column.levels:
        labels = [column.label(int(code)) for code in distinct]
    elif banded and (column.bands or len(distinct) > _FEW_VALUES):
        edges = column.bands or _quartiles(values[known])
        distinct, index = np.unique(np.searchsorted(edges, values[known], side="right"), return_inverse=True)
        labels = [_band_labels(edges)[band] for band in distinct]
    else:
        labels = [as_text(value) for value in distinct.tolist()]
    codes = np.full(len(values), len(labels), dtype=np.int64)
    codes[known] = index
    return Grouping(name, (*labels, *[BLANK] * (not known.all())), codes)


def subgroup(source: Source, name: str, rows: Bools) -> Grouping:
    groups = grouping(source, name, rows, banded=True)
    _check_count(groups, "subgroups")
    return groups


def validation_groups(source: Source, name: str, rows: Bools) -> tuple[Grouping, tuple[str, ...]]:
    """The values of `by`, and the study's `test` values spelled as their labels."""
    by = grouping(source, name, rows, banded=False)
    values = listed(map(quoted, by.labels), 12)
    read, test = source.read(name), []
    for label in source.study.validation.test:
        level = level_of(read, label) if read.column.levels else None
        code = find_level(label if level is None else read.column.levels[level], by.labels)
        if code is None:
            raise InputError(f"`test` lists {quoted(label)}, but the values of {quoted(name)} are {values}.")
        test.append(by.labels[code])
    if len(by.labels) <= max(len(set(test)), 1):
        raise InputError(f"Validation by {quoted(name)} needs a further group: its values are {values}.")
    if not test:
        _check_count(by, "by")
    return by, tuple(dict.fromkeys(test))


def _check_count(groups: Grouping, key: str) -> None:
    if len(groups.labels) > MOST_GROUPS:
        raise InputError(
            f"{quoted(groups.name)} has {len(groups.labels):,} values, and the limit for `{key}` is "
            f"{MOST_GROUPS}. Choose another column, or merge its values with `recode`."
        )


def _quartiles(values: Floats) -> tuple[float, ...]:
    """Rounded to two digits of their spread, so that an edge is no patient's exact value."""
    quartiles = np.quantile(values, [0.25, 0.5, 0.75], method="higher")
    spread = quartiles[2] - quartiles[0] or values.std()
    edges = np.unique(np.round(quartiles, 1 - int(np.floor(np.log10(spread)))))
    return tuple(edges[edges > values.min()].tolist()) or (float(values[values > values.min()].min()),)


def _band_labels(edges: tuple[float, ...]) -> list[str]:
    texts = [as_text(float(edge)) for edge in edges]
    return [
        f"under {texts[0]}",
        *(f"{low} to under {high}" for low, high in pairwise(texts)),
        f"{texts[-1]} or more",
    ]
