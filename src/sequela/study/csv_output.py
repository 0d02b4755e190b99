"""Writing rows of patients as CSV in which text stays text."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from sequela.core.files import whole_file
from sequela.reporting.spreadsheet import as_text_cell


def write_csv(columns: dict[str, Any], target: Path | BinaryIO) -> None:
    """Each column is an array of numbers, where NaN is written as a blank, or a list of text."""
    table = pa.table({as_text_cell(name): _cells(values) for name, values in columns.items()})
    if isinstance(target, Path):
        with whole_file(target) as scratch, scratch.open("wb") as file:
            pyarrow.csv.write_csv(table, file)
    else:
        pyarrow.csv.write_csv(table, target)


def _cells(values: Any) -> pa.Array:
    """Built from buffers, since `pa.array` imports pandas, which takes longer than predicting a patient."""
    if isinstance(values, list):
        guarded = {text: as_text_cell(text).encode() for text in set(values)}
        cells = [guarded[text] for text in values]
        offsets = np.cumsum([0, *map(len, cells)], dtype=np.int64)
        kind, known, parts = pa.large_string(), np.diff(offsets) > 0, [offsets, b"".join(cells)]
    else:
        kind, known, parts = pa.from_numpy_dtype(values.dtype), ~np.isnan(values), [values.ravel()]
    buffers = [pa.py_buffer(part) for part in (np.packbits(known, bitorder="little"), *parts)]
    return pa.Array.from_buffers(kind, len(values), buffers)
