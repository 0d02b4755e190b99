"""A frozen model's view of another cohort, which validating and updating both start from."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from sequela.core.errors import InputError
from sequela.data.cohort import Cohort
from sequela.data.dictionary import Dictionary
from sequela.data.outcomes import TimeToEvent
from sequela.data.reading import Table, read_cells
from sequela.model.file import load, model_path
from sequela.model.model import Model
from sequela.model.outcome_model import OutcomeModel
from sequela.model.overlap import shares_rows
from sequela.reporting.facts import Design, OutcomeResults, Provenance
from sequela.study.facts import read_with_provenance, shareable_definitions
from sequela.study.results import fingerprint
from sequela.study.spec import Study
from sequela.study.study_file import load_study
from sequela.validation.held_out import HeldOutFold

EXTERNAL: Design = {"method": "external", "folds": 1, "repeats": 1}


@dataclass(frozen=True, eq=False)
class Elsewhere:
    model: Model
    study: Study
    definitions: dict[str, Any]
    pairs: list[tuple[OutcomeModel, Cohort]]
    provenance: Provenance
    inputs: tuple[Path, ...]

    @property
    def notes(self) -> list[str]:
        absent = [one.name for one in self.model.outcomes if all(one is not met for met, _ in self.pairs)]
        return [f"The new cohort has no outcome '{name}', so its model was left out." for name in absent]

    def with_case_mix(self, facts: OutcomeResults) -> OutcomeResults:
        """Add the patients that the model was made from, where it knows them."""
        for made in json.loads(self.model.account)["outcomes"] if self.model.account else []:
            if made["name"] == facts["name"]:
                facts["development_cohort"] = made.get("development_cohort", made["cohort"])
        return facts


def meet(model: Any, data: Any, by: str | None, sheet: str | None, encoding: str | None) -> Elsewhere:
    """`data` is read by the model's own study, unless it is a study file that describes the new cohort."""
    inputs = [Path(data)] if isinstance(data, str | Path) else []
    if not isinstance(model, Model):
        inputs.append(model_path(model))
        model = load(model)
    if inputs and isinstance(data, str | Path) and inputs[0].suffix.lower() == ".toml":
        study, data, table = load_study(data), None, None
    else:
        table = read_cells(data, sheet, encoding)
        study = _own_study(model, table, sheet, encoding)
    if by:
        study = study.model_copy(update={"validation": study.validation.model_validate({"by": by})})
    models = _matching_models(model, study)
    columns = {name: one.columns for name, one in models.items()}
    read, origin = read_with_provenance(study, data, columns, table)
    pairs = [
        (models[cohort.name], replace(cohort, cutoff=models[cohort.name].cutoff)) for cohort in read.cohorts
    ]
    for one, cohort in pairs:
        _refuse_unsuitable(one, cohort)
    tested = [one.background_predictions.tolist() for one in models.values()]
    origin["study_fingerprint"] = fingerprint(origin["study_fingerprint"], tested)
    return Elsewhere(
        model,
        read.study,
        shareable_definitions(read),
        pairs,
        origin,
        (*inputs, *map(Path, filter(None, [read.study.data]))),
    )


def whole_cohort(cohort: Cohort, predictions: dict[str, np.ndarray], **more: Any) -> list[HeldOutFold]:
    """Predictions that no row had a part in: one fold, or one for each value of `by`."""
    labels, codes = (
        (cohort.by.labels, cohort.by.codes) if cohort.by else (("1",), np.zeros(len(cohort.sample), int))
    )
    parts = {labels[code]: np.flatnonzero(codes == code) for code in np.unique(codes)}
    return [
        HeldOutFold(1, label, rows, {name: values[rows] for name, values in predictions.items()}, **more)
        for label, rows in parts.items()
    ]


def _own_study(model: Model, table: Table, sheet: str | None, encoding: str | None) -> Study:
    """The development study, less what only fitting needs and what the new file does not have."""
    if "outcomes" not in model.study:
        raise InputError(
            "This model does not say how its outcome is recorded. Give a study file in place of the data."
        )
    keys = model.study

    def present(names: Any) -> list[str]:
        return [name for name in names if name and table.find(name)]

    outcomes = [
        dict(one) for one in keys["outcomes"] if present([one.get("column") or one.get("event_date")])
    ]
    for outcome in outcomes:
        outcome.pop("clinical_model", None)
        outcome["censoring_by"] = present(outcome.get("censoring_by", ()))
        outcome["published_score"] = next(iter(present([outcome.get("published_score")])), None)
    return load_study(
        {key: keys[key] for key in ("seed", "thresholds", "exclude") if key in keys}
        | {key: keys[key] for key in Dictionary(table).unsettled() if key in keys}
        | {
            "sheet": sheet,
            "encoding": encoding,
            "id": next(iter(present([keys.get("id")])), None),
            "subgroups": present(keys.get("subgroups", ())),
            "outcomes": outcomes or keys["outcomes"],
            "columns": {name: keys["columns"][name] for name in present(keys.get("columns", ()))},
        }
    )


def _matching_models(model: Model, study: Study) -> dict[str, OutcomeModel]:
    known = {one.name: one for one in model.outcomes}
    if len(known) == len(study.outcomes) == 1:
        return {study.outcomes[0].name: model.outcomes[0]}
    if unknown := [outcome.name for outcome in study.outcomes if outcome.name not in known]:
        raise InputError(f"The model has no outcome '{unknown[0]}'. Its outcomes are {list(known)}.")
    return {outcome.name: known[outcome.name] for outcome in study.outcomes}


def _refuse_unsuitable(model: OutcomeModel, cohort: Cohort) -> None:
    outcome = cohort.sample.outcome
    horizons = tuple(outcome.horizons.tolist()) if isinstance(outcome, TimeToEvent) else ()
    differences = {
        "kind of outcome": (model.kind, outcome.kind),
        "horizon": (list(model.horizons), list(horizons)),
        "time_unit": (model.time_unit or cohort.time_unit, cohort.time_unit),
        "landmark": (model.landmark or 0, cohort.landmark or 0),
    }
    for key, (ours, theirs) in differences.items():
        if ours != theirs:
            raise InputError(
                f"The model's {key} is {ours}, but that of '{cohort.name}' is {theirs}. Make them agree."
            )
    if any(shares_rows(sketch, cohort.sample.x, outcome.observed) for sketch in model.development_rows):
        raise InputError(
            f"These are the model's own development data, or many of the same patients, so the result for "
            f"'{cohort.name}' would flatter it. Use another cohort."
        )
