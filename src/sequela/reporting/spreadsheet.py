"""Tables as CSV files in which no text can run as a formula."""

import csv
import io
import re

from sequela.core.text import harmless
from sequela.reporting.document import Cell, Table

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_FORMULA_START = re.compile(r"[\t\r\n]|\s*[-=+@－＝＋＠]")


def as_text_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula. Numbers stay as they are.

    >>> as_text_cell("=1+1"), as_text_cell("-1.5")
    ("'=1+1", '-1.5')
    """
    return f"'{text}" if _FORMULA_START.match(text) and not _NUMBER.fullmatch(text) else text


def table_csv(table: Table) -> str:
    """All rows, with numbers unrounded. A column of intervals becomes three: estimate, lower and upper."""
    has_bounds = [
        any(len(cell.numbers) == 3 for row in table.rows for cell in row.cells[column : column + 1])
        for column in range(len(table.header))
    ]
    header = [
        title + suffix
        for title, bounded in zip(table.header, has_bounds, strict=True)
        for suffix in (("", ", lower", ", upper") if bounded else ("",))
    ]
    lines = [header]
    for row in table.rows:
        cells = [*row.cells, *[Cell("")] * (len(has_bounds) - len(row.cells))]
        lines.append([part for pair in zip(cells, has_bounds, strict=True) for part in _fields(*pair)])
    output = io.StringIO()
    csv.writer(output).writerows([as_text_cell(harmless(text)) for text in line] for line in lines)
    return output.getvalue()


def _fields(cell: Cell, bounded: bool) -> list[str]:
    numbers = ["" if number is None else str(number) for number in cell.numbers]
    fields = numbers or [cell.full_text]
    return [*fields, "", ""][:3] if bounded else fields
