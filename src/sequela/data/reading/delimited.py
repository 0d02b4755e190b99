"""CSV, TSV and their kin."""

import csv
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
from sequela.data.reading.decoding import count_lines, encoding_of, in_utf8, lines_of
from sequela.data.reading.dialect import read_head, row_reader
from sequela.data.reading.layout import Header, find_header, table_under
from sequela.data.reading.spelling import quoted
from sequela.data.reading.table import Table

_BLOCK_BYTES, _BLOCK_BYTES_A_COLUMN = 1 << 21, 1 << 13
"""Arrow parses a small block faster, but pays for each column in each block."""


def read_delimited(path: Path, encoding: str | None) -> Table:
    data = path.read_bytes()
    lines = count_lines(data)
    notes = []
    if encoding is None:
        encoding = encoding_of(data)
        if encoding.startswith("cp"):
            notes.append(
                f"The file was read as {'Big5' if encoding == 'cp950' else 'Windows-1252'}; set `encoding` "
                "if its text looks wrong."
            )
    try:
        separator, rows, lines_read = read_head(lines_of(data, encoding), notes)
        header = find_header(rows)
        check_shape(lines - header.first_data_row, len(header.names))
        skipped = lines_read[header.first_data_row - 1]
        columns = _regular_columns(in_utf8(data, encoding), separator, skipped, lines, len(header.names))
        if columns is None:
            columns = _ragged_columns(data, encoding, separator, skipped, header, notes)
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"'{path.name}' cannot be read as {quoted(encoding)} ({error}). Set `encoding`, or save it as "
            "UTF-8."
        ) from error
    return table_under(header, columns, notes)


def _regular_columns(data: bytes, separator: str, skipped: int, lines: int, width: int) -> list[Cells] | None:
    """The columns by Arrow's fast reader, or None for ragged rows, loose quotes and overlong cells."""
    has_quotes = b'"' in data
    if has_quotes and f'{separator} "'.encode() in data:
        return None
    names = [str(j) for j in range(width)]
    block = max(_BLOCK_BYTES, _BLOCK_BYTES_A_COLUMN * width)
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=names, skip_rows=skipped, block_size=block, use_threads=False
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
    columns = table.columns
    del table
    if any(map(_has_overlong_cell, columns)):
        return None
    for j, column in enumerate(columns):  # In place, so that a column's blocks are freed once joined.
        columns[j] = cells_of_arrow(column)
    return columns


def _has_overlong_cell(column: Any) -> bool:
    most = csv.field_size_limit()
    return column.get_total_buffer_size() > most and (pc.max(pc.binary_length(column)).as_py() or 0) > most


def _ragged_columns(
    data: bytes, encoding: str, separator: str, skipped: int, header: Header, notes: list[str]
) -> list[Cells]:
    width, short = len(header.names), list[int]()
    rows = _padded_rows(
        row_reader(islice(lines_of(data, encoding), skipped, None), separator, strict=True),
        width,
        skipped,
        short,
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
                in_r = " (in R, save with row.names = FALSE)" if (line, len(row)) == (2, width + 1) else ""
                raise InputError(
                    f"Line {line} has {len(row)} cells, but the header has {width}. Put quotes around any "
                    f"cell that holds the separator, and give every column a header{in_r}."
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
