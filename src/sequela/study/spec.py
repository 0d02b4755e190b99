"""The keys of a study, and which of them go together."""

import os
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from sequela.core.options import Options
from sequela.data.declared import Declared, Label, Labels, one_or_more
from sequela.data.outcomes import Kind
from sequela.data.reading.spelling import label_key, quoted
from sequela.recipes.auto.options import AutoOptions
from sequela.recipes.pruned_stack.options import PrunedStackOptions
from sequela.recipes.stacknet.options import StackNetOptions

_OF_TIME, _DATED_ONLY = ("time_unit", "horizon"), ("exclude_events", "trust_event_date")
DAYS_IN = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}


def _rising(values: tuple[float, ...]) -> tuple[float, ...]:
    return tuple(sorted(set(values)))


def _plural(unit: Any) -> Any:
    return unit.lower().removesuffix("s") + "s" if isinstance(unit, str) else unit


def _path_text(path: Any) -> Any:
    return os.fspath(path) if isinstance(path, os.PathLike) else path


_Text = Annotated[str, Field(pattern=r"^[^\x00]+$")]
_Many, _Rising = BeforeValidator(one_or_more), AfterValidator(_rising)
Risks = Annotated[tuple[Annotated[float, Field(gt=0, lt=1)], ...], _Many, _Rising]
Horizons = Annotated[tuple[Annotated[float, Field(gt=0)], ...], _Many, _Rising, Field(max_length=50)]
TimeUnit = Annotated[Literal["days", "weeks", "months", "years"], BeforeValidator(_plural)]


class Exclusion(Options):
    column: Label
    below: int | float | Label | None = None
    above: int | float | Label | None = None
    is_: Labels = Field(default=(), alias="is")

    @model_validator(mode="after")
    def _has_a_condition(self) -> Self:
        if self.below is None and self.above is None and not self.is_:
            raise ValueError("an exclusion needs `below`, `above` or `is`")
        return self


class OutcomeSpec(Options):
    column: Label | None = None
    event: Label | None = None
    cutoff: float | None = None
    censored: Labels = ()
    competing: Labels = ()
    time: Label | None = None
    time_unit: TimeUnit | None = None
    horizon: Horizons = ()
    landmark: float | None = Field(default=None, ge=0)
    start: Label | None = None
    event_date: Label | None = None
    competing_dates: Labels = ()
    last_seen: Label | None = None
    exclude_events: Annotated[tuple[Literal["undated", "earlier"], ...], _Many] = ()
    trust_event_date: bool | None = None
    censoring_by: Labels = ()
    thresholds: Risks = ()
    clinical_model: Labels = ()
    published_score: Label | None = None

    @property
    def name(self) -> str:
        return self.column or self.event_date or ""

    @property
    def is_dated(self) -> bool:
        return bool(self.start or self.event_date or self.last_seen or self.competing_dates)

    @property
    def kind(self) -> Kind:
        return "time" if self.time or self.is_dated else "score" if self.event is None else "binary"

    @property
    def own_columns(self) -> list[str]:
        """The columns that hold the answer. `start` is not among them: it is known from the start."""
        names = (self.column, self.time, self.event_date, *self.competing_dates, self.last_seen)
        return [name for name in names if name]

    @model_validator(mode="after")
    def _keys_fit_together(self) -> Self:
        if self.is_dated:
            what = "an outcome with dates"
            needed = ["start", "event_date", "last_seen", *_OF_TIME, *["event"] * bool(self.column)]
            barred = ["time", "cutoff", *["censored", "competing"] * (not self.column)]
        elif self.time:
            what = "a time-to-event outcome"
            needed, barred = ["column", "event", *_OF_TIME], ["cutoff", *_DATED_ONLY]
        else:
            what = "a yes/no outcome" if self.event is not None else "a score"
            needed = ["column"]
            barred = ["censored", "competing", *_OF_TIME, "landmark", "censoring_by", *_DATED_ONLY]
            barred.append("thresholds" if self.event is None else "cutoff")
        if absent := [key for key in needed if getattr(self, key) in (None, (), "")]:
            raise ValueError(f"{what} needs {' and '.join(f'`{key}`' for key in absent)}")
        if present := [key for key in barred if getattr(self, key) not in (None, ())]:
            hint = "" if self.kind == "time" else " (`event` makes it yes/no, and `time` time to event)"
            raise ValueError(f"{what} takes no `{present[0]}`{hint}")
        labels = [label for label in (self.event, *self.censored, *self.competing) if label is not None]
        if len({label_key(label) for label in labels}) < len(labels):
            raise ValueError("`event`, `censored` and `competing` must not share a label")
        return self


