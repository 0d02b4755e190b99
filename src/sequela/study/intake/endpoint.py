"""Reading an outcome of any of the three types, and refusing one that cannot be modelled."""

from dataclasses import dataclass

import numpy as np

from sequela.core.errors import InputError
from sequela.core.text import counted, listed
from sequela.data.outcomes import EVENT, Binary, Outcome, Score
from sequela.data.reading.spelling import as_text, quoted
from sequela.study.intake.flow import Flow
from sequela.study.intake.follow_up import read_follow_up, time_to_event
from sequela.study.intake.labels import event_rows, exclude_blank_outcomes, label_counts
from sequela.study.intake.source import Source, table_of
from sequela.study.spec import OutcomeSpec
from sequela.validation.disclosure import count_distinct


@dataclass(frozen=True)
class Minimum:
    """The least that is worth an answer."""

    patients: int
    events: int


TO_DEVELOP, TO_VALIDATE = Minimum(patients=30, events=10), Minimum(patients=10, events=2)


def read_outcome(source: Source, spec: OutcomeSpec, flow: Flow, minimum: Minimum) -> Outcome:
    """The outcome of the rows that `flow` keeps afterwards."""
    check_patients(spec.name, int(flow.kept.sum()), flow, minimum)
    outcome: Outcome
    if spec.kind == "time":
        status, time = read_follow_up(source, spec, flow)
        check_patients(spec.name, int(flow.kept.sum()), flow, minimum)
        outcome = time_to_event(source, spec, status, time, flow)
    else:
        outcome = (
            _score(source, spec, flow) if spec.event is None else _binary(source, spec.name, spec.event, flow)
        )
        check_patients(spec.name, int(flow.kept.sum()), flow, minimum)
    return outcome


def check_patients(name: str, patients: int, flow: Flow, minimum: Minimum) -> None:
    if patients < minimum.patients:
        reasons = listed(f"{reason} ({count:,})" for reason, count in flow.excluded.items())
        left_out = f" Left out: {reasons}." if flow.excluded else ""
        raise InputError(
            f"Too few rows: the outcome {quoted(name)} has {counted(patients, 'patient')}, and at least "
            f"{minimum.patients} are needed.{left_out} Add more patients."
        )


def check_events(
    name: str, outcome: Outcome, groups: np.ndarray, minimum: Minimum, folds: int | None
) -> None:
    """Patients are counted, not rows. Every fold must be able to hold both kinds."""
    if not outcome.is_risk:
        return
    is_event = outcome.targets[:, -1] == EVENT
    when = " by the horizon" if outcome.kind == "time" else ""
    for rows, what in ((is_event, "with"), (~is_event, "without")):
        patients = count_distinct(groups[rows])
        found = f"the outcome {quoted(name)} has {counted(patients, 'patient')} {what} the event{when}"
        if patients < minimum.events:
            raise InputError(
                f"Too few events: {found}, and at least {minimum.events} are needed. Add more patients."
            )
        if patients < (folds or 0):
            raise InputError(
                f"Fewer events than folds: {found}, for {folds} folds. Lower `folds` under [validation]."
            )


def _score(source: Source, spec: OutcomeSpec, flow: Flow) -> Score:
    name, read = spec.name, source.read(spec.name)
    if read.column.type != "number":
        found = "dates" if read.column.type == "date" else f"the labels {label_counts(read, flow.kept)}"
        raise InputError(
            f"The outcome {quoted(name)} holds {found}, so it is not a score. For a yes/no outcome, name "
            'the label that is the event with `event`; for a score, put type = "number" under '
            f"{table_of(name)}."
        )
    exclude_blank_outcomes(source, read, flow)
    values = read.values[flow.kept]
    distinct = np.unique(values).tolist()
    if len(distinct) == 1:
        raise _constant(name, as_text(distinct[0]))
    if len(distinct) == 2:
        raise InputError(
            f"The outcome {quoted(name)} has just two values, {as_text(distinct[0])} and "
            f"{as_text(distinct[1])}. Name the one that is the event with `event`; it is never guessed."
        )
    if spec.cutoff is not None and distinct and not distinct[0] < spec.cutoff <= distinct[-1]:
        flow.warnings.append(
            f"Every value of {quoted(name)} lies on one side of its cutoff, {spec.cutoff:g}."
        )
    return Score.of(values)


def _binary(source: Source, name: str, event: str, flow: Flow) -> Binary:
    read = source.read(name, "category")
    is_event = event_rows(read, event, flow)
    exclude_blank_outcomes(source, read, flow)
    labels = len(np.unique(read.values[flow.kept]))
    if labels == 1:
        raise _constant(name, quoted(event))
    if labels > 2:
        raise InputError(
            f"A yes/no outcome has two labels, but {quoted(name)} has {labels}: "
            f"{label_counts(read, flow.kept)}. Merge labels with `recode` or list them as `missing` under "
            f"{table_of(name)}, or `exclude` their rows."
        )
    return Binary.of(is_event[flow.kept].astype(float))


def _constant(name: str, value: str) -> InputError:
    return InputError(
        f"The outcome {quoted(name)} is constant: it is {value} for every patient, so there is nothing to "
        "predict. Choose another column, or, if an empty cell has a meaning, give it as `blank` under "
        f"{table_of(name)}."
    )
