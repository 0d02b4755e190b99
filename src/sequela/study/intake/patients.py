"""Keeping each patient's rows together."""

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.data.cohort import Grouping
from sequela.data.outcomes import Outcome, TimeToEvent
from sequela.data.reading.spelling import counted, listed, quoted
from sequela.data.repeats import groups_of_ids, join_identical
from sequela.data.suspects.identifiers import id_column
from sequela.study.intake.flow import Flow
from sequela.study.intake.groupings import check_patients_within
from sequela.study.intake.source import Source


def patient_groups(source: Source, x: Floats, outcome: Outcome, by: Grouping | None, flow: Flow) -> Ints:
    """A number from 0 for each kept row, shared by rows with one id and by copies of a row."""
    columns = [outcome.observed, *([outcome.time] if isinstance(outcome, TimeToEvent) else []), *x.T]
    # A column that is plainly a patient's id serves even if the study does not name it.
    id = source.study.id or id_column(source.table)
    groups = _groups_by_id(source, id, columns, by, flow) if id else np.arange(len(x))
    # Different ids outweigh a few identical rows, but not a batch that was entered again under new ids.
    fewest = 1 + len(x) // 50 if id else 1
    joined = (
        join_identical(groups, [*columns, *([by.codes.astype(float)] if by else [])], fewest)
        if x.size
        else groups
    )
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
    return np.unique(joined, return_inverse=True)[1]


def _groups_by_id(source: Source, name: str, columns: list[Floats], by: Grouping | None, flow: Flow) -> Ints:
    rows = np.flatnonzero(flow.kept).tolist()
    every_id = source.ids(name)
    ids = [every_id[row] for row in rows]
    groups = groups_of_ids(ids)
    if (groups == np.arange(len(rows))).all():
        return groups
    if by:
        check_patients_within(by, groups, ids)
    flow.notes.append(
        f"Some rows share their {quoted(name)}. They were kept in one fold and counted as one patient."
    )
    differs = np.zeros(len(rows), dtype=bool)
    for values in columns:
        differs |= (values != values[groups]) & ~(np.isnan(values) & np.isnan(values[groups]))
    if differing := [ids[first] for first in np.unique(groups[differs])]:
        flow.details.append(
            f"Repeated ids whose rows differ ({counted(len(differing), 'id')}): "
            f"{listed(map(quoted, differing), 50)}."
        )
    return groups
