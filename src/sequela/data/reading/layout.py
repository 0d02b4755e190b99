"""Finding the table among the titles, comments, units, totals and empty rows around it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, zip_longest

import numpy as np

from sequela.core.arrays import Bools
from sequela.core.errors import InputError
from sequela.core.text import counted
from sequela.data.reading.cells import Cells
from sequela.data.reading.dates import is_date
from sequela.data.reading.numbers import bare_number, is_number
from sequela.data.reading.spelling import as_texts, is_placeholder
from sequela.data.reading.table import Table

HEAD_ROWS = 100
"""The header lies within this many rows of the top."""
_COLUMNS_JUDGED = 200
_FOOT_ROWS = 10
_SUMMARY = re.compile(
    r"(grand |sub)?(totals?|sum|count|mean|average|median|sd|stdev|min(imum)?|max(imum)?)( \(.*\))?:?"
    r"|合計|總計|平均",
    re.IGNORECASE,
)
_FOOTNOTE = re.compile(r"[#*†`(].*|\S+ \S+ \S.*|\w+: .*")


@dataclass(frozen=True)
class Header:
    names: list[str]
    first_data_row: int
    notes: list[str]


def find_header(head: Sequence[Sequence[object]]) -> Header:
    """The header is the row with the most words that are its own: neither values nor repeated below."""
    rows = [as_texts(row[:_COLUMNS_JUDGED]) for row in head]
    filled = [i for i, row in enumerate(rows) if any(row)]
    if not filled:
        raise InputError("The data is empty: it has no header and no rows.")
    columns = list(zip_longest(*rows, fillvalue=""))
    body = filled[len(filled) // 2 :]
    used = [j for j, column in enumerate(columns) if any(column[i] for i in body)]

    def merit(i: int) -> tuple[bool, int, bool, bool, int]:
        # A frame's index is saved under an empty first header, which should not count against its row.
        cells = {j: columns[j][i] or ("index" if j == 0 and len(used) > 2 else "") for j in used}
        words = {text for j, text in cells.items() if _is_word(text) and _is_last(text, columns[j], i)}
        is_full = 2 * sum(map(bool, cells.values())) > len(used)
        return is_full, len(words), not rows[i][0].startswith("#"), i + 1 in filled, -i

    best = max(_candidates(rows, filled, len(used)), key=merit)
    notes = [f"Skipped {counted(filled.index(best), 'line')} above the header."] if best != filled[0] else []
    names = as_texts(head[best])
    # A name may be merged over both rows of a two-row header.
    if best and sum(map(bool, rows[best - 1])) > 1:
        names = [
            name or above
            for name, above in zip_longest(names, as_texts(head[best - 1])[: len(names)], fillvalue="")
        ]
    below = filled[filled.index(best) + 1 :]
    if below and _holds_units(columns, below[0], below[1:]):
        return Header(names, below[0] + 1, [*notes, "Skipped a row of units below the header."])
    return Header(names, best + 1, notes)


def table_under(header: Header, columns: Sequence[Cells], notes: Sequence[str] = ()) -> Table:
    """The table without the rows that are no patient's, and without columns that have no name or cell."""
    named = [
        (name or f"column {j}", cells)
        for j, (name, cells) in enumerate(zip(header.names, columns, strict=True), 1)
        if name or not cells.empty().all()
    ]
    names, columns = [name for name, _ in named], [cells for _, cells in named]
    outside, foot_notes = _rows_outside_table(columns, len(columns[0]))
    if outside.any():
        columns = [cells.take(~outside) for cells in columns]
    return Table.of(names, columns, len(columns[0]), [*notes, *header.notes, *foot_notes])


def _rows_outside_table(columns: Sequence[Cells], rows: int) -> tuple[Bools, list[str]]:
    """The empty rows, and the totals and footnotes at the end, with a note on the latter."""
    outside = np.ones(rows, dtype=bool)
    for cells in columns:
        if not outside.any():
            break
        outside &= cells.empty()
    notes = []
    for row in np.flatnonzero(~outside)[: -_FOOT_ROWS - 1 : -1].tolist():
        texts = [cells.at(row) for cells in columns]
        filled = list(compress(columns, texts))
        first, *others = list(filter(None, texts)) or [""]
        has_numbers = all(map(is_number, others))
        is_total = row > 1 and _SUMMARY.fullmatch(first) and has_numbers
        is_footnote = not others and len(columns) > 2 and _FOOTNOTE.fullmatch(texts[0])
        is_named = (is_total or is_footnote) and not _recurs(first, columns[0], row)
        if filled and not (is_named or (has_numbers and is_number(first) and _holds_sums(filled, row))):
            break
        outside[row] = True
        notes = ["Skipped totals or footnotes below the table."]
    return outside, notes


def _candidates(rows: list[list[str]], filled: list[int], width: int) -> list[int]:
    """The rows down to where the data has plainly begun: three wide rows on end that hold values."""
    run = 0
    for place, i in enumerate(filled):
        texts = [text for text in rows[i] if text]
        is_data = len(texts) > max(width // 2, 2) and not all(map(_is_word, texts)) and texts[0][0] != "#"
        run = run + 1 if is_data else 0
        if run == 3:
            return filled[: place - 1]
    return filled[:-1] or filled


def _holds_units(columns: list[tuple[str, ...]], row: int, below: list[int]) -> bool:
    over_numbers = []
    for column in columns:
        values = [column[i] for i in below[:20] if column[i]]
        if (text := column[row]) and values and not any(map(_is_word, values)):
            if not (_is_word(text) or is_placeholder(text)):
                return False
            over_numbers.append(text)
    units = [text for text in over_numbers if text == "-" or (_is_word(text) and not is_placeholder(text))]
    is_units_alone = 0 < len(units) == sum(bool(column[row]) for column in columns)
    return len(below) > 2 and (is_units_alone or len(set(units) - {"-"}) >= 2)


def _holds_sums(columns: list[Cells], row: int) -> bool:
    """A spreadsheet's totals often have no label."""
    numbers = (cells.split.numbers for cells in columns)
    return row > _FOOT_ROWS and all(
        np.count_nonzero(each[:row] > 0) > 2 and math.isclose(each[row], np.nansum(each[:row]), rel_tol=1e-4)
        for each in numbers
    )


def _recurs(text: str, cells: Cells, row: int) -> bool:
    """`Total` is also a kind of surgery."""
    return any(cells.at(above) == text for above in range(max(row - HEAD_ROWS, 0), row))


def _is_last(text: str, column: tuple[str, ...], row: int) -> bool:
    return text not in column[row + 1 :] and (text == column[row] or text not in column)


def _is_word(text: str) -> bool:
    return bool(text) and not (
        is_number(bare_number(text)[0]) or is_date(text) or is_placeholder(text, among_labels=True)
    )
