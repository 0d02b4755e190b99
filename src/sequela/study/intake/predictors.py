"""Which columns are predictors, and why the others are not."""

from dataclasses import dataclass, field

import numpy as np

from sequela.core.arrays import Bools, Floats, Ints
from sequela.core.errors import InputError
from sequela.data.coding import UNREAD
from sequela.data.dictionary import TooManyLevelsError
from sequela.data.outcomes import Outcome
from sequela.data.reading.spelling import quoted
from sequela.data.repeats import join_identical
from sequela.data.suspects.identifiers import FREE_TEXT, identifier_reason
from sequela.data.suspects.later_events import later_event_columns, records_follow_up
from sequela.data.suspects.leaks import Finding, LeakScreen
from sequela.study.intake.flow import Flow
from sequela.study.intake.source import Read, Source
from sequela.study.spec import OutcomeSpec, Study

DATE = "it is a date"
_MOST_ROWS_SCREENED = 50_000


@dataclass(eq=False)
class Choice:
    predictors: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    doubts: dict[str, str] = field(default_factory=dict)
    """Predictor → why it deserves a look."""


def roles(study: Study) -> dict[str, str]:
    """Column → the other part that it plays in the study, which keeps it from being a default predictor."""
    parts = dict.fromkeys(study.ignore, "it is under `ignore`")
    for outcome in study.outcomes:
        parts |= dict.fromkeys(filter(None, [outcome.published_score]), "it is the published score")
        parts |= dict.fromkeys(filter(None, [outcome.start]), "it is the start of follow-up")
        parts |= dict.fromkeys(outcome.own_columns, "it belongs to an outcome")
    parts |= dict.fromkeys(filter(None, [study.validation.by]), "the validation holds out its values")
    return parts | dict.fromkeys(filter(None, [study.id]), "it is the id")


def choose_predictors(source: Source, spec: OutcomeSpec, outcome: Outcome, flow: Flow) -> Choice:
    """Listed columns are used whatever is suspected of them; by default a suspect is left out."""
    study, choice = source.study, Choice()
    wanted = dict.fromkeys([*(study.predictors or ()), *study.required_predictors(spec)])
    parts = roles(study)
    findings = {name: Finding(part) for name, part in parts.items()}
    findings |= _suspects(source, spec, outcome, flow.kept, [n for n in source.table.names if n not in parts])
    for name in source.table.names:
        finding = findings.get(name)
        if name in wanted or (study.predictors is None and not (finding and finding.is_leak)):
            choice.predictors.append(name)
            if finding and finding.reason != DATE:
                choice.doubts[name] = finding.reason
        elif name != study.id and name not in spec.own_columns:
            choice.left_out[name] = (
                finding.reason if finding and finding.is_leak else "it is not listed under `predictors`"
            )
    if study.predictors is not None:
        choice.predictors = list(wanted)
    return choice


def require_predictors(choice: Choice, name: str) -> None:
    if not choice.predictors:
        reasons = "".join(f" {quoted(column)}: {why}." for column, why in list(choice.left_out.items())[:8])
        raise InputError(
            f"No column is left to predict {quoted(name)} from.{reasons} List some under `predictors`."
        )


def _suspects(
    source: Source, spec: OutcomeSpec, outcome: Outcome, kept: Bools, names: list[str]
) -> dict[str, Finding]:
    findings: dict[str, Finding] = {}
    rows = np.flatnonzero(kept)
    candidates: list[tuple[Read, Floats]] = []
    for name in names:
        try:
            read = source.read(name)
        except TooManyLevelsError:
            findings[name] = Finding(FREE_TEXT)
            continue
        values = read.values if len(rows) == len(kept) else read.values[rows]
        if reason := _reason_whatever_the_outcome(read, values, outcome.is_risk):
            findings[name] = Finding(reason)
        else:
            candidates.append((read, values))

    screened = _screened_rows([values for _, values in candidates], outcome)
    screen = LeakScreen(
        [read.column for read, _ in candidates],
        [values if len(screened) == len(rows) else values[screened] for _, values in candidates],
        outcome.take(screened),
        spec.cutoff,
    )
    for j, (read, _) in enumerate(candidates):
        if finding := screen.finding(j):
            findings[read.column.name] = finding
    if outcome.is_risk:
        dated = [name for name, finding in findings.items() if finding.reason == DATE]
        dates = {
            name: source.read(name, "date").values[rows] for name in (*dated, *_outcome_dates(source.study))
        }
        start = source.read(spec.start, "date").values[rows] if spec.start else None
        columns = {read.column.name: values for read, values in candidates}
        for name, date in later_event_columns(columns, dates, start).items():
            findings[name] = Finding(f"it goes with {quoted(date)}, which dates something later in follow-up")
    return findings


def _reason_whatever_the_outcome(read: Read, values: Floats, is_risk: bool) -> str | None:
    if read.column.type == "date":
        return DATE
    if (values == values[0]).all() or (np.isnan(values).all() and not read.coded.remarked(*UNREAD).any()):
        return "it is the same for every patient"
    if is_risk and records_follow_up(read.column, values):
        return "it looks like a length of follow-up, or a status at its end"
    return identifier_reason(read.column, values)


def _screened_rows(columns: list[Floats], outcome: Outcome) -> Ints:
    """Each patient once, since a second entry is no more evidence; of a very large cohort, a sample."""
    rows = np.arange(len(outcome.observed))
    if len(rows) > _MOST_ROWS_SCREENED:
        return np.sort(np.random.default_rng(0).choice(rows, _MOST_ROWS_SCREENED, replace=False))
    return rows[join_identical(rows, [outcome.observed, *columns]) == rows]


def _outcome_dates(study: Study) -> list[str]:
    return [name for spec in study.outcomes for name in (spec.event_date, *spec.competing_dates) if name]
