"""Keeping each patient's rows together."""

from itertools import compress

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.core.errors import InputError
from sequela.core.text import counted, listed
from sequela.data.cohort import Grouping
from sequela.data.outcomes import Outcome, TimeToEvent
from sequela.data.reading.spelling import quoted
from sequela.data.repeats import groups_of_ids, join_identical, join_namesakes
from sequela.data.suspects.headers import names_patient
from sequela.data.suspects.identifiers import id_column, possible_ids
from sequela.study.intake.flow import Flow
from sequela.study.intake.source import Source

_AGREEMENT_IF_HEADED_SO, _AGREEMENT = 1 / 5, 2 / 3
"""A patient's visits may differ in most columns, and those who share a diagnosis may agree in several."""


def patient_groups(
    source: Source,
    predictors: list[Floats],
    outcome: Outcome,
    by: Grouping | None,
    left_out: dict[str, str],
    flow: Flow,
) -> Ints:
    """A number from 0 for each kept row, shared by rows with one id and by copies of a row."""
    columns = [outcome.observed, *([outcome.time] if isinstance(outcome, TimeToEvent) else []), *predictors]
    groups = np.arange(len(outcome.observed))
    # A column that is plainly a patient's id serves even if the study does not name it.
    if id := source.study.id or id_column(source.table):
        ids = list(compress(source.ids(id), flow.kept.tolist()))
        groups = groups_of_ids(ids)
        _account_for_repeats(id, ids, groups, columns, by, flow)
    if predictors and len(groups):
        # Different ids outweigh a few identical rows, but not a batch that was entered again under new ids.
        fewest = 1 + len(groups) // 50 if id else 1
        groups = _join_copies(groups, [*columns, *([by.codes.astype(float)] if by else [])], fewest, flow)
    # The id may number the records, beside a name or a hospital number that repeats.
    for name in possible_ids(source.table, left_out):
        if name not in (id, source.study.validation.by):
            ids = list(compress(source.ids(name), flow.kept.tolist()))
            agreement = _AGREEMENT_IF_HEADED_SO if names_patient(name) else _AGREEMENT
            before, groups = groups, join_namesakes(groups, ids, columns, agreement)
            if (groups != before).any():
                _account_for_repeats(name, ids, groups, columns, by, flow)
    return (np.cumsum(np.bincount(groups) > 0) - 1)[groups]


def _join_copies(groups: Ints, columns: list[Floats], fewest: int, flow: Flow) -> Ints:
    joined = join_identical(groups, columns, fewest)
    if (copies := joined != groups).any():
        flow.notes.append(
            "Some rows repeat another exactly, which chance does not explain. Copies were kept in one fold "
            "and counted as one patient."
        )
        rows = np.flatnonzero(flow.kept) + 1
        pairs = (
            f"{copy} (as {first})" for copy, first in zip(rows[copies], rows[joined[copies]], strict=True)
        )
        flow.details.append(f"Rows that repeat an earlier row: {listed(pairs)}.")
    return joined


def _account_for_repeats(
    name: str, ids: list[str], groups: Ints, columns: list[Floats], by: Grouping | None, flow: Flow
) -> None:
    if (groups == np.arange(len(ids))).all():
        return
    if by:
        _check_within(by, groups, name, ids)
    flow.notes.append(
        f"Some rows share their {quoted(name)}. They were kept in one fold and counted as one patient."
    )
    differs = np.zeros(len(ids), dtype=bool)
    for values in columns:
        differs |= (values != values[groups]) & ~(np.isnan(values) & np.isnan(values[groups]))
    if differing := [ids[first] for first in np.unique(groups[differs])]:
        flow.details.append(
            f"Repeated ids whose rows differ ({counted(len(differing), 'id')}): "
            f"{listed(map(quoted, differing), 50)}."
        )


def _check_within(by: Grouping, groups: Ints, name: str, ids: list[str]) -> None:
    if spanning := list(dict.fromkeys(ids[row] for row in np.flatnonzero(by.codes != by.codes[groups]))):
        raise InputError(
            f"An id spans more than one value of {quoted(by.name)}: {listed(map(quoted, spanning), 5)} under "
            f"{quoted(name)}. That patient would be in both the training and the held-out rows. Give each "
            "patient one value, or, if these are different patients, ids of their own."
        )
