"""Predictions from a saved model for a data file."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from sequela.core.files import refuse_to_replace
from sequela.data.reading import read_cells
from sequela.model.file import load, model_path
from sequela.model.model import Predictions
from sequela.study.csv_output import write_csv

if TYPE_CHECKING:
    import pandas as pd


def predict(model: str | Path, data: Any, *, explain: bool = False) -> "pd.DataFrame":
    """Short for `load(model).predict(data)`."""
    return load(model).predict(data, explain=explain)


def write_predictions(
    model: Path,
    data: Path,
    out: Path | BinaryIO,
    *,
    explain: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
) -> Predictions:
    if isinstance(out, Path):
        refuse_to_replace(out, overwrite, inputs=(data, model_path(model)))
    predictions = load(model).predict_table(read_cells(data, sheet, encoding), explain=explain)
    write_csv(predictions.columns(), out)
    return predictions
