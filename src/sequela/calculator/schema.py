"""The JSON that the API takes and gives, which is also its OpenAPI description."""

import math
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import to_json

from sequela.core.arrays import Floats
from sequela.data.columns import Column
from sequela.model.model import Model, Predictions
from sequela.model.outcome_model import CONTRIBUTION, OutcomeModel

MOST_PATIENTS = 1000
MOST_EXPLAINED = 20


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")

    patients: list[dict[str, float | str | int | bool | None]] = Field(
        min_length=1,
        max_length=MOST_PATIENTS,
        description="Each maps every predictor of GET /api/model to its value, or to null if it is unknown.",
    )
    explain: bool = Field(
        False, description=f"Add each predictor's contribution, for up to {MOST_EXPLAINED} patients."
    )


class OutcomePrediction(BaseModel):
    predicted: float = Field(description="The score, or the risk (by the last horizon).")
    lower: float | None = Field(None, description="With `upper`, a score's 90% prediction interval.")
    upper: float | None = None
    chance: float | None = Field(None, description="Of a score at or above the cut-off.")
    percentile: float | None = Field(
        None, description="The risk's place in the development cohort, from 1 to 99."
    )
    risks: list[float] | None = Field(None, description="By each horizon, if there are several.")
    baseline: float | None = None
    contributions: dict[str, float] | None = Field(
        None, description="With `baseline` they sum to `predicted`."
    )


class PatientPrediction(BaseModel):
    id: str | None = None
    outcomes: dict[str, OutcomePrediction] = Field(description="Empty if the patient was refused.")
    notes: str = Field(description="Which inputs were blank, new or unusual.")
    problems: dict[str, str] = Field(description="Predictor → why its value was refused.")


class Answer(BaseModel):
    predictions: list[PatientPrediction]


class Predictor(BaseModel):
    name: str
    type: str
    levels: list[str]
    unit: str | None
    range: tuple[float, float] | None = Field(description="A value outside it is refused.")
    usual: tuple[float, float] | None = Field(description="Where nearly all development patients lay.")
    blank: str | None = Field(description="What null means, if not 'unknown'.")


class Outcome(BaseModel):
    name: str
    kind: str
    event: str | None
    horizons: list[float]
    time_unit: str | None
    landmark: float | None
    cutoff: float | None


class Description(BaseModel):
    predictors: list[Predictor]
    outcomes: list[Outcome]
    unproven: list[str] = Field(
        description="Outcomes not shown to be predicted better than by their average."
    )


def describe(model: Model) -> Description:
    def fields(source: Column | OutcomeModel, layout: type[BaseModel]) -> Any:
        return layout.model_validate(source, from_attributes=True)

    return Description(
        predictors=[fields(column, Predictor) for column in model.columns],
        outcomes=[fields(outcome, Outcome) for outcome in model.outcomes],
        unproven=model.unproven,
    )


def answer(predictions: Predictions) -> bytes:
    """The JSON of an `Answer`, without the fields that are null. Building one would outlast predicting."""
    patients: list[dict[str, Any]] = [
        {"outcomes": {}, "notes": notes, "problems": predictions.problems.get(row, {})}
        for row, notes in enumerate(predictions.notes)
    ]
    for ids in predictions.ids.values():
        patients = [{"id": one, **patient} for one, patient in zip(ids, patients, strict=True)]
    for name, results in predictions.results.items():
        for patient, outcome in zip(patients, _by_patient(results), strict=True):
            if not math.isnan(outcome["predicted"]):
                patient["outcomes"][name] = outcome
    return to_json({"predictions": patients}, inf_nan_mode="null")


def _by_patient(results: dict[str, Floats]) -> list[dict[str, Any]]:
    """The fields of each `OutcomePrediction`."""
    fields = {key: results[key].tolist() for key in OutcomePrediction.model_fields if key in results}
    if risks := [values for key, values in results.items() if key.startswith("risk_")]:
        fields["risks"] = np.transpose(risks).tolist()
    if parts := {
        key.removeprefix(CONTRIBUTION): v for key, v in results.items() if key.startswith(CONTRIBUTION)
    }:
        rows = np.transpose(list(parts.values())).tolist()
        fields["contributions"] = [dict(zip(parts, row, strict=True)) for row in rows]
    return [dict(zip(fields, row, strict=True)) for row in zip(*fields.values(), strict=True)]
