"""CSV, TSV and their kin."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from sequela.core.errors import InputError
from sequela.core.text import counted
from sequela.data.limits import check_shape
from sequela.data.reading.arrow import cells_of_arrow
from sequela.data.reading.cells import Cells
from sequela.data.reading.layout import HEAD_ROWS, Header, find_header, table_under
from sequela.data.reading.spelling import quoted
from sequela.data.reading.table import Table

_BIG5_CHARACTER = re.compile(rb"[\xa1-\xc6][\xa1-\xfe]|[\xa1-\xaf\xb2-\xb4\xb6-\xbe][\x40-\x7e]")
"""Common in Chinese and absent from Western text, whose `Décès` and `°C` are also valid Big5."""
_SEPARATORS = "\t;|,"  # A tie goes to the earlier: commas also occur inside numbers and labels.
_HEAD_CHARACTERS = 4_000_000
_BLOCK_BYTES = 1 << 26


def read_delimited(path: Path, encoding: str | None) -> Table:
    data = path.read_bytes()
    lines = _count_lines(data)
    notes = []
    if encoding is None:
        encoding = _encoding_of(data)
        if encoding.startswith("cp"):
            notes.append(
                f"The file was read as {'Big5' if encoding == 'cp950' else 'Windows-1252'}; set `encoding` "
                "if its text looks wrong."
            )
    try:
        head = _head_lines(data, encoding)
        separator = max(_SEPARATORS, key=lambda separator: _regularity(head, separator))
        rows, lines_read = _head_rows(head, separator)
        header = find_header(rows)
        check_shape(lines - header.first_data_row, len(header.names))
        skipped = lines_read[header.first_data_row - 1]
        columns = _regular_columns(data, encoding, separator, skipped, lines, len(header.names))
        if columns is None:
            columns = _ragged_columns(data, encoding, separator, skipped, header, notes)
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"'{path.name}' cannot be read as {quoted(encoding)} ({error}). Set `encoding`, or save it as "
            "UTF-8."
        ) from error
    return table_under(header, columns, notes)


def _count_lines(data: bytes) -> int:
    """Not counting empty lines at the end."""
    end = len(data) - len(data[-1000:]) + len(data[-1000:].rstrip())
    return 1 + (data.count(b"\n", 0, end) or data.count(b"\r", 0, end))


def _encoding_of(data: bytes) -> str:
    """The first encoding that fits. Statistical detectors misjudge tables, which have so few words."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if b"\0" in data[:2]:
        return "utf-16-le" if data[0] else "utf-16-be"
    if _decodes(data, "utf-8"):
        return "utf-8"
    return "cp950" if _BIG5_CHARACTER.search(data) and _decodes(data, "cp950") else "cp1252"


def _decodes(data: bytes, encoding: str) -> bool:
    try:
        blocks = (data[start : start + _BLOCK_BYTES] for start in range(0, len(data), _BLOCK_BYTES))
        return data.isascii() or all(codecs.iterdecode(blocks, encoding))
    except UnicodeError:
        return False


def _lines(data: bytes, encoding: str) -> io.TextIOWrapper:
    is_utf8 = codecs.lookup(encoding).name == "utf-8"
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig" if is_utf8 else encoding)


def _head_lines(data: bytes, encoding: str) -> list[str]:
    text = _lines(data, encoding).read(_HEAD_CHARACTERS)
    lines = list(islice(io.StringIO(text), 4 * HEAD_ROWS))
    if len(text) == _HEAD_CHARACTERS and not lines[-1].endswith("\n"):
        cut = lines.pop()
        check_shape(columns=max(map(cut.count, _SEPARATORS)))
        if not lines:
            raise InputError(f"The first line is over the limit of {_HEAD_CHARACTERS:,} characters.")
    return lines


def _reader(lines: Any, separator: str, *, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _head_rows(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and how many lines have been read by the end of each."""
    reader, rows, lines_read = _reader(lines, separator), [], []
    try:
        for row in islice(reader, HEAD_ROWS):
            rows.append(row)
            lines_read.append(reader.line_num)
    except csv.Error:
        pass  # Under the wrong separator a whole line is one overlong cell.
    return rows, lines_read


def _regularity(lines: list[str], separator: str) -> int:
    """How many of the first rows agree on a width above one. A comma wins where there is no separator."""
    widths = Counter(len(row) for row in _head_rows(lines, separator)[0] if len(row) > 1)
    return max(widths.values(), default=0 if separator == "," else -1)


def _regular_columns(
    data: bytes, encoding: str, separator: str, skipped: int, lines: int, width: int
) -> list[Cells] | None:
    """The columns by Arrow's fast reader, or None for ragged rows, loose quotes and overlong cells."""
    if codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig"):
        data = data.decode(encoding).encode()
    has_quotes = b'"' in data
    if has_quotes and f'{separator} "'.encode() in data:
        return None
    names = [str(j) for j in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=names, skip_rows=skipped, block_size=_BLOCK_BYTES, use_threads=False
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=has_quotes),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
            ),
        )
    except pa.ArrowInvalid:
        return None
    if has_quotes and skipped + table.num_rows != lines:  # A stray quote may have swallowed rows.
        return None
    longest = csv.field_size_limit()
    if any(
        each.nbytes > longest and (pc.max(pc.binary_length(each)).as_py() or 0) > longest for each in table
    ):
        return None
    return [cells_of_arrow(column) for column in table.columns]


def _ragged_columns(
    data: bytes, encoding: str, separator: str, skipped: int, header: Header, notes: list[str]
) -> list[Cells]:
    width, short = len(header.names), list[int]()
    rows = _padded_rows(
        _reader(islice(_lines(data, encoding), skipped, None), separator, strict=True), width, skipped, short
    )
    chunks: list[list[Any]] = [[] for _ in range(width)]
    while batch := list(islice(rows, 1 + 1_000_000 // width)):
        for chunk, cells in zip(chunks, zip(*batch, strict=True), strict=True):
            chunk.append(pa.array([cell or None for cell in cells], pa.string()))
    if short:
        notes.append(
            f"{counted(len(short), 'line')} had fewer cells than the header; the last were taken as empty."
        )
    return [cells_of_arrow(pa.chunked_array(chunk, pa.string())) for chunk in chunks]


def _padded_rows(reader: Any, width: int, skipped: int, short: list[int]) -> Iterator[list[str]]:
    line = skipped + 1
    try:
        for row in reader:
            if any(cell.strip() for cell in row[width:]):
                raise InputError(
                    f"Line {line} has {len(row)} cells, but the header has {width}. "
                    "Put quotes around any cell that holds the separator, and give every column a header."
                )
            if len(row) < width and any(cell.strip() for cell in row[1:]):
                short.append(line)
            yield row[:width] + [""] * (width - len(row))
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"Line {line} cannot be split into cells ({error}). Look there for a quotation mark that is not "
            "closed."
        ) from error
