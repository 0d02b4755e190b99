"""A table as a pandas frame, typed as a run would type it."""

import re
from typing import Any

import numpy as np
import pandas as pd

from sequela.data.coding import UNREAD, code_cells
from sequela.data.dictionary import Dictionary, TooManyLevelsError
from sequela.data.reading.cells import Cells
from sequela.data.reading.table import Table

_NOT_A_QUANTITY = re.compile(r"0[0-9]+|[0-9]{16,}")
_TEXT: Any = pd.Series([""]).dtype
"""Objects before pandas 3, and strings from then on."""


def typed_frame(table: Table) -> pd.DataFrame:
    """A column stays as written where typing would lose something: leading zeros, or an unreadable cell."""
    dictionary = Dictionary(table)
    return pd.DataFrame({name: _typed(dictionary, name) for name in table.names})


def _typed(dictionary: Dictionary, name: str) -> Any:
    cells = dictionary.table.cells(name)
    try:
        column = dictionary.column(name)
    except TooManyLevelsError:
        return _as_written(cells)
    coded = code_cells(cells, column)
    values = coded.values
    if coded.remarks and coded.remarked(*UNREAD).any():
        return _as_written(cells)
    if column.type == "date":
        return values.astype("datetime64[D]").astype("datetime64[s]")
    if column.type == "category":
        blank_last = np.fmin(values, len(column.levels)).astype(np.intp)
        return pd.array([*column.levels, None], dtype=_TEXT).take(blank_last)
    if np.count_nonzero(values > np.floor(values)):
        return values
    if any(_NOT_A_QUANTITY.fullmatch(str(value)) for value in cells.distinct.values):
        return _as_written(cells)
    return values.astype(np.int64) if (abs(values) <= 2**53).all() else values


def _as_written(cells: Cells) -> Any:
    return pd.array([text or None for text in cells.text()], dtype=_TEXT)
