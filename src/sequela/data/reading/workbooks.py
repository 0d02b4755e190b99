"""Excel and OpenDocument workbooks."""

import re
import zipfile
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from sequela.core.errors import InputError
from sequela.core.text import listed
from sequela.data.limits import check_bytes, check_shape
from sequela.data.reading.cells import cells_of_objects
from sequela.data.reading.layout import HEAD_ROWS, find_header, table_under
from sequela.data.reading.spelling import name_key, quoted
from sequela.data.reading.table import Table

_COVER_ROWS = 30
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})([0-9]{1,7})"[^>/]*>')
_DIMENSION = re.compile(rb'<dimension ref="[A-Z]+[0-9]+:[A-Z]{1,2}[0-9]{1,4}"')


def read_workbook(path: Path, sheet: str | int | None) -> Table:
    """The named or numbered sheet (from 1), or else the first visible one that holds a table."""
    try:
        if zipfile.is_zipfile(path):
            _check_size(path)
        with path.open("rb") as file:  # Read by content, as the extension is often wrong.
            book = CalamineWorkbook.from_filelike(file)
        visible = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        page = _data_sheet(book, visible if sheet is None else [_sheet_named(sheet, book.sheet_names)])
        check_shape(page.height - 1, page.width)
        # A study may give an empty cell a meaning, which an error such as #N/A must not take.
        rows = page.to_python(preserve_errors=True)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"'{path.name}' cannot be read as a workbook ({error}). "
            "It may be damaged or protected by a password; save it again."
        ) from error
    header = find_header(rows[:HEAD_ROWS])
    body = rows[header.first_data_row :]
    columns = [cells_of_objects([row[j] for row in body]) for j in range(len(header.names))]
    notes = []
    if sheet is None and (others := [other for other in visible if other != page.name]):
        notes.append(
            f"Read the sheet {quoted(page.name)}; set `sheet` to read "
            f"{listed(map(quoted, others), 8, 'or')} instead."
        )
    return table_under(header, columns, notes)


def _data_sheet(book: CalamineWorkbook, names: list[str]) -> CalamineSheet:
    """The first sheet that is more than a cover note, or else the first that is not empty."""
    small = []
    for name in names:
        page = book.get_sheet_by_name(name, load_merged_cells=False)
        if page.width > 2 or page.height > _COVER_ROWS:
            return page
        small += [page] if page.height else []
    if not small:
        raise InputError("The data is empty: it has no header and no rows.")
    return max(small, key=lambda page: page.width)


def _sheet_named(sheet: str | int, names: list[str]) -> str:
    for name in sorted(names, key=lambda name: name != sheet):
        if name_key(name) == name_key(str(sheet)):
            return name
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(names):
        return names[int(sheet) - 1]
    raise InputError(
        f"The workbook has no sheet {quoted(str(sheet))}. Its sheets are {listed(map(quoted, names))}."
    )


def _check_size(path: Path) -> None:
    """The reader lays out a sheet's whole rectangle, so one stray far-off cell could exhaust memory."""
    with zipfile.ZipFile(path) as archive:
        check_bytes(sum(entry.file_size for entry in archive.infolist()))
        for name in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                continue
            rows = columns = 0
            with archive.open(name) as part:
                while (block := part.read(1 << 22)) and not _DIMENSION.search(block, 0, 2000):
                    if cells := _FILLED_CELL.findall(block):
                        rows = max(rows, int(cells[-1][1]))
                        columns = max(columns, *map(_column_number, {letters for letters, _ in cells}))
                        check_shape(rows, columns)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))
