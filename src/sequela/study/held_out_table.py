"""The table of held-out predictions: one line for each outcome, repeat, patient and horizon."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sequela.data.cohort import Cohort
from sequela.data.outcomes import TimeToEvent
from sequela.data.reading import Table
from sequela.validation.held_out import HeldOut
from sequela.validation.predictions import PooledPredictions

STRATUM, WEIGHT = "censoring_stratum", "censoring_weight"
_ID = "\0id"  # Stands for the id column, whose own header might be any of the others.


def held_out_columns(validations: Sequence[tuple[Cohort, HeldOut]], id_name: str | None) -> dict[str, Any]:
    parts = [_one_outcome(cohort, held_out) for cohort, held_out in validations]
    columns: dict[str, Any] = {}
    for name in dict.fromkeys(name for part in parts for name in part):
        cells = np.concatenate([part.get(name, np.full(len(part["row"]), np.nan)) for part in parts])
        columns[name] = cells.tolist() if cells.dtype == object else cells
    ids = columns.pop(_ID, None)
    if ids is None or id_name is None:
        return columns
    return {"row": columns["row"], f"{id_name} (id)" if id_name in columns else id_name: ids} | columns


def is_held_out_table(table: Table) -> bool:
    return {"row", "outcome", "repeat", "fold", "observed"} <= set(table.names)


def _one_outcome(cohort: Cohort, held_out: HeldOut) -> dict[str, np.ndarray]:
    outcome, folds = cohort.sample.outcome, held_out.folds
    horizons = outcome.weights.shape[1]
    sizes = [len(fold.rows) for fold in folds]
    rows = np.concatenate([fold.rows for fold in folds])
    repeats = np.repeat([fold.repeat for fold in folds], sizes)
    line = np.repeat(np.lexsort((rows, repeats)), horizons)
    horizon, rows = np.tile(np.arange(horizons), len(rows)), rows[line]
    columns = {
        "row": cohort.rows[rows],
        "outcome": np.full(len(rows), cohort.name, dtype=object),
        "repeat": repeats[line],
        "fold": np.repeat(np.array([fold.label for fold in folds], dtype=object), sizes)[line],
        "observed": outcome.observed[rows],
    }
    if cohort.ids is not None:
        columns[_ID] = np.array(cohort.ids, dtype=object)[rows]
    if isinstance(outcome, TimeToEvent):
        columns |= {"time": outcome.time[rows], "horizon": outcome.horizons[horizon]}
        columns[STRATUM], columns[WEIGHT] = _censoring(PooledPredictions.of(cohort, held_out))[
            :, line, horizon
        ]
    for model in held_out.titles:
        values = [f.predictions.get(model, np.full((len(f.rows), horizons), np.nan)) for f in folds]
        columns[model] = np.concatenate(values)[line, horizon]
    return columns


def _censoring(predictions: PooledPredictions) -> np.ndarray:
    """2 × entries × horizons: the strata and the weights behind the measures. NaN for those left out."""
    found = np.full((2, len(predictions.first_repeat), len(predictions.horizons)), np.nan)
    for h in range(len(predictions.horizons)):
        if follow_up := (seen := predictions.seen_at(h)).follow_up:
            found[:, seen.entries, h] = follow_up.censoring_strata + 1, seen.weights
    return found
