"""Writing rows of patients as CSV in which text stays text."""

from pathlib import Path
from typing import Any, BinaryIO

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
    if not isinstance(values, list):
        return pa.array(values, from_pandas=True)
    guarded = {text: as_text_cell(text) or None for text in set(values)}
    return pa.array([guarded[text] for text in values], pa.string())
