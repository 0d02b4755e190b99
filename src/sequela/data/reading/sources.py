"""Choosing the reader. Each is imported when it is needed, so that a command starts quickly."""

import os
from pathlib import Path
from typing import Any

from sequela.core.errors import InputError
from sequela.data.limits import check_bytes
from sequela.data.reading.table import Table

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_SIGNATURES = (b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"\x1f\x8b", b"{\\rt", b"<htm", b"<!DO", b"<?xm")
_PACKAGE_READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}


def read_cells(source: Any, sheet: str | int | None = None, encoding: str | None = None) -> Table:
    """The cells of a file, or of a pandas or Polars frame, with no meaning given to them yet."""
    if isinstance(source, Table):
        return source
    if not isinstance(source, str | os.PathLike):
        from sequela.data.reading.frames import read_frame

        return read_frame(source)
    path = Path(source).expanduser()
    try:
        if not path.is_file():
            raise InputError(f"There is no data file '{path}'. Check its name and folder.")
        check_bytes(path.stat().st_size)
        return _read_file(path, sheet, encoding)
    except OSError as error:
        raise InputError(f"'{path}' cannot be opened: {error.strerror}.") from error


def _read_file(path: Path, sheet: str | int | None, encoding: str | None) -> Table:
    with path.open("rb") as file:
        signature = file.read(4)
    if signature in _WORKBOOK_SIGNATURES:
        from sequela.data.reading.workbooks import read_workbook

        return read_workbook(path, sheet)
    if signature == b"PAR1":
        from sequela.data.reading.frames import read_parquet

        return read_parquet(path)
    if reader := _PACKAGE_READERS.get(path.suffix.lower()):
        from sequela.data.reading.packages import read_package_file

        return read_package_file(path, reader, encoding)
    if signature.startswith(_OTHER_SIGNATURES):
        raise InputError(
            f"'{path.name}' is not a table in a format that Sequela reads. Save it as CSV or xlsx."
        )
    from sequela.data.reading.delimited import read_delimited

    return read_delimited(path, encoding)
