"""A study's model: one prediction for each outcome, for each row of a table."""

import json
import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sequela.core.archive import stored
from sequela.core.arrays import Floats, Ints
from sequela.data.columns import Column
from sequela.data.encoding import encode
from sequela.data.mismatch import mismatches
from sequela.data.reading import Table, read_cells
from sequela.model.outcome_model import OutcomeModel

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Predictions:
    ids: dict[str, list[str]]
    """The id column under its own header, if the table has it."""
    results: dict[str, dict[str, Floats]]
    """Outcome → what `OutcomeModel.results` gives, with NaN in a refused row."""
    notes: list[str]
    problems: dict[int, dict[str, str]]
    """Refused row → column → what is wrong with it."""
    mismatches: list[str]
    """Warnings of whole columns that seem to be recorded in another way."""

    def columns(self) -> dict[str, Any]:
        numbers = {
            f"{name}_{key}": values for name, one in self.results.items() for key, values in one.items()
        }
        return {**self.ids, **numbers, "notes": self.notes}


@stored
@dataclass(frozen=True, eq=False)
class Model:
    outcomes: tuple[OutcomeModel, ...]
    study: dict[str, Any]
    """The study's definitions without its data, by which the outcomes are read from another cohort."""
    account: str = ""
    """The results.json of the run that made it, for the model card and for comparing case mix."""
    role: str = "prediction"
    """Which of that run's models this is."""

    @cached_property
    def columns(self) -> list[Column]:
        """Every column that some outcome needs, as the outcome that knows the fewest of its levels has it."""
        needed: dict[str, Column] = {}
        for column in (column for one in self.outcomes for column in one.columns):
            needed[column.name] = min(
                needed.get(column.name, column), column, key=lambda one: len(one.levels)
            )
        return list(needed.values())

    @property
    def keeps_rows(self) -> list[str]:
        """The members that hold patients' values. If there are none, the file is safe to pass on."""
        return list(dict.fromkeys(name for one in self.outcomes for name in one.keeps_rows))

    @cached_property
    def recommended(self) -> dict[str, str | None]:
        """Outcome → the role of the model that its verdict says to use, if any."""
        found = json.loads(self.account)["outcomes"] if self.account else []
        names = {one.name for one in self.outcomes}
        return {one["name"]: one["assessment"]["verdict"]["use"] for one in found if one["name"] in names}

    @property
    def unproven(self) -> list[str]:
        """The outcomes that validation did not show it to predict better than their average."""
        return [name for name, role in self.recommended.items() if not role]

    def predict(self, data: Any, *, explain: bool = False) -> "pd.DataFrame":
        """One row out for each row of a file or a pandas or Polars frame, in the same order.

        A row that cannot be used has a blank prediction and the reason in `notes`. With `explain`, each
        predictor's contribution is added; with the baseline they sum to the prediction.
        """
        import pandas as pd

        index = data.index if isinstance(data, pd.DataFrame) else None
        predictions = self.predict_table(read_cells(data), explain=explain)
        for mismatch in predictions.mismatches:
            warnings.warn(mismatch, stacklevel=2)
        return pd.DataFrame(predictions.columns(), index=index)

    def predict_table(self, table: Table, *, explain: bool = False) -> Predictions:
        """The one path by which the command, Python and the calculator all predict."""
        encoded = encode(table, self.columns)
        results = {}
        for outcome, places in zip(self.outcomes, self._places, strict=True):
            coded = encode(table, outcome.columns).by_column if places is None else encoded.by_column[places]
            found = outcome.results(coded.T, explain)
            values = np.where(encoded.refused, np.nan, list(found.values()))
            results[outcome.name] = dict(zip(found, values, strict=True))
        name = self.study.get("id")
        ids = {name: table.text(name)} if name and table.find(name) else {}
        doubts = mismatches(encoded.by_column.T, self.columns)
        return Predictions(ids, results, encoded.notes, encoded.problems, doubts)

    @cached_property
    def _places(self) -> list[Ints | slice | None]:
        """Where each outcome's columns lie among all; None if it pooled other levels than another outcome."""
        position = {(column.name, column.levels): j for j, column in enumerate(self.columns)}
        found = [[position.get((c.name, c.levels)) for c in outcome.columns] for outcome in self.outcomes]
        return [
            None
            if None in one
            else slice(None)
            if one == list(position.values())
            else np.array(one, np.int64)
            for one in found
        ]

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        from sequela.model.file import save

        save(self, Path(path), overwrite=overwrite)

    def __repr__(self) -> str:
        return (
            f"<Sequela model of {[one.name for one in self.outcomes]}, from {len(self.columns)} predictors>"
        )
