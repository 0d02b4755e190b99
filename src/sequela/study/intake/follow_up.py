"""A time-to-event outcome, from a status and a time or from dates."""

import numpy as np

from sequela.core.arrays import Bools, Floats, Ints
from sequela.core.errors import InputError
from sequela.data.columns import ColumnType
from sequela.data.outcomes import CENSORED, COMPETING, EVENT, TimeToEvent
from sequela.data.reading.spelling import quoted
from sequela.study.intake.flow import Flow
from sequela.study.intake.groupings import grouping
from sequela.study.intake.labels import censored_rows, event_rows, exclude_blank_outcomes, rows_labelled
from sequela.study.intake.source import Source, how_many, name_rows, table_of
from sequela.study.spec import DAYS_IN, OutcomeSpec

_FEW_AT_RISK = 10


def read_follow_up(source: Source, spec: OutcomeSpec, flow: Flow) -> tuple[Floats, Floats]:
    """Status and time for every row of the file, the time counted from the landmark if there is one."""
    status, time = _from_dates(source, spec, flow) if spec.is_dated else _from_times(source, spec, flow)
    if spec.landmark:
        flow.exclude(
            f"no longer at risk at the landmark of {spec.landmark:g} {spec.time_unit}", time <= spec.landmark
        )
        flow.notes.append(
            f"Times and horizons count from the landmark, {spec.landmark:g} {spec.time_unit} after the start."
        )
        time = np.round(time - spec.landmark, 10)  # 5.1 - 0.1 must reach a horizon of 5.
    return status, time


def time_to_event(source: Source, spec: OutcomeSpec, status: Floats, time: Floats, flow: Flow) -> TimeToEvent:
    status, time = status[flow.kept], time[flow.kept]
    name, first, last, unit = quoted(spec.name), spec.horizon[0], spec.horizon[-1], spec.time_unit
    if last > time.max():
        raise InputError(
            f"The horizon of {last:g} {unit} lies beyond the follow-up of {name}, whose longest time is "
            f"{time.max():g} {unit}. Choose an earlier `horizon`, in the same unit as the time."
        )
    if not ((status == EVENT) & (time <= first)).any():
        raise InputError(
            f"The outcome {name} has no events by the horizon of {first:g} {unit}. Choose a later `horizon`."
        )
    if np.count_nonzero(time >= last) < _FEW_AT_RISK:
        flow.warnings.append(
            f"Fewer than {_FEW_AT_RISK} patients were followed to {last:g} {unit}, so the risk by then is "
            "poorly known."
        )
    return TimeToEvent.of(
        status, time, np.array(spec.horizon), _censoring_strata(source, spec, status, time, flow)
    )


def _censoring_strata(source: Source, spec: OutcomeSpec, status: Floats, time: Floats, flow: Flow) -> Ints:
    strata = np.zeros(len(time), dtype=np.int64)
    groupings = [grouping(source, name, flow.kept, banded=True) for name in spec.censoring_by]
    for each in groupings:
        strata = np.unique(strata * len(each.labels) + each.codes, return_inverse=True)[1]
    longest = np.zeros(strata.max() + 1)
    np.maximum.at(longest, strata, time)
    ends_early = (time == longest[strata]) & (status == CENSORED) & (time < spec.horizon[-1])
    if ends_early.any():
        row = ends_early.argmax()
        where = " and ".join(
            f"{quoted(each.name)} is {quoted(each.labels[each.codes[row]])}" for each in groupings
        )
        raise InputError(
            f"Where {where}, no one was followed to the horizon of {spec.horizon[-1]:g} {spec.time_unit}. "
            "Merge the strata of `censoring_by` with `recode` or `bands`, or choose an earlier `horizon`."
        )
    return strata


def _from_times(source: Source, spec: OutcomeSpec, flow: Flow) -> tuple[Floats, Floats]:
    assert spec.time and spec.event is not None
    read = source.read(spec.name, "category")
    is_event = event_rows(read, spec.event, flow)
    exclude_blank_outcomes(source, read, flow)
    is_competing = rows_labelled(read, spec.competing)
    censored_rows(read, spec.censored, is_event | is_competing, flow)
    time = _complete(source, spec.time, "number", flow.kept, flow)
    _refuse(flow.kept & (time < 0), f"The time {quoted(spec.time)} is negative", "Correct or `exclude` it")
    return np.select([is_event, is_competing], [EVENT, COMPETING], CENSORED) * 1.0, time


