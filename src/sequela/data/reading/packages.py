"""The files of SPSS, Stata and SAS."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyreadstat

from sequela.core.errors import InputError
from sequela.data.limits import check_shape
from sequela.data.reading.cells import cells_of_objects
from sequela.data.reading.spelling import as_text, as_value
from sequela.data.reading.table import Table

_DECLARED_MISSING = "NA"
"""Not an empty cell, to which a study may give a meaning."""
_TRANSPORT_RECORD = 80
_SAS_DATE_FORMAT = re.compile(r"(MONYY|YYMON|MMYY|YYMM|WORDDAT|NLDATE|EURDF(D[DE]|MY|W)|MINGUO|NENGO).*")
"""Those that the library leaves as counts of days."""


def read_package_file(path: Path, reader: str, encoding: str | None) -> Table:
    """`reader` names a function of pyreadstat. A SAS catalog of the same name supplies value labels."""
    read: Callable[..., Any] = getattr(pyreadstat, reader)
    options: dict[str, Any] = {"output_format": "dict"} | ({"encoding": encoding} if encoding else {})
    if reader in ("read_sav", "read_dta", "read_sas7bdat"):
        options["user_missing"] = True
    if reader == "read_xport" and path.stat().st_size % _TRANSPORT_RECORD:  # It states no count of rows.
        raise InputError(f"'{path.name}' is cut short, or is no SAS transport file. Save or copy it again.")
    try:
        _, about = read(path, metadataonly=True, **options)
        check_shape(about.number_rows or 0, about.number_columns)
        formats = filter(None, about.original_variable_types.values())
        dates = list(filter(_SAS_DATE_FORMAT.fullmatch, formats))
        columns, about = read(path, extra_date_formats=dates, **options)
        labels = about.variable_value_labels
        if reader == "read_sas7bdat" and (catalog := path.with_suffix(".sas7bcat")).exists():
            catalogued = pyreadstat.read_sas7bcat(catalog, output_format="dict")[1].value_labels
            labels = {name: catalogued.get(format, {}) for name, format in about.variable_to_label.items()}
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as error:
        raise InputError(
            f"'{path.name}' cannot be read ({error}). Save it again, or set `encoding`."
        ) from error
    cells = [
        cells_of_objects(
            _without_missing(
                list(values), about.missing_ranges.get(name, []), about.missing_user_values.get(name, [])
            ),
            {
                as_text(as_value(code)): as_text(as_value(label))
                for code, label in labels.get(name, {}).items()
                if label
            },
        )
        for name, values in columns.items()
    ]
    return Table.of(list(columns), cells, len(cells[0]) if cells else 0)


def _without_missing(values: list[Any], ranges: list[dict[str, Any]], letters: list[str]) -> list[Any]:
    if not ranges and not letters:
        return values
    codes = (value for value in set(values) if isinstance(value, str | int | float))
    missing = {
        code for code in codes if code in letters or any(span["lo"] <= code <= span["hi"] for span in ranges)
    }
    return [_DECLARED_MISSING if value in missing else value for value in values]
