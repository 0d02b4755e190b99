"""Making the column dictionary from the cells and from what the study declares."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sequela.core.errors import InputError
from sequela.data.coding import Declarations
from sequela.data.column_types import WORDS_JUDGED, common_unit, inferred_type, words_of
from sequela.data.columns import Column, ColumnType
from sequela.data.declared import NOTHING_DECLARED, Declared
from sequela.data.limits import MOST_LEVELS
from sequela.data.reading.cells import Cells
from sequela.data.reading.dates import DateOrder, date_orders
from sequela.data.reading.numbers import (
    NumberStyle,
    bare_number,
    decimal_marks,
    is_number,
    may_group_by_point,
)
from sequela.data.reading.spelling import as_text, is_placeholder, label_key, natural_order, quoted
from sequela.data.reading.table import Table


class TooManyLevelsError(InputError):
    pass


def infer_columns(table: Table, names: Iterable[str]) -> tuple[Column, ...]:
    """The dictionary of these columns where nothing is declared."""
    return tuple(map(Dictionary(table).column, names))


@dataclass(frozen=True, eq=False)
class Dictionary:
    """Settles each column's type, levels and conventions. A column in doubt follows the rest of its file."""

    table: Table
    decimal: str | None = None
    date_order: DateOrder | None = None

    def column(
        self, name: str, declared: Declared = NOTHING_DECLARED, type: ColumnType | None = None
    ) -> Column:
        """`type` is what the column's role demands, if anything."""
        cells = self.table.cells(name)
        if len(cells.order) > 1 and not (declared.implied_type or declared.recode):
            declared = declared.model_copy(update={"type": "ordered", "levels": cells.order})
        column = Column(
            name,
            levels=declared.levels,
            declared_levels=bool(declared.levels),
            missing=declared.missing,
            recode=dict(declared.recode),
            blank=None if declared.blank in ("unknown", "") else declared.blank,
            range=declared.range,
            unit=declared.unit,
            bands=declared.bands,
        )
        words = words_of(cells, column)
        if words and not column.unit and (unit := common_unit(words, cells)):
            column = replace(column, unit=unit)
        kind = type or declared.implied_type or inferred_type(cells, column, words)
        if kind == "number":
            style = self.number_style(cells, [bare_number(word, column.unit)[0] for word in words])
            return replace(column, number_style=style) if style else column
        if kind == "date":
            return replace(column, type=kind, unit=declared.unit, date_order=self._date_order(cells))
        column = replace(
            column, type=kind, unit=declared.unit, levels=column.levels or _levels(cells, column)
        )
        return _with_value_labels(column, cells) if cells.labels else column

    def number_style(self, cells: Cells, words: Sequence[str] = ()) -> NumberStyle | None:
        """`words` are the column's cells that are not plain numbers; without them the file decides."""
        if self.decimal:
            return "1,234.5" if self.decimal == "." else "1.234,5"
        has_commas = any("," in word or word.count(".") > 1 for word in words)
        if not has_commas and self._file_marks != {","}:
            return None
        texts = [value for value in cells.distinct.values if isinstance(value, str)]
        own = decimal_marks([*texts, *words])
        marks = own or self._file_marks or (decimal_marks(self._first_texts) & {"."})
        if marks != {","}:
            return "1,234.5" if marks == {"."} else None
        return "1.234,5" if any(map(may_group_by_point, texts)) else "1234,5"

    def unsettled(self) -> list[str]:
        """The study's keys for the conventions that this file does not prove by itself."""
        marks = self._file_marks or decimal_marks(self._first_texts) & {"."}
        return [
            key for key, found in (("decimal", marks), ("date_order", self._file_orders)) if len(found) != 1
        ]

    def _date_order(self, cells: Cells) -> DateOrder | None:
        if self.date_order:
            return self.date_order
        orders = date_orders(cells.split.words)
        if not orders and not all(word[:4].isdigit() for word in cells.split.words if word):
            orders = self._file_orders
        return next(iter(orders)) if len(orders) == 1 else None

    @cached_property
    def _file_marks(self) -> set[str]:
        """What the columns that hold only numbers, some with commas, prove about the decimal mark."""
        marks: set[str] = set()
        for cells in self.table.columns.values():
            words = [word for word in cells.split.words[:100] if word and not is_placeholder(word)]
            if len(words) > 2 and all(is_number(bare_number(word)[0]) for word in words):
                marks |= decimal_marks(words)
        return marks

    @cached_property
    def _first_texts(self) -> list[str]:
        return [cells.at(row) for cells in self.table.columns.values() for row in range(min(len(cells), 20))]

    @cached_property
    def _file_orders(self) -> set[DateOrder]:
        return date_orders(
            word for cells in self.table.columns.values() for word in cells.split.words[:WORDS_JUDGED]
        )


def spellings_by_level(cells: Cells, column: Column) -> list[dict[str, int]]:
    """For each level, how many rows spell it in each way."""
    declared = Declarations(column, cells.labels)
    levels: dict[str, dict[str, int]] = defaultdict(dict)
    for value, count in zip(cells.distinct.values, cells.counts, strict=True):
        text = declared(as_text(value)) or ""
        label = cells.labels.get(text, text)
        if count and label and not is_placeholder(label, among_labels=True):
            spellings = levels[label_key(label)]
            spellings[label] = spellings.get(label, 0) + count
        if len(levels) > MOST_LEVELS:
            raise TooManyLevelsError(
                f"Column {quoted(column.name)} has more than {MOST_LEVELS:,} different labels, which is the "
                "limit. Leave it out, or merge its labels with `recode`."
            )
    return list(levels.values())


def _levels(cells: Cells, column: Column) -> tuple[str, ...]:
    """Each level in its commonest spelling, in an order that does not depend on the order of rows."""
    commonest = [
        min(each, key=lambda text: (-each[text], len(text), text))
        for each in spellings_by_level(cells, column)
    ]
    plain = [
        label_key(text) if text.endswith((".0", ".00")) and is_number(text) else text for text in commonest
    ]
    return tuple(sorted(plain, key=natural_order))


def _with_value_labels(column: Column, cells: Cells) -> Column:
    """Carry a file's value labels as recodings, so that a later file may hold the codes or the labels."""
    declared = Declarations(replace(column, levels=()), cells.labels)
    levels, carried = {label_key(level) for level in column.levels}, {}
    for code, label in cells.labels.items():
        meaning = declared(code)
        if meaning != code:
            carried[label] = meaning or ""
        if label_key(code) not in levels:
            carried[code] = label if meaning == code else meaning or ""
    return replace(column, recode=carried | column.recode)
