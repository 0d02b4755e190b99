"""A request's patients as a table."""

from collections.abc import Sequence
from contextlib import suppress
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa

from sequela.data.limits import check_shape
from sequela.data.reading import Table
from sequela.data.reading.arrow import cells_of_arrow
from sequela.data.reading.cells import Cells, cells_of_numbers

# A longer whole number, such as an id, might lose digits as a float.
_LARGEST_EXACT = 1e15


def table_of(patients: Sequence[dict[str, Any]], needed: Sequence[str]) -> Table:
    """Each patient must have all the needed keys: in the table, an absent one would pass for a blank."""
    layouts = {keys: _spelled_as(needed, keys) for keys in dict.fromkeys(map(tuple, patients))}
    if any(keys != names for keys, names in layouts.items()):
        patients = [dict(zip(layouts[tuple(one)], one.values(), strict=True)) for one in patients]
    headers = list(dict.fromkeys(name for names in layouts.values() for name in names))
    check_shape(len(patients), len(headers))
    columns = zip(*[map(patient.get, headers) for patient in patients], strict=True)
    return Table.of(headers, list(map(_cells, columns)), len(patients))


def _spelled_as(needed: Sequence[str], keys: tuple[str, ...]) -> tuple[str, ...]:
    """One patient's `Age` and another's `age` must become one column."""
    if set(keys).issuperset(needed):
        return keys
    table = Table.from_records([dict.fromkeys(keys)])
    table.require(needed)
    names = {table.find(name): name for name in needed}
    return tuple(names.get(header, key) for header, key in zip(table.names, keys, strict=True))


def _cells(values: Sequence[Any]) -> Cells:
    """Cells of one type are read together, where others are read one by one."""
    kinds = set(map(type, values)) - {NoneType}
    with suppress(OverflowError, UnicodeError):
        if kinds == {str}:
            return cells_of_arrow(pa.array(values, pa.string()))
        if kinds <= {int, float}:
            numbers = np.array(values, dtype=float)
            if int not in kinds or not (abs(numbers) > _LARGEST_EXACT).any():
                return cells_of_numbers(numbers)
    return Cells(values)
