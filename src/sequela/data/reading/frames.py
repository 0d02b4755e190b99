"""Parquet files, and pandas and Polars frames."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from sequela.core.errors import InputError
from sequela.data.limits import check_shape
from sequela.data.reading.arrow import cells_of_arrow
from sequela.data.reading.cells import Cells, Distinct, cells_of_numbers
from sequela.data.reading.spelling import as_text, as_value
from sequela.data.reading.table import Table


class _CategoricalCells(Cells):
    is_categorical = True

    def __init__(self, categorical: Any) -> None:
        super().__init__(categorical)
        values = [as_value(category) for category in categorical.categories.tolist()]
        self.distinct = Distinct([*values, ""], categorical.codes.astype(np.int32) % (len(values) + 1))
        self.order = tuple(dict.fromkeys(filter(None, map(as_text, values)))) if categorical.ordered else ()


def read_parquet(path: Path) -> Table:
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(path) as file:
            check_shape(file.metadata.num_rows, file.metadata.num_columns)
            return _of_arrow(file.read())
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"'{path.name}' cannot be read as Parquet ({error}). Save it again.") from error


def read_frame(frame: Any) -> Table:
    """Every row is kept, even an empty one. A named pandas index counts as a column."""
    if hasattr(frame, "to_arrow") and hasattr(frame, "columns"):
        check_shape(*frame.shape)
        return _of_arrow(frame.to_arrow())
    if not (hasattr(frame, "iloc") and frame.ndim == 2):
        raise InputError(
            f"The data must be a file's path or a pandas or Polars frame, not a {type(frame).__name__}."
        )
    check_shape(*frame.shape)
    index = [name for name in frame.index.names if name is not None and name not in frame.columns]
    series = [frame.index.get_level_values(name) for name in index] + [values for _, values in frame.items()]
    return Table.of([*index, *frame.columns], [_of_series(values) for values in series], len(frame))


def _of_arrow(table: Any) -> Table:
    return Table.of(table.column_names, [cells_of_arrow(column) for column in table.columns], table.num_rows)


def _of_series(series: Any) -> Cells:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "fiu":
        return cells_of_numbers(series.to_numpy())
    if series.dtype.name == "category":
        return _CategoricalCells(series.array)
    try:
        return cells_of_arrow(pa.array(series, from_pandas=True))
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):  # Arrow holds no mix of types.
        return Cells(series.tolist())
