"""The data as a study reads it, and what would stop a run. Unlike the report, this may name rows and ids."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sequela.core.errors import InputError
from sequela.data.cohort import Cohort
from sequela.data.dictionary import TooManyLevelsError
from sequela.data.outcomes import CENSORED, COMPETING, EVENT, TimeToEvent
from sequela.data.reading.spelling import is_placeholder
from sequela.data.suspects.missing_codes import suspect_codes
from sequela.study.check_text import CheckFacts, ColumnFacts, OutcomeFacts, as_lines, outcome_lines
from sequela.study.cohorts import assemble
from sequela.study.duration import expected_seconds
from sequela.study.intake.remarks import reading_notes
from sequela.study.intake.source import Source
from sequela.study.splits import study_splits
from sequela.study.study_file import load_study
from sequela.validation.sample_size import sample_size


@dataclass(frozen=True)
class Checked:
    facts: CheckFacts
    """JSON, filled in as far as the problems allow."""

    @property
    def problems(self) -> list[str]:
        """What would stop a run."""
        return self.facts["problems"]

    def text(self) -> str:
        return "\n".join(as_lines(self.facts))

    def __repr__(self) -> str:
        return self.text()


def check(study: Any, data: Any = None) -> Checked:
    """Read everything that a run would read, without fitting. Bad input is reported, never raised."""
    facts = CheckFacts(rows=0, columns={}, notes=[], outcomes=[], expected_seconds=None, problems=[])
    try:
        source = Source(load_study(study), data, strict=False)
        facts["rows"], facts["notes"] = source.table.rows, list(source.table.notes)
        facts["columns"] = {name: _column_facts(source, name) for name in source.table.names}
        source.table.require(source.study.named_columns())
    except InputError as error:
        facts["problems"] = str(error).splitlines()
        return Checked(facts)

    cohorts, problems = [], []
    for spec in source.study.outcomes:
        try:
            assembled = assemble(source, spec)
            facts["outcomes"].append(_outcome_facts(assembled.cohort, assembled.details))
            study_splits(assembled.cohort, source.study, assembled.test)
            cohorts.append(assembled.cohort)
        except InputError as error:
            problems += str(error).splitlines()
    facts["problems"] = list(dict.fromkeys(problems))
    if not problems:
        facts["expected_seconds"] = round(expected_seconds(source.study, cohorts))
    return Checked(facts)


def _column_facts(source: Source, name: str) -> ColumnFacts:
    try:
        read = source.read(name)
    except TooManyLevelsError:
        _, words, _, counts = source.table.cells(name).split
        blanks = (
            count
            for word, count in zip(words, counts, strict=True)
            if not word or is_placeholder(word, among_labels=True)
        )
        return ColumnFacts(type="category", missing=sum(blanks), notes=["It has too many labels to list."])
    column, every_row = read.column, np.ones(source.table.rows, dtype=bool)
    blank = np.isnan(read.values)
    known = read.values[~blank] if np.count_nonzero(blank) else read.values
    facts = ColumnFacts(
        type=column.type, missing=source.table.rows - len(known), notes=reading_notes(source, read, every_row)
    )
    if problem := read.problem(every_row):
        facts["notes"].append(problem)
    if column.levels:
        counts = np.bincount(known.astype(int), minlength=len(column.levels)).tolist()
        facts["levels"] = dict(zip(column.levels, counts, strict=False))
    elif column.type == "date" and len(known):
        facts["range"] = [str(np.datetime64(int(day), "D")) for day in (known.min(), known.max())]
    elif len(known):
        facts["range"] = [float(known.min()), float(known.max())]
        if codes := suspect_codes(known):
            facts["suspected_missing_codes"] = [code.value for code in codes]
    return facts


def echo(cohort: Cohort) -> list[str]:
    """How an outcome was read, for a run to show before it starts: counts, exclusions and warnings."""
    return list(outcome_lines(_outcome_facts(cohort), set(cohort.reading_notes)))


def _outcome_facts(cohort: Cohort, details: Sequence[str] = ()) -> OutcomeFacts:
    outcome = cohort.sample.outcome
    return OutcomeFacts(
        name=cohort.name,
        kind=outcome.kind,
        event=cohort.event,
        rows=len(cohort.sample),
        patients=int(cohort.sample.groups.max()) + 1,
        counts=_counts(cohort),
        excluded=cohort.excluded,
        predictors=cohort.sample.names,
        left_out=cohort.left_out,
        sample_size=sample_size(cohort),
        warnings=list(cohort.warnings),
        notes=[*cohort.reading_notes, *details],
    )


def _counts(cohort: Cohort) -> dict[str, int]:
    """Rows by status; nothing for a score."""
    outcome = cohort.sample.outcome
    statuses = {"events": EVENT, "non-events": CENSORED} if outcome.is_risk else {}
    if isinstance(outcome, TimeToEvent):
        statuses = {"events": EVENT, "competing events": COMPETING, "censored": CENSORED}
    return {name: int(np.count_nonzero(outcome.observed == status)) for name, status in statuses.items()}
