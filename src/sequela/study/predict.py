"""Predictions from a saved model for a data file."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from sequela.core.files import refuse_to_replace
from sequela.data.reading import read_cells
from sequela.model.file import load, model_path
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
) -> list[str]:
    """Write the predictions as CSV, and return what their reader should be warned of."""
    if isinstance(out, Path):
        refuse_to_replace(out, overwrite, inputs=(data, model_path(model)))
    loaded, table = load(model), read_cells(data, sheet, encoding)
    predictions = loaded.predict_table(table, explain=explain)
    write_csv(predictions.columns(), out)
    warnings = [
        f"The model was not shown to predict '{name}' better than the average." for name in loaded.unproven
    ]
    warnings += [
        f"These are the stack's predictions of '{name}'. The verdict recommends {role}.sequela."
        for name, role in loaded.recommended.items()
        if loaded.role == "prediction" and role not in (None, loaded.role)
    ]
    if predictions.problems:
        warnings.append(f"{len(predictions.problems)} of {table.rows} rows were refused; 'notes' says why.")
    return [*table.notes, *predictions.mismatches, *warnings]