class Validation(Options):
    folds: int | None = Field(default=None, ge=2, le=100)
    repeats: int | None = Field(default=None, ge=1, le=100)
    test_share: float | None = Field(default=None, gt=0, lt=1)
    by: Label | None = None
    test: Labels = ()

    @model_validator(mode="after")
    def _is_one_design(self) -> Self:
        if sum(map(bool, (self.folds or self.repeats, self.test_share, self.by))) > 1:
            raise ValueError("give only one of `folds` (with `repeats`), `test_share` and `by`")
        if self.test and not self.by:
            raise ValueError("`test` lists values of `by`, which is not given")
        return self


class Study(Options):
    data: Annotated[_Text, BeforeValidator(_path_text)] | None = None
    sheet: str | int | None = None
    encoding: _Text | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    id: Label | None = None
    predictors: Labels | None = None
    ignore: Labels = ()
    recipe: Literal["auto", "stacknet", "pruned-stack"] = "auto"
    seed: int = Field(default=1, ge=0, lt=2**63)
    always_keep: Labels = ()
    subgroups: Labels = ()
    thresholds: Risks = ()
    bootstrap: int = Field(default=0, ge=0, le=2000)
    exclude: tuple[Exclusion, ...] = ()
    outcomes: tuple[OutcomeSpec, ...] = Field(min_length=1)
    columns: dict[Label, Declared] = Field(default_factory=dict)
    validation: Validation = Validation()
    auto: AutoOptions = AutoOptions.model_validate({})
    stacknet: StackNetOptions = StackNetOptions.model_validate({})
    pruned_stack: PrunedStackOptions = Field(
        default=PrunedStackOptions.model_validate({}), alias="pruned-stack"
    )

    @property
    def recipe_options(self) -> AutoOptions | StackNetOptions | PrunedStackOptions:
        return getattr(self, self.recipe.replace("-", "_"))

    def required_predictors(self, outcome: OutcomeSpec) -> dict[str, str]:
        """Column → the key that needs it among the predictors."""
        imputing = self.stacknet.impute_within if self.recipe == "stacknet" else ()
        keys = {
            "impute_within": imputing,
            "clinical_model": outcome.clinical_model,
            "always_keep": self.always_keep,
        }
        return {name: key for key, names in keys.items() for name in names}

    def named_columns(self) -> Iterator[str]:
        """Every column that the study mentions."""
        for outcome in self.outcomes:
            yield from (*outcome.own_columns, *outcome.censoring_by, *self.required_predictors(outcome))
            yield from filter(None, (outcome.start, outcome.published_score))
        yield from filter(None, (self.id, self.validation.by))
        yield from (*(self.predictors or ()), *self.ignore, *self.subgroups, *self.columns)
        yield from (rule.column for rule in self.exclude)

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        names = [outcome.name for outcome in self.outcomes]
        for outcome in self.outcomes:
            if names.count(outcome.name) > 1:
                raise ValueError(f"{quoted(outcome.name)} is the column of two outcomes; use two studies")
            _check_recipe(self.recipe, outcome)
            self._check_predictors(outcome)
        return self

    def _check_predictors(self, outcome: OutcomeSpec) -> None:
        listed, required = set(self.predictors or ()), self.required_predictors(outcome)
        for name in outcome.own_columns:
            if name in listed or name in required:
                raise ValueError(f"{quoted(name)} is part of the outcome, so it cannot be a predictor")
        for name in self.ignore:
            if name in listed or name in required:
                raise ValueError(f"{quoted(name)} is both under `ignore` and a predictor")
        for name, key in required.items():
            if self.predictors is not None and name not in listed:
                raise ValueError(f"{quoted(name)} is under `{key}`, so it must be under `predictors` too")


def _check_recipe(recipe: str, outcome: OutcomeSpec) -> None:
    if recipe == "stacknet" and outcome.kind != "score":
        problem = "predicts a score"
    elif recipe == "pruned-stack" and (outcome.kind == "score" or len(outcome.horizon) > 1):
        problem = "predicts a yes/no outcome (which names its `event`) or the risk at a single horizon"
    else:
        return
    raise ValueError(
        f"the recipe {recipe} {problem}, which {quoted(outcome.name)} is not; use the recipe auto"
    )
