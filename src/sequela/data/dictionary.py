"""Making the column dictionary from the cells and from what the study declares."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sequela.core.errors import InputError
from sequela.data.coding import Declarations
from sequela.data.columns import Column, ColumnType
from sequela.data.declared import Declared
from sequela.data.limits import MOST_LEVELS
from sequela.data.reading.cells import Cells
from sequela.data.reading.dates import DateOrder, date_orders, is_date
from sequela.data.reading.numbers import (
    NumberStyle,
    bare_number,
    decimal_marks,
    is_number,
    may_group_by_point,
    unit_of,
)
from sequela.data.reading.spelling import as_text, is_placeholder, label_key, natural_order, quoted
from sequela.data.reading.table import Table

FEWEST_SHOWN = 5
"""A label or a value that fewer rows share could point to a patient."""
_MANY_NUMBERS = 10
_WORDS_JUDGED = 2_000
_NOTHING_DECLARED = Declared()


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
        self, name: str, declared: Declared = _NOTHING_DECLARED, type: ColumnType | None = None
    ) -> Column:
        """`type` is what the column's role demands, if anything."""
        cells = self.table.cells(name)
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
        words = _words(cells, column)
        if words and not column.unit and (unit := _common_unit(words, cells)):
            column = replace(column, unit=unit)
        kind = type or declared.implied_type or _inferred_type(cells, column, words)
        if kind == "number":
            style = self._number_style(cells, [bare_number(word, column.unit)[0] for word in words])
            return replace(column, number_style=style) if style else column
        column = replace(column, type=kind, unit=declared.unit)
        if kind == "date":
            return replace(column, date_order=self._date_order(cells))
        if not column.levels:
            column = replace(column, levels=_levels(cells, column))
        return _with_value_labels(column, cells)

    def _number_style(self, cells: Cells, words: list[str]) -> NumberStyle | None:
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
            word for cells in self.table.columns.values() for word in cells.split.words[:_WORDS_JUDGED]
        )


def spellings_by_level(cells: Cells, column: Column) -> list[Counter[str]]:
    """For each level, how many rows spell it in each way."""
    declared = Declarations(column, cells.labels)
    values, index = cells.distinct
    levels: dict[str, Counter[str]] = defaultdict(Counter)
    for value, count in zip(values, np.bincount(index, minlength=len(values)).tolist(), strict=True):
        text = declared(as_text(value)) or ""
        label = cells.labels.get(text, text)
        if label and not is_placeholder(label, among_labels=True):
            levels[label_key(label)][label] += count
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
    """Carry a file's value labels as recodings, so that a later file may hold the bare codes."""
    if not cells.labels:
        return column
    bare, levels = Declarations(column, {}), {label_key(level) for level in column.levels}
    labelled = Declarations(column, cells.labels)
    carried = {}
    for code, label in cells.labels.items():
        if bare(code) == code and label_key(code) not in levels:
            meaning = labelled(code)
            carried[code] = label if meaning == code else meaning or ""
    return replace(column, recode=carried | column.recode)


def _words(cells: Cells, column: Column) -> Counter[str]:
    """Rows for each text that is neither a plain number nor a blank, once declarations are applied."""
    words: Counter[str] = Counter()
    if any(cells.split.words):
        declared = Declarations(column, cells.labels)
        step = 1 + len(cells.split.words) // _WORDS_JUDGED
        for word, count in zip(cells.split.words[::step], cells.split.counts()[::step], strict=True):
            if word and (text := declared(word)) and not is_placeholder(text):
                words[text] += count * step
    return words


def _common_unit(words: Counter[str], cells: Cells) -> str | None:
    """The unit of a column such as `70 kg`, `81.5 kg`, …"""
    units = Counter(unit for word in words if (unit := unit_of(word)))
    if not units:
        return None
    unit, count = units.most_common(1)[0]
    # Beside 45%, a bare 0.45 could be either.
    mixes_shares = unit == "%" and not np.isnan(cells.split.numbers).all()
    return unit if count > _MANY_NUMBERS and count > 0.9 * len(words) and not mixes_shares else None


def _inferred_type(cells: Cells, column: Column, words: Counter[str]) -> ColumnType:
    declared = Declarations(column, cells.labels)
    meanings = [*column.recode.values(), column.blank or ""]
    labels = [text for text in meanings if text and not is_number(text) and not is_date(text)]
    if not (words or labels or cells.labels):
        is_only_words = np.isnan(cells.split.numbers).all() and any(
            word and not is_placeholder(word, among_labels=True) for word in cells.split.words
        )
        return "category" if is_only_words else "number"
    plain = cells.split.numbers[~np.isnan(cells.split.numbers)]
    distinct = np.unique(plain)
    if cells.labels and len(distinct) <= MOST_LEVELS:
        codes = [code for code in map(as_text, distinct.tolist()) if declared(code)]
        named = [code for code in codes if code in cells.labels and not is_placeholder(cells.labels[code])]
        if 2 * len(named) > len(codes):
            return "category"
    if 2 * sum(count for word, count in words.items() if is_date(word)) > words.total() + len(plain):
        return "date"

    bare = {word: bare_number(word, column.unit) for word in words}
    others = {word for word in words if not is_number(bare[word][0])} | set(labels)
    bounds = sum(bare[word][1] for word in words.keys() - others)
    numbers = len(distinct) + len(words.keys() - others) - bounds
    if not others:  # `<50` and `>=50` alone are two labels.
        return "number" if numbers > bounds or not words else "category"
    # Stages 1, 2, 3 and 4a are labels; many measurements with a few stray words are numbers with errors.
    stray_rows = sum(words[word] for word in others)
    is_measured = numbers > max(_MANY_NUMBERS, 2 * len(others)) and 2 * stray_rows < words.total() + len(
        plain
    )
    return "number" if is_measured else "category"
