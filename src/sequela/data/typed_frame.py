"""A table as a pandas frame, typed as a run would type it."""

import re
from typing import Any

import numpy as np
import pandas as pd

from sequela.data.coding import UNREAD, code_cells
from sequela.data.dictionary import Dictionary, TooManyLevelsError
from sequela.data.reading.table import Table

_NOT_A_QUANTITY = re.compile(r"0[0-9]+|[0-9]{16,}")


def typed_frame(table: Table) -> pd.DataFrame:
    """A column stays as written where typing would lose something: leading zeros, or an unreadable cell."""
    dictionary = Dictionary(table)
    return pd.DataFrame({name: _typed(dictionary, name) for name in table.names})


def _typed(dictionary: Dictionary, name: str) -> Any:
    cells = dictionary.table.cells(name)

    def as_written() -> Any:
        return pd.Series([text or None for text in cells.text()])

    try:
        column = dictionary.column(name)
    except TooManyLevelsError:
        return as_written()
    coded = code_cells(cells, column)
    blank = np.isnan(coded.values)
    if coded.remarked(*UNREAD).any():
        return as_written()
    if column.type == "date":
        return coded.values.astype("datetime64[D]").astype("datetime64[s]")
    if column.type == "category":
        levels = np.array([*column.levels, None], dtype=object)
        return pd.Series(levels[np.where(blank, -1, coded.values).astype(int)].tolist())
    if (coded.values[~blank] % 1).any():
        return coded.values.copy()
    if any(_NOT_A_QUANTITY.fullmatch(str(value)) for value in cells.distinct.values):
        return as_written()
    return (
        coded.values.copy()
        if blank.any() or (abs(coded.values) > 2**53).any()
        else coded.values.astype(np.int64)
    )
