"""The data as one study reads it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sequela.core.arrays import Bools, Floats
from sequela.core.errors import InputError
from sequela.core.privacy import FEWEST_SHOWN
from sequela.core.text import counted, listed
from sequela.data.coding import UNREAD, Coded, code_cells
from sequela.data.columns import Column, ColumnType
from sequela.data.declared import NOTHING_DECLARED, Declared
from sequela.data.dictionary import Dictionary, spellings_by_level
from sequela.data.encoding import outside_range
from sequela.data.reading import Table, read_cells
from sequela.data.reading.cells import Cells
from sequela.data.reading.spelling import is_placeholder, quoted
from sequela.study.spec import Study


@dataclass(frozen=True, eq=False)
class Read:
    """One column, coded for every row of the file."""

    column: Column
    cells: Cells
    coded: Coded

    @property
    def values(self) -> Floats:
        return self.coded.values

    @cached_property
    def merged_spellings(self) -> list[dict[str, int]]:
        """For each level that is spelled in several ways, the rows of each."""
        return [each for each in spellings_by_level(self.cells, self.column) if len(each) > 1]

    def checked(self, rows: Bools) -> Floats:
        """The values, or an `InputError` if one of these rows has a cell that cannot be used."""
        if problem := self.problem(rows):
            raise InputError(problem)
        return self.values

    def problem(self, rows: Bools) -> str | None:
        column = self.column
        kinds = (*UNREAD, "new label") if column.declared_levels else UNREAD
        if bad := [(row, remark) for row, remark in self.coded.remarks_by_row(*kinds) if rows[row]]:
            row, (kind, text, reason) = bad[0]
            if kind == "new label":
                reason, remedy = "is not among its `levels`", "Add it there, or to `missing` or `recode`"
            elif kind == "ambiguous":
                keys = 'date_order = "dmy" or "mdy"' if column.type == "date" else 'decimal = "," or "."'
                reason, remedy = (
                    f"is ambiguous: it {reason}",
                    f"Say which with {keys} at the top of the study",
                )
            else:
                remedy = (
                    f"Correct the cell, or set `missing`, `recode` or `type` under {table_of(column.name)}"
                )
            others = listed((f"{other + 1} ({quoted(remark.text)})" for other, remark in bad[1:]), 4)
            also = f" See also rows {others}." if bad[1:] else ""
            return f"Column {quoted(column.name)}, row {row + 1}: {quoted(text)} {reason}.{also} {remedy}."
        if column.range:
            values = self.coded.as_predictor(column)
            if (outside := rows & ((values < column.range[0]) | (values > column.range[1]))).any():
                return (
                    f"Column {quoted(column.name)}, {name_rows(outside)}: "
                    f"{outside_range(values[outside][0], column)}. Correct the data, or change `range` or "
                    f"`missing` under {table_of(column.name)}."
                )
        return None


class Source:
    """Columns go by the study's spelling of their names, and each is coded once."""

    def __init__(self, study: Study, data: Any = None, *, strict: bool = True) -> None:
        """Unless `strict`, columns that only a new model would need may be absent."""
        if data is None and study.data is None:
            raise InputError('The study names no data. Add a line such as data = "cohort.csv" at its top.')
        table = read_cells(study.data if data is None else data, study.sheet, study.encoding)
        if strict:
            table.require(study.named_columns())
        if not table.rows:
            raise InputError("The data has a header but no rows.")
        self.study = study
        self.table = _spelled_as_in(study, table)
        self.dictionary = Dictionary(self.table, study.decimal, study.date_order)
        self._read: dict[tuple[str, ColumnType | None], Read] = {}

    def declared(self, name: str) -> Declared:
        return self.study.columns.get(name, NOTHING_DECLARED)

    def read(self, name: str, type: ColumnType | None = None) -> Read:
        """`type` is what the column's role demands; by default it is declared or inferred."""
        if (name, type) not in self._read:
            self._read[name, type] = self.read_as(self.dictionary.column(name, self.declared(name), type))
        return self._read[name, type]

    def read_as(self, column: Column) -> Read:
        cells = self.table.cells(column.name)
        return Read(column, cells, code_cells(cells, column))

    def ids(self, name: str) -> list[str]:
        """As written, so that 007 and 7 are two patients; "" where the id is unknown."""
        missing = self.declared(name).missing
        return self.table.cells(name).text(lambda id: "" if id in missing or is_placeholder(id) else id)


def _spelled_as_in(study: Study, table: Table) -> Table:
    spellings: dict[str, str] = {}
    for name in study.named_columns():
        if (header := table.find(name)) and spellings.setdefault(header, name) != name:
            raise InputError(
                f"The study spells one column both {quoted(spellings[header])} and {quoted(name)}. Use one "
                "spelling."
            )
    return table.renamed(spellings)


def name_rows(rows: Bools) -> str:
    """Such as "row 14" or "3 rows (2, 7, 9)", counting data rows from 1."""
    numbers = (np.flatnonzero(rows) + 1).tolist()
    return (
        f"row {numbers[0]}" if len(numbers) == 1 else f"{counted(len(numbers), 'row')} ({listed(numbers, 5)})"
    )


def how_many(rows: Bools, noun: str) -> str:
    """A count that is safe in the shareable report."""
    count = int(rows.sum())
    return counted(count, noun) if count >= FEWEST_SHOWN else f"fewer than {FEWEST_SHOWN} {noun}s"


def table_of(name: str) -> str:
    """The heading under which a study declares things about this column."""
    import tomlkit  # Only a message needs it.

    return f"[columns.{tomlkit.key(name).as_string()}]"
