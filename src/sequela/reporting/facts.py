"""The layout of results.json: every number in the report, and all that the report is made from."""

from typing import Any, Literal, NotRequired, TypedDict

from sequela.data.outcomes import Kind
from sequela.recipes.details import Formula
from sequela.validation.facts import Assessment, CohortFacts

RESULTS_FORMAT = 1
Purpose = Literal["development", "validation", "update", "evaluation"]


class StackFacts(TypedDict):
    """The model fitted on all rows."""

    recipe: Literal["auto", "stacknet", "pruned-stack"]
    details: dict[str, Any]
    """The recipe's class in `recipes.details`."""
    predictors: list[str]
    always_keep: list[str]
    members: dict[str, float]
    dropped: dict[str, str]
    notes: list[str]
    keeps_rows: list[str]
    """The members that hold patients' rows."""
    formulas: dict[str, Formula]
    """For "regression" and, where one was fitted, "short"."""


class Design(TypedDict):
    """How rows were held out."""

    method: Literal["folds", "test share", "by", "by with test", "external"]
    folds: int
    repeats: int
    test_share: NotRequired[float]
    by: NotRequired[str]
    test: NotRequired[list[str]]


class OutcomeResults(TypedDict):
    name: str
    kind: Kind
    event: str | None
    horizons: list[float]
    time_unit: str | None
    landmark: float | None
    competing: list[str]
    cutoff: float | None
    candidate_predictors: list[str]
    left_out: dict[str, str]
    warnings: list[str]
    reading_notes: list[str]
    design: Design
    cohort: CohortFacts
    assessment: Assessment
    stack: NotRequired[StackFacts]
    """Absent where the model was made elsewhere."""
    development_cohort: NotRequired[CohortFacts]
    """For a frozen model on another cohort: the patients that it was made from, to compare case mix."""


class Provenance(TypedDict):
    created: str
    versions: dict[str, str]
    seed: int
    data_name: str
    data_fingerprint: str
    study_fingerprint: str


class Results(TypedDict):
    format: int
    purpose: Purpose
    title: str
    notes: list[str]
    """Sentences that open the report, such as the credit for a demo cohort."""
    model_files: dict[str, str]
    """"prediction", "regression" or "short" → that model's file, relative to the results folder."""
    outcomes: list[OutcomeResults]
    provenance: Provenance
