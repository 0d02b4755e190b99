"""What `check` finds, as JSON and as text."""

from collections import Counter
from collections.abc import Iterator
from typing import NotRequired, TypedDict

from sequela.core.text import counted, in_words, listed
from sequela.data.columns import ColumnType
from sequela.data.outcomes import Kind
from sequela.data.reading.spelling import as_text, quoted
from sequela.validation.facts import SampleSize

_MOST_COLUMNS_SHOWN = 200
_KINDS = {"score": "a score", "binary": "yes/no", "time": "time to event"}


class ColumnFacts(TypedDict):
    type: ColumnType
    missing: int
    """Empty cells, placeholders and declared codes."""
    notes: list[str]
    levels: NotRequired[dict[str, int]]
    range: NotRequired[list[float] | list[str]]
    suspected_missing_codes: NotRequired[list[float]]


class OutcomeFacts(TypedDict):
    name: str
    kind: Kind
    event: str | None
    rows: int
    patients: int
    counts: dict[str, int]
    excluded: dict[str, int]
    predictors: list[str]
    left_out: dict[str, str]
    sample_size: SampleSize
    warnings: list[str]
    notes: list[str]


class CheckFacts(TypedDict):
    rows: int
    columns: dict[str, ColumnFacts]
    notes: list[str]
    outcomes: list[OutcomeFacts]
    expected_seconds: int | None
    problems: list[str]


def as_lines(facts: CheckFacts) -> Iterator[str]:
    if facts["columns"]:
        yield f"{counted(facts['rows'], 'row')}, {counted(len(facts['columns']), 'column')}"
        yield from facts["notes"]
        yield from ("", *_column_lines(facts["columns"]))
    said = {*facts["notes"], *(note for column in facts["columns"].values() for note in column["notes"])}
    for outcome in facts["outcomes"]:
        yield from ("", *outcome_lines(outcome, said))
    if facts["problems"]:
        yield from ("", f"{counted(len(facts['problems']), 'problem')} would stop a run:")
        yield from (f"  {problem}" for problem in facts["problems"])
    elif (seconds := facts["expected_seconds"]) is not None:
        yield from ("", f"Ready to run. Expected run time: {in_words(seconds)}.")


def _column_lines(columns: dict[str, ColumnFacts]) -> Iterator[str]:
    shown = list(columns.items())[:_MOST_COLUMNS_SHOWN]
    width = min(max(len(name) for name, _ in shown), 30)
    yield f"{'Column':{width}}  {'Type':8}  {'Missing':>7}  Values"
    for name, column in shown:
        commonest = Counter(column.get("levels", {})).most_common()
        levels = listed((f"{quoted(level)} {count:,}" for level, count in commonest), 6)
        span = " to ".join(end if isinstance(end, str) else f"{end:.6g}" for end in column.get("range", []))
        values = levels if commonest else span
        yield f"{name:{width}}  {column['type']:8}  {column['missing']:7,}  {values}".rstrip()
        yield from (f"    {note}" for note in column["notes"])
        if codes := column.get("suspected_missing_codes"):
            yield f"    Suspected missing-value code: {listed(map(as_text, codes))}."
    if len(columns) > len(shown):
        yield f"... and {len(columns) - len(shown):,} more, which --json lists."


def outcome_lines(outcome: OutcomeFacts, said: set[str]) -> Iterator[str]:
    event = f", event {quoted(outcome['event'])}" if outcome["event"] else ""
    rows = f" in {outcome['rows']:,} rows" if outcome["rows"] != outcome["patients"] else ""
    counts = "".join(f", {count:,} {status}" for status, count in outcome["counts"].items())
    yield f"Outcome {quoted(outcome['name'])} ({_KINDS[outcome['kind']]}{event})"
    yield f"  {counted(outcome['patients'], 'patient')}{rows}{counts}"
    yield from (
        f"  Excluded: {reason} ({counted(count, 'row')})" for reason, count in outcome["excluded"].items()
    )
    yield f"  {counted(len(outcome['predictors']), 'predictor')}: {listed(outcome['predictors'], 60)}"
    by_reason: dict[str, list[str]] = {}
    for name, reason in outcome["left_out"].items():
        by_reason.setdefault(reason, []).append(quoted(name))
    yield from (f"  Left out, since {reason}: {listed(names, 30)}" for reason, names in by_reason.items())
    size = outcome["sample_size"]
    if size["needed"] is not None:
        yield (
            f"  Sample size: {'enough' if size['enough'] else 'too small'}. A regression on "
            f"{counted(size['parameters'], 'candidate parameter')} needs {size['needed']:,} patients. "
            f"{size['assumption']}"
        )
    yield from (f"  Note: {note}" for note in outcome["notes"] if note not in said)
    yield from (f"  Warning: {warning}" for warning in outcome["warnings"])
