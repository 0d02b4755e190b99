"""From a file or a frame to named columns of cells. What the cells mean is decided elsewhere."""

from typing import TYPE_CHECKING, Any

from sequela.data.reading.sources import read_cells
from sequela.data.reading.table import Table

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Table", "read_cells", "read_table"]


def read_table(path: Any, sheet: str | int | None = None, encoding: str | None = None) -> "pd.DataFrame":
    """A pandas frame of the file as a run reads it: numbers, dates, and labels in one spelling each."""
    from sequela.data.typed_frame import typed_frame  # It builds on this package.

    return typed_frame(read_cells(path, sheet, encoding))
