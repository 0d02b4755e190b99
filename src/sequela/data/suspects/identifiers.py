"""Columns that name a row rather than describe a patient."""

import math
from collections.abc import Mapping

import numpy as np

from sequela.core.arrays import Floats
from sequela.data.columns import Column
from sequela.data.reading.dates import is_date, may_be_day_counts
from sequela.data.reading.numbers import is_number
from sequela.data.reading.table import Table
from sequela.data.suspects.headers import names_identifier, names_patient

IDENTIFIER = "it looks like an identifier or a row number"
FREE_TEXT = "it looks like an identifier or free text: most of its labels are rare"
DAY_COUNTS = "it looks like dates that a spreadsheet saved as counts of days"

_FEWEST_VALUES = 20


def id_column(table: Table) -> str | None:
    """The first column that is headed as a patient's id and has the many values of one."""
    named = filter(names_patient, table.names)
    return next((name for name in named if len(table.cells(name).distinct.values) >= _FEWEST_VALUES), None)


def possible_ids(table: Table, left_out: Mapping[str, str]) -> list[str]:
    """The columns that may tell which rows are one patient's, beginning with those that are headed so."""
    names = [name for name in table.names if left_out.get(name) == IDENTIFIER or _may_be_id(table, name)]
    return sorted(names, key=names_patient, reverse=True)


def _may_be_id(table: Table, name: str) -> bool:
    """Whether the column is headed as some id or holds words, and few rows share each of its values."""
    fewest, cells = max(_FEWEST_VALUES, table.rows // 10), table.cells(name)
    if names_identifier(name):
        return len(cells.distinct.values) >= fewest
    words = cells.split.words
    return len(words) >= fewest and not any(
        is_number(word) or is_date(word) for word in words[:_FEWEST_VALUES]
    )


def identifier_reason(column: Column, values: Floats) -> str | None:
    """Why the column cannot describe patients, whatever the outcome; it holds for repeated rows too."""
    if column.declared_levels or 0 < len(column.levels) < _FEWEST_VALUES - 1:
        return None
    if np.count_nonzero(values > np.floor(values)):
        return None
    known = values[~np.isnan(values)]
    distinct, counts = np.unique(known, return_counts=True)
    if len(distinct) < _FEWEST_VALUES:
        return None
    patients = len(known) / counts.min()
    if names_patient(column.name) or (names_identifier(column.name) and 3 * len(distinct) > patients):
        return IDENTIFIER
    if column.type == "category":
        return FREE_TEXT if 2 * counts[counts < 5].sum() > len(known) else None
    steps = np.diff(known)
    moves = steps[steps != 0]
    counts_rows = np.mean(moves == 1) > 0.8 and len(moves) > 0.7 * patients
    is_in_order = len(distinct) > 0.9 * patients and max(np.mean(moves > 0), np.mean(moves < 0)) > 0.95
    if counts_rows or is_in_order or _never_repeats(distinct, patients):
        return IDENTIFIER
    return DAY_COUNTS if may_be_day_counts(distinct) else None


def _never_repeats(distinct: Floats, patients: float) -> bool:
    """Measurements that are whole numbers in so narrow a range would coincide far more often."""
    slots = float(distinct[-1]) - float(distinct[0]) + 1
    expected = patients + slots * math.expm1(-patients / slots)
    return expected >= 10 and patients - len(distinct) <= expected / 5
