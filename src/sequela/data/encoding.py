"""Coding new patients by a model's column dictionary, with an account of each row."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import islice
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from sequela.core.arrays import Bools, Floats
from sequela.core.errors import InputError
from sequela.data.coding import UNREAD, Coded, code_cells
from sequela.data.columns import Column
from sequela.data.reading.cells import Cells
from sequela.data.reading.dates import date_orders
from sequela.data.reading.numbers import NumberStyle, decimal_marks
from sequela.data.reading.spelling import as_text, quoted
from sequela.data.reading.table import Table

if TYPE_CHECKING:
    from sequela.data.dictionary import Dictionary

T = TypeVar("T")
_FEW_ROWS = 5
_MOST_TIMES_USUAL = 100


@dataclass(frozen=True, eq=False)
class Encoded:
    by_column: Floats
    """Columns × rows. A cell that caused a refusal is NaN."""
    notes: list[str]
    """For each row, what was done about its untidy cells; "" if nothing."""
    refused: Bools
    problems: dict[int, dict[str, str]]
    """Refused row, from 0 → column name → what is wrong there."""

    @cached_property
    def x(self) -> Floats:
        """Rows × columns, in C order."""
        return np.ascontiguousarray(self.by_column.T)


def encode(table: Table, columns: Sequence[Column]) -> Encoded:
    """Code each row from its own cells; others only show how the file writes numbers and dates.

    An absent column is an `InputError` that names it.
    """
    _require(table, columns)
    by_column = np.empty((len(columns), table.rows))
    remarks: dict[int, list[str]] = defaultdict(list)
    problems: dict[int, dict[str, str]] = defaultdict(dict)
    file = cache(partial(_dictionary, table))
    for j, column in enumerate(columns):
        coded = _code(table, column, file)
        by_column[j] = coded.as_predictor(column)
        if coded.remarks:
            _report_remarks(coded, column, remarks, problems)
    x = by_column.T

    for row, j in _cells_outside(x, [column.range for column in columns]):
        problems[row][columns[j].name] = f"{columns[j].name}: {outside_range(x[row, j], columns[j])}."
        x[row, j] = np.nan
    for row, j in _cells_outside(x, [_not_far_too_small(column) for column in columns]):
        if _may_be_thousands(x[row, [j]], columns[j]):
            problems[row][columns[j].name] = (
                f"{columns[j].name}: {x[row, j]:.3f} is ambiguous, as its point may be a thousands separator."
            )
            x[row, j] = np.nan
    for row, j in _cells_outside(x, [plausible_range(column) for column in columns]):
        remarks[row].append(_unusual(x[row, j], columns[j]))

    notes = _blank_notes(np.isnan(x), columns)
    for row, sentences in remarks.items():
        notes[row] = " ".join([*sentences, notes[row]]).rstrip()
    refused = np.zeros(table.rows, dtype=bool)
    for row, reasons in problems.items():
        refused[row] = True
        notes[row] = " ".join(["No prediction.", *reasons.values()])
    return Encoded(by_column, notes, refused, dict(sorted(problems.items())))


def outside_range(value: float, column: Column) -> str:
    assert column.range is not None
    return f"{as_text(float(value))} is outside the declared range of {span_in_words(column.range)}"


def _dictionary(table: Table) -> "Dictionary":
    """Few files need it, and importing it takes a tenth of the command's time."""
    from sequela.data.dictionary import Dictionary

    return Dictionary(table)


def _code(table: Table, column: Column, file: Callable[[], "Dictionary"]) -> Coded:
    """In a file with decimal commas, `2.834` is 2834 if the column's usual values reach so high."""
    cells = table.cells(column.name)
    reaches_thousands = bool(column.type == "number" and column.usual and 3 * column.usual[1] > 1000)
    if column.number_style:
        column = replace(column, number_style=_number_style(cells, column, reaches_thousands))
    elif column.date_order and (order := _proven(cells, date_orders)):
        column = replace(column, date_order=order)
    coded = code_cells(cells, column)
    if (
        reaches_thousands
        and _may_be_thousands(coded.values, column)
        and file().number_style(cells) == "1.234,5"
    ):
        return code_cells(cells, replace(column, number_style="1.234,5"))
    return coded


def _number_style(cells: Cells, column: Column, reaches_thousands: bool) -> NumberStyle | None:
    """The training file's, unless these cells prove another, or it would read thousands that cannot be."""
    mark = _proven(cells, decimal_marks)
    if mark == ".":
        return "1,234.5"
    if mark == ",":
        return "1234,5" if column.number_style == "1,234.5" else column.number_style
    if reaches_thousands or _has_credible_thousands(cells, column):
        return column.number_style
    # Without a style, `1,234` is settled by the usual range, or refused.
    return None if column.number_style == "1,234.5" else "1234,5"


