"""A model to share: its file, its model card and self-test cases."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np

from sequela.core.errors import InputError
from sequela.core.files import write_text
from sequela.core.text import listed
from sequela.data.columns import Column
from sequela.data.reading import read_cells
from sequela.model.file import load, model_path
from sequela.model.model import Model
from sequela.model.names import MODEL_NAME
from sequela.reporting.model_card import model_card
from sequela.study.csv_output import write_csv
from sequela.study.folder import RESULTS_NAME, open_folder


def export(
    model: str | Path,
    out: str | Path = "export",
    *,
    include_patient_rows: bool = False,
    overwrite: bool = False,
) -> Path:
    """Write the folder `out`. A model that holds patients' rows is refused unless they are asked for."""
    loaded, out = load(model), Path(out)
    if loaded.keeps_rows and not include_patient_rows:
        raise InputError(
            f"This model holds patients' rows, in its members {listed(loaded.keeps_rows)}. Share a "
            "model from the recipe 'auto', or regression.sequela from the same run; or, if the recipient may "
            "see the data, add --include-patient-rows."
        )
    if not loaded.columns:
        raise InputError("This model uses no predictor: it gives everyone the average.")
    if (out / RESULTS_NAME).exists():
        raise InputError(f"'{out}' is the results folder of a run. Export to a folder of its own with --out.")
    with (
        open_folder(out, None, overwrite=overwrite, inputs=(model_path(model),)) as folder,
        folder.publishing() as staging,
    ):
        loaded.save(staging / MODEL_NAME)
        write_text(staging / "model-card.html", model_card(loaded))
        write_csv(_invented_patients(loaded), staging / "self-test.csv")
        expected = loaded.predict_table(read_cells(staging / "self-test.csv"))
        write_csv(expected.columns(), staging / "self-test-expected.csv")
    return out


def _invented_patients(model: Model) -> dict[str, list[str] | np.ndarray]:
    return {
        column.name: _as_typed(outcome.background[:, j], column)
        for outcome in model.outcomes
        for j, column in enumerate(outcome.columns)
    }


def _as_typed(codes: np.ndarray, column: Column) -> list[str] | np.ndarray:
    def day(year: float) -> str:
        return (date(int(year), 1, 1) + timedelta(days=365 * (year % 1))).isoformat()

    if column.type == "number":
        return codes
    return ["" if np.isnan(c) else day(c) if column.type == "date" else column.label(int(c)) for c in codes]
