"""An outcome's labels and blanks."""

import numpy as np

from sequela.core.arrays import Bools
from sequela.core.errors import InputError
from sequela.core.text import listed
from sequela.data.coding import code_cells, find_level
from sequela.data.reading.cells import Cells
from sequela.data.reading.spelling import label_key, quoted
from sequela.study.intake.flow import Flow
from sequela.study.intake.source import Read, Source, name_rows, table_of

MOST_BLANK_SHARE = 0.2
_PLAINLY_NO_EVENT = {"0", "no", "n", "censored", "alive"}


def level_of(read: Read, label: str) -> int | None:
    """The level that a study's label names, by its text or by its code."""
    column = read.column
    if (level := find_level(label, column.levels)) is not None:
        return level
    code = code_cells(Cells([label], read.cells.labels), column).values[0]
    return int(code) if code < len(column.levels) else None


def rows_labelled(read: Read, labels: tuple[str, ...]) -> Bools:
    return np.isin(read.values, [level for label in labels if (level := level_of(read, label)) is not None])


def event_rows(read: Read, event: str, flow: Flow) -> Bools:
    rows = rows_labelled(read, (event,))
    if not (rows & flow.kept).any():
        raise InputError(
            f"The outcome {quoted(read.column.name)} never has the event label {quoted(event)}. "
            f"Its labels are {label_counts(read, flow.kept)}. Set `event` to one of them."
        )
    return rows


def censored_rows(read: Read, censored: tuple[str, ...], others: Bools, flow: Flow) -> Bools:
    """Refuses a label with no role. Without `censored`, only a plain word for "no event" is taken so."""
    plain = tuple(level for level in read.column.levels if label_key(level) in _PLAINLY_NO_EVENT)
    rows = rows_labelled(read, censored or plain) & ~others
    if (undeclared := flow.kept & ~(rows | others | np.isnan(read.values))).any():
        raise InputError(
            f"The outcome {quoted(read.column.name)} has a label that the study does not declare: "
            f"{label_counts(read, undeclared)}, in {name_rows(undeclared)}. "
            "Add it to `censored` or `competing`, or recode or exclude it."
        )
    return rows


def label_counts(read: Read, rows: Bools) -> str:
    values = read.values[rows]
    counts = np.bincount(values[~np.isnan(values)].astype(int))
    named = [f"{quoted(read.column.label(code))} ({count:,})" for code, count in enumerate(counts) if count]
    return listed(named, 8) if named else "all blank"


def exclude_blank_outcomes(source: Source, read: Read, flow: Flow) -> None:
    """Many blanks may mean "no" rather than "unknown", and only the researcher can say which."""
    name, blank = read.column.name, np.isnan(read.checked(flow.kept))
    unexplained = np.count_nonzero(flow.kept & blank & ~read.coded.remarked("declared"))
    rows = np.count_nonzero(flow.kept)
    if unexplained > MOST_BLANK_SHARE * rows and source.declared(name).blank != "unknown":
        example = '"No"' if read.column.levels else "0"
        has_placeholders = read.coded.remarked("placeholder").any()
        hint = " A placeholder such as NA takes its value from `recode` instead." if has_placeholders else ""
        raise InputError(
            f"The outcome {quoted(name)} is blank in {unexplained:,} of {rows:,} rows "
            f"({unexplained / rows:.0%}). Say what a blank means under {table_of(name)}: its value, such as "
            f'blank = {example}, or blank = "unknown" to leave those rows out.' + hint
        )
    flow.exclude(f"{name} is blank", blank)