def _proven(cells: Cells, conventions: Callable[[list[str]], set[T]]) -> T | None:
    """The only convention that the cells show. Among more than a few rows, a lone witness is a slip."""
    texts = [value for value in cells.distinct.values if isinstance(value, str)]
    witnesses = list(islice((text for text in texts if conventions([text])), 2))
    if len(witnesses) < (1 if len(cells) <= _FEW_ROWS else 2) or len(found := conventions(texts)) > 1:
        return None
    return found.pop()


def _has_credible_thousands(cells: Cells, column: Column) -> bool:
    """A marker that is usually below 80 may be 1250 in one patient, but no weight is 72125."""
    if not (column.usual and (largest := max(map(abs, column.usual)))):
        return True
    sizes = np.abs(code_cells(cells, column).values)
    thousands = sizes[sizes >= 1000]
    return bool(len(thousands) and np.median(thousands) <= _MOST_TIMES_USUAL * largest)


def _require(table: Table, columns: Sequence[Column]) -> None:
    table.require(column.name for column in columns)
    claimed: dict[str | None, str] = {}
    for column in columns:
        if (other := claimed.setdefault(table.find(column.name), column.name)) != column.name:
            raise InputError(
                f"The data has only one of the columns {quoted(other)} and {quoted(column.name)}."
            )


def _report_remarks(
    coded: Coded, column: Column, remarks: dict[int, list[str]], problems: dict[int, dict[str, str]]
) -> None:
    for row, (kind, text, reason) in coded.remarks_by_row("bound", "new label", *UNREAD):
        cell = f"{column.name}: {quoted(text)}"
        if kind in UNREAD:
            problems[row][column.name] = f"{cell} {reason}."
        elif kind == "bound":
            remarks[row].append(f"{cell} was read as {as_text(float(coded.values[row]))}.")
        else:
            treatment = "any other label" if column.type == "category" else "blank"
            remarks[row].append(f"{cell} is a new or rare level, and was treated as {treatment}.")


def _cells_outside(x: Floats, spans: list[tuple[float, float] | None]) -> list[list[int]]:
    if not (len(x) and any(spans)):
        return []
    low, high = np.array([span or (-np.inf, np.inf) for span in spans]).T
    strays = np.flatnonzero((np.fmin.reduce(x) < low) | (np.fmax.reduce(x) > high))
    some = x[:, strays]
    rows, places = np.nonzero((some < low[strays]) | (some > high[strays]))
    return np.column_stack([rows, strays[places]]).tolist()


def plausible_range(column: Column) -> tuple[float, float] | None:
    """The usual range widened by half its length on each side; a rare 1 among zeros is still plausible."""
    if column.usual is None:
        return None
    low, high = column.usual
    margin = (high - low) / 2 or 1.0
    return low - margin, high + margin


def _not_far_too_small(column: Column) -> tuple[float, float] | None:
    """Where a value is far too small for its column, `2.834` may well be a European 2834."""
    return (column.usual[0] / 20, np.inf) if column.usual and column.usual[0] > 20 else None


def _may_be_thousands(values: Floats, column: Column) -> bool:
    assert column.usual is not None
    small = values[(values >= 1) & (values < 3 * column.usual[1] / 1000)]
    return bool(((small % 1 > 0) & (small == small.round(3))).any())


def _unusual(value: float, column: Column) -> str:
    assert column.usual is not None
    return (
        f"{column.name}: {value:g} is far outside the usual range of {span_in_words(column.usual)}; check it."
    )


def span_in_words(span: tuple[float, float]) -> str:
    return " to ".join(as_text(float(end)) for end in span)


def _blank_notes(blank: Bools, columns: Sequence[Column]) -> list[str]:
    """One sentence for each pattern of blanks, since many rows share one."""
    notes = [""] * len(blank)
    rows = np.flatnonzero(blank.any(axis=1))
    if not len(rows):
        return notes
    names = [column.name + ("" if column.had_blanks else " (never blank in training)") for column in columns]
    packed = np.ascontiguousarray(np.packbits(blank[rows], axis=1))
    sentences: dict[bytes, str] = {}
    for row, pattern in zip(rows.tolist(), packed.view(f"V{packed.shape[1]}").ravel().tolist(), strict=True):
        if pattern not in sentences:
            blanks = ", ".join([names[j] for j in blank[row].nonzero()[0].tolist()])
            sentences[pattern] = f"Blank, and treated as unknown: {blanks}."
        notes[row] = sentences[pattern]
    return notes
