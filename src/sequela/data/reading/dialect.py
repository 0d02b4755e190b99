"""The first rows of a text file, and the separator that they show."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple, TextIO

from sequela.core.errors import InputError
from sequela.data.limits import check_shape
from sequela.data.reading.layout import HEAD_ROWS

_SEPARATORS = "\t;|,"  # A tie goes to the earlier: commas also occur inside numbers and labels.
_HEAD_CHARACTERS = 4_000_000
_QUOTED_NAMES = re.compile(r'"[^"]*"([ \t;|,])"[^"]*"(?:\1"[^"]*")*\s*')
"""A header as R's `write.table` saves it, by default with spaces between the names."""


class Head(NamedTuple):
    separator: str
    rows: list[list[str]]
    lines_read: list[int]
    """By the end of each row."""


def read_head(file: TextIO, notes: list[str]) -> Head:
    lines = _first_lines(file)
    names = _QUOTED_NAMES.fullmatch(lines[0]) if lines else None
    if names and names[1] == " ":
        head = _split(lines, " ")
    else:
        present = [each for each in _SEPARATORS if each == "," or any(each in line for line in lines)]
        head = max((_split(lines, separator) for separator in present), key=_regularity)
    if names and _has_row_names(head, lines):
        head.rows[0].insert(0, "")
        notes.append("The header is one name short, so each row's first cell was read as R's row name.")
    return head


def row_reader(lines: Iterable[str], separator: str, *, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _first_lines(file: TextIO) -> list[str]:
    lines, left = list[str](), _HEAD_CHARACTERS
    while len(lines) < 4 * HEAD_ROWS and (line := file.readline(left)):
        lines.append(line)
        left -= len(line)
    if not left and not lines[-1].endswith("\n"):
        cut = lines.pop()
        check_shape(columns=max(map(cut.count, _SEPARATORS)))
        if not lines:
            raise InputError(f"The first line is over the limit of {_HEAD_CHARACTERS:,} characters.")
    return lines


def _split(lines: list[str], separator: str) -> Head:
    reader, head = row_reader(lines, separator), Head(separator, [], [])
    try:
        for row in islice(reader, HEAD_ROWS):
            head.rows.append(row)
            head.lines_read.append(reader.line_num)
    except csv.Error:
        pass  # Under the wrong separator a whole line is one overlong cell.
    return head


def _regularity(head: Head) -> int:
    """How many of the first rows agree on a width above one. A comma wins where there is no separator."""
    widths = Counter(len(row) for row in head.rows if len(row) > 1)
    return max(widths.values(), default=0 if head.separator == "," else -1)


def _has_row_names(head: Head, lines: list[str]) -> bool:
    """R begins each row with a quoted name of its own, and gives those no place in the header.

    Without the quotes, the same shape may come from a separator inside a label, or a lost last header.
    """
    body = [(row, lines[start]) for row, start in zip(head.rows[1:], head.lines_read, strict=False) if row]
    return (
        all(len(row) == len(head.rows[0]) + 1 and line.startswith('"') for row, line in body)
        and len({row[0] for row, _ in body}) == len(body)
        and any(row[-1].strip() for row, _ in body)
    )
