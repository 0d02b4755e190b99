"""What each recipe tells the report about its final fit. All of it is JSON and goes into results.json."""

from typing import Any, Literal, TypedDict


class CandidateFacts(TypedDict):
    name: str
    title: str
    setting: dict[str, Any]
    inner_score: float
    """Optimistic, because it chose the setting: RMSE, log loss, Brier score or AUC."""
    weight: float | None
    """Its weight or coefficient in the prediction; None if it has no direct part."""


class AutoDetails(TypedDict):
    effort: str
    inner_folds: int
    inner_measure: str
    candidates: list[CandidateFacts]


class ColumnVotes(TypedDict):
    column: str
    """An encoded column, such as "site = Larynx"."""
    selectors: list[str]
    families: list[str]
    forced: bool
    kept: bool


class StackNetDetails(TypedDict):
    settings: int
    inner_folds: int
    families: dict[str, list[str]]
    """Family → the titles of its three selectors."""
    votes: list[ColumnVotes]
    layers: list[list[CandidateFacts]]
    """From the bottom layer to the top."""


class RemovalStep(TypedDict):
    names: list[str]
    correlations: list[list[float]]
    pair: list[str]
    """The most correlated pair; empty in the last step, where nothing is removed."""
    removed: str | None


class RankedPredictor(TypedDict):
    column: str
    importance: float
    """Larger matters more: p + 1 less the weighted mean rank, or the weighted score."""
    direction: Literal["higher risk", "lower risk"] | None
    within_knee: bool


class PrunedStackDetails(TypedDict):
    settings: int
    inner_folds: int
    inner_repeats: int
    search: Literal["race", "exhaustive"]
    correlate: Literal["predictions", "scores"]
    threshold: float
    candidates: list[CandidateFacts]
    removal: list[RemovalStep]
    intercept: float
    aggregate: Literal["ranks", "scores"]
    importance: list[RankedPredictor]
    """The most important first."""
    model_free: list[str]
    """Titles of the members that all supply the same ranking, having no importance of their own."""


class FormulaTerm(TypedDict):
    term: str
    """In the columns' own units, such as "age", "site is Larynx" or "bmi is blank"."""
    coefficients: list[float]
    """One for each of the formula's `sums`."""


class Formula(TypedDict):
    preparation: list[str]
    """What to do to the inputs first, such as "A blank bmi counts as 27.1."."""
    sums: list[str]
    """The name of each linear predictor: one, or one for each cause."""
    intercepts: list[float]
    terms: list[FormulaTerm]
    result: list[str]
    """How the sums become the prediction."""
    baseline: list[dict[str, float]]
    """Rows of a table that `result` refers to, such as baseline hazards; usually empty."""
