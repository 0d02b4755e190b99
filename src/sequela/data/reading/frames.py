"""Parquet files, and pandas and Polars frames."""

from collections import defaultdict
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
            return _of_arrow(file.read(use_threads=False))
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
    levels = [_of_series(frame.index.get_level_values(name)) for name in index]
    return Table.of([*index, *frame.columns.tolist()], levels + _of_pandas(frame), len(frame))


def _of_arrow(table: Any) -> Table:
    return Table.of(table.column_names, [cells_of_arrow(column) for column in table.columns], table.num_rows)


def _of_pandas(frame: Any) -> list[Cells]:
    """Numbers of one type come out together, since pandas is slow to hand over a single column."""
    by_type: dict[np.dtype | None, list[int]] = defaultdict(list)
    for j, dtype in enumerate(frame.dtypes.tolist()):
        by_type[dtype if _is_numeric(dtype) else None].append(j)
    columns: dict[int, Cells] = {}
    for dtype, places in by_type.items():
        part = frame.take(places, axis=1)
        if dtype is None:
            columns.update(zip(places, (_of_series(series) for _, series in part.items()), strict=True))
        else:
            columns.update(zip(places, map(cells_of_numbers, part.to_numpy().T), strict=True))
    return [columns[j] for j in range(len(columns))]


def _is_numeric(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "fiu"


def _of_series(series: Any) -> Cells:
    values = series.to_numpy() if isinstance(series.dtype, np.dtype) else series.array
    if _is_numeric(values.dtype):
        return cells_of_numbers(values)
    if values.dtype.name == "category":
        return _CategoricalCells(values)
    try:
        return cells_of_arrow(pa.array(values, from_pandas=True))
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):  # Arrow holds no mix of types.
        return Cells(series.tolist())
