"""The same measures and figures, for predictions that were made by anything else."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sequela.core.errors import InputError
from sequela.data.coding import code_cells
from sequela.data.cohort import Cohort, Grouping
from sequela.data.dictionary import Dictionary
from sequela.data.reading import Table, read_cells
from sequela.runner.runner import open_runner
from sequela.study.elsewhere import EXTERNAL, whole_cohort
from sequela.study.facts import outcome_facts, read_with_provenance, results_facts
from sequela.study.held_out_table import STRATUM, held_out_columns, is_held_out_table
from sequela.study.intake.source import Read
from sequela.study.results import Results, fingerprint
from sequela.study.study_file import load_study
from sequela.validation.assess import assess
from sequela.validation.held_out import RECIPE, HeldOut


def evaluate(
    data: Any,
    *,
    prediction: str = "prediction",
    outcome: str = "observed",
    compare: Sequence[str] = (),
    thresholds: Sequence[float] = (),
    by: str | None = None,
    id: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    **outcome_keys: Any,
) -> Results:
    """`prediction` and `compare` name columns of predictions; `outcome_keys` are those of a study's outcome.

    For an event, a column with values outside 0 to 1 is read as a score that only ranks patients.
    """
    table = read_cells(data, sheet, encoding)
    if is_held_out_table(table):
        _refuse_a_mixture(table)
        id = id or "row"  # Repeats are not new patients.
    has_strata = is_held_out_table(table) and STRATUM in table.names and "time" in outcome_keys
    has_strata = has_strata and not outcome_keys.get("censoring_by")
    keys: dict[str, Any] = {"id": id, "sheet": sheet, "encoding": encoding, "thresholds": list(thresholds)}
    needed = [prediction]
    if has_strata:
        # The predictors that they were made from are not in this file.
        outcome_keys["censoring_by"], keys["columns"] = STRATUM, {STRATUM: {"type": "category"}}
        needed.append(STRATUM)
    keys["exclude"] = [{"column": name, "is": ""} for name in needed if "" in table.text(name)]
    study = load_study(keys | {"outcomes": [{"column": outcome, **outcome_keys}], "validation": {"by": by}})
    if len(study.outcomes[0].horizon) > 1:
        raise InputError("A column of predictions is the risk by one horizon. Give just that one.")
    names = list(dict.fromkeys([prediction, *compare]))
    columns = [Dictionary(table).column(name, type="number") for name in names]
    for column in columns:
        cells = table.cells(column.name)
        Read(column, cells, code_cells(cells, column)).checked(np.ones(table.rows, dtype=bool))
    read, origin = read_with_provenance(study, data, {outcome: columns}, table)
    origin["study_fingerprint"] = fingerprint(origin["study_fingerprint"], names)
    [cohort] = read.cohorts
    x = cohort.sample.x
    if empty := [name for name, cells in zip(names, x.T, strict=True) if np.isnan(cells).all()]:
        raise InputError(f"Column '{empty[0]}' holds no predictions. Name a column of numbers.")
    models = [RECIPE, *(f"compared_{number}" for number in range(1, len(names)))]
    own_folds = _own_folds(table, cohort) if is_held_out_table(table) and not by else cohort.by
    folds = whole_cohort(replace(cohort, by=own_folds), {model: x[:, [j]] for j, model in enumerate(models)})
    held_out = HeldOut(folds, dict(zip(models, names, strict=True)))
    described = replace(cohort, sample=replace(cohort.sample, x=x[:, :0], columns=()))
    # The predictions are all that is known of these patients, so censoring may depend on them alone.
    cohort = described if has_strata else cohort
    with open_runner(study.seed) as runner:
        facts = outcome_facts(described, EXTERNAL, assess(cohort, held_out, runner))
    results = Results(
        results_facts("evaluation", [facts], origin), held_out_columns([(cohort, held_out)], study.id)
    )
    if out is not None:
        results.save(out, overwrite=overwrite, inputs=tuple(map(Path, filter(None, [read.study.data]))))
    return results


def _own_folds(table: Table, cohort: Cohort) -> Grouping:
    """Each fold had a model of its own, so patients are ranked within it, as the run ranked them."""
    names = np.array([" ".join(pair) for pair in zip(table.text("repeat"), table.text("fold"), strict=True)])
    labels, codes = np.unique(names[cohort.rows - 1], return_inverse=True)
    return Grouping("fold", tuple(labels.tolist()), codes)


def _refuse_a_mixture(table: Table) -> None:
    for name in ("outcome", "horizon"):
        if name in table.names and len(set(table.text(name))) > 1:
            raise InputError(
                f"This file holds predictions for more than one {name}. Keep the lines of just one."
            )