def _from_dates(source: Source, spec: OutcomeSpec, flow: Flow) -> tuple[Floats, Floats]:
    """The earliest of the event and competing dates decides the status; a tie goes to the event."""
    assert spec.start and spec.event_date and spec.last_seen and spec.time_unit
    start = _complete(source, spec.start, "date", flow.kept, flow)
    event = source.read(spec.event_date, "date").checked(flow.kept)
    competing = np.full(len(start), np.nan)
    for name in spec.competing_dates:
        competing = np.fmin(competing, source.read(name, "date").checked(flow.kept))

    undated = _undated(source, spec, event, competing, flow)
    _exclude_or_refuse(undated, "undated", "an event is flagged but has no date", spec, flow)
    earlier = (event <= start) | (competing < start)
    _exclude_or_refuse(earlier, "earlier", f"an event is dated on or before {spec.start}", spec, flow)

    competing = _settle_overtaken(event, competing, spec, flow)
    end = np.fmin(event, competing)
    status = np.select([event == end, competing == end], [EVENT, COMPETING], CENSORED) * 1.0
    last_seen = _complete(source, spec.last_seen, "date", status == CENSORED, flow)
    negative = flow.kept & (status == CENSORED) & (last_seen < start)
    _refuse(negative, f"{quoted(spec.last_seen)} is before {quoted(spec.start)}", "Correct or `exclude` it")
    if (late := flow.kept & (end > last_seen)).any():
        flow.notes.append(
            f"Some events are dated after {quoted(spec.last_seen)} ({how_many(late, 'row')}); they count."
        )
        flow.details.append(f"An event is dated after {quoted(spec.last_seen)} in {name_rows(late)}.")
    return status, (np.where(status == CENSORED, last_seen, end) - start) / DAYS_IN[spec.time_unit]


def _settle_overtaken(event: Floats, competing: Floats, spec: OutcomeSpec, flow: Flow) -> Floats:
    """An event may follow a competing relapse, but one that follows a death means that a date is wrong."""
    if not (overtaken := flow.kept & (competing < event)).any():
        return competing
    counts_as = "events, as the study asks" if spec.trust_event_date else "competing events, which came first"
    flow.warnings.append(
        f"Some events are dated after a competing event ({how_many(overtaken, 'row')}) and count as "
        f"{counts_as}. If that was a death, one of the two dates is wrong."
    )
    flow.details.append(f"An event is dated after a competing event in {name_rows(overtaken)}.")
    return np.where(overtaken & bool(spec.trust_event_date), np.nan, competing)


def _undated(source: Source, spec: OutcomeSpec, event: Floats, competing: Floats, flow: Flow) -> Bools:
    """The rows that a flag, or a date cell saying "unknown", gives an event without a date."""
    assert spec.event_date
    undated = np.zeros(len(event), dtype=bool)
    for name in (spec.event_date, *spec.competing_dates):
        for row, remark in source.read(name, "date").coded.remarks_by_row("placeholder"):
            undated[row] |= remark.text.lower() in ("unknown", "not known", "unk", "?")
    if spec.column is None or spec.event is None:
        return undated
    read = source.read(spec.column, "category")
    read.checked(flow.kept)
    is_event = event_rows(read, spec.event, flow)
    is_competing = rows_labelled(read, spec.competing)
    is_free = censored_rows(read, spec.censored, is_event | is_competing, flow)
    _refuse(
        flow.kept & is_free & ~np.isnan(event),
        f"{quoted(spec.column)} says no event but {quoted(spec.event_date)} has a date",
        "Correct or `exclude` it",
    )
    flow.exclude(f"{spec.column} is unknown", read.coded.remarked("declared"))
    return undated | (is_event & np.isnan(event)) | (is_competing & np.isnan(competing))


def _exclude_or_refuse(rows: Bools, kind: str, reason: str, spec: OutcomeSpec, flow: Flow) -> None:
    if kind not in spec.exclude_events:
        remedy = (
            f'Correct it, or leave such patients out by adding "{kind}" to the outcome\'s `exclude_events`'
        )
        _refuse(flow.kept & rows, f"For the outcome {quoted(spec.name)}, {reason}", remedy)
    flow.exclude(reason, rows)


def _complete(source: Source, name: str, type: ColumnType, needed: Bools, flow: Flow) -> Floats:
    """Blank times are often those of one status alone, so leaving them out must be the study's choice."""
    read = source.read(name, type)
    blank = flow.kept & needed & np.isnan(read.checked(flow.kept))
    if source.declared(name).blank is None:
        remedy = f'Fill it in, or leave such rows out with blank = "unknown" under {table_of(name)}'
        what = "time" if type == "number" else "date"
        _refuse(blank & ~read.coded.remarked("declared"), f"The {what} {quoted(name)} is blank", remedy)
    flow.exclude(f"{name} is blank", blank)
    return read.values


def _refuse(rows: Bools, problem: str, remedy: str) -> None:
    if rows.any():
        raise InputError(f"{problem} in {name_rows(rows)}. {remedy}.")
