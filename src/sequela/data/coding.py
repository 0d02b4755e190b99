"""From one column's cells to numbers, by the column dictionary alone: no cell affects another."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from sequela.core.arrays import Bools, Floats, Ints32
from sequela.data.columns import Column
from sequela.data.reading.cells import Cells
from sequela.data.reading.dates import decimal_years, read_date, stands_for_no_date
from sequela.data.reading.numbers import AmbiguousError, UnreadableError, bare_number, read_number
from sequela.data.reading.spelling import PLAIN_NUMBER, as_text, is_placeholder, label_key

RemarkKind: TypeAlias = Literal["declared", "placeholder", "bound", "new label", "unreadable", "ambiguous"]
UNREAD: tuple[RemarkKind, ...] = ("unreadable", "ambiguous")


class Remark(NamedTuple):
    """What was untidy about one spelling."""

    kind: RemarkKind
    text: str
    reason: str = ""


@dataclass(frozen=True, eq=False)
class Coded:
    values: Floats
    """As `Column` describes, but a date is in days. NaN where blank or unreadable."""
    remarks: dict[int, Remark]
    index: Ints32
    """Each row's key in `remarks`, if it has one."""

    def remarked(self, *kinds: RemarkKind) -> Bools:
        keys = [key for key, remark in self.remarks.items() if remark.kind in kinds]
        return np.isin(self.index, keys) if keys else np.zeros(len(self.index), dtype=bool)

    def remarks_by_row(self, *kinds: RemarkKind) -> Iterator[tuple[int, Remark]]:
        if self.remarks:
            rows = np.flatnonzero(self.remarked(*kinds))
            yield from zip(
                rows.tolist(), map(self.remarks.__getitem__, self.index[rows].tolist()), strict=True
            )

    def as_predictor(self, column: Column) -> Floats:
        return decimal_years(self.values) if column.type == "date" else self.values


class Declarations:
    """A column's missing codes, recodings and meaning of blank, applied to one cell's text."""

    def __init__(self, column: Column, labels: dict[str, str]) -> None:
        self._column, self._labels = column, labels
        self._missing = {label_key(code) for code in column.missing}
        self._recode = {label_key(old): new for old, new in column.recode.items()}

    def __call__(self, text: str) -> str | None:
        """The text to read in its place, or None for a declared missing code."""
        if not text:
            return self._column.blank or ""
        if not (self._missing or self._recode):
            return text
        if text in self._column.levels and self._column.declared_levels and text not in self._column.missing:
            return self._column.recode.get(text, text)
        label = self._labels.get(text, text)
        if label_key(text) in self._missing or label_key(label) in self._missing:
            return None
        # Two files may number their value labels differently, so a known label outranks its code.
        is_known_label = label != text and find_level(label, self._column.levels) is not None
        for spelling in [label] if is_known_label else [label, text]:
            new = self._column.recode.get(spelling, self._recode.get(label_key(spelling)))
            if new is not None:
                return new or None
        return text

    def numbers(self) -> list[str]:
        """The plain numbers that do not stand for themselves."""
        labelled = [
            code for code, label in self._labels.items() if is_placeholder(label) or self(code) != code
        ]
        return [key for key in (*self._missing, *self._recode, *labelled) if PLAIN_NUMBER.fullmatch(key)]


def code_cells(cells: Cells, column: Column) -> Coded:
    if column.type == "number":
        return _code_numbers(cells, column)
    declared = Declarations(column, cells.labels)
    values, index = cells.distinct
    read = (
        partial(_read_date, column)
        if column.type == "date"
        else partial(_read_label, column, _level_codes(column.levels), cells.labels)
    )
    codes, remarks = [], {}
    for place, value in enumerate(values):
        text = declared(as_text(value))
        code, remark = read(text) if text else _blank(text, as_text(value))
        codes.append(code)
        if remark:
            remarks[place] = remark
    return Coded(np.array(codes, dtype=float).take(index), remarks, index)


def find_level(label: str, levels: tuple[str, ...]) -> int | None:
    """The level spelled so, or the only one that differs from the label just in spelling."""
    return _level_codes(levels).find(label)


class _LevelCodes(NamedTuple):
    exact: dict[str, int]
    by_key: dict[str, int]

    def find(self, label: str) -> int | None:
        return self.exact[label] if label in self.exact else self.by_key.get(label_key(label))


@lru_cache(maxsize=1024)
def _level_codes(levels: tuple[str, ...]) -> _LevelCodes:
    keys = [label_key(level) for level in levels]
    counts = Counter(keys)
    exact = {level: code for code, level in enumerate(levels)}
    return _LevelCodes(exact, {key: code for code, key in enumerate(keys) if counts[key] == 1})


def _code_numbers(cells: Cells, column: Column) -> Coded:
    numbers, words, index, _ = (
        cells.split_by_value(read_text=False) if column.number_style == "1.234,5" else cells.split
    )
    if not (words or column.missing or column.recode or cells.labels):
        return Coded(numbers, {}, index)
    declared = Declarations(column, cells.labels)
    codes = declared.numbers()
    for code in codes:
        # Stata and Parquet keep 99.9 in single precision, as 99.90000153.
        is_code = np.isclose(numbers, float(code), rtol=1e-7 if float(code) % 1 else 0, atol=0)
        index = np.where(is_code, np.int32(len(words)), index)
        words = [*words, code]
    read = [_read_number(word, column, declared, cells.labels) for word in words]
    if codes or not all(math.isnan(value) for value, _ in read):
        numbers = np.where(index < 0, numbers, np.take([value for value, _ in read], index))
    return Coded(numbers, {place: remark for place, (_, remark) in enumerate(read) if remark}, index)


def _blank(text: str | None, original: str) -> tuple[float, Remark | None]:
    return math.nan, Remark("declared", original) if text is None else None


def _read_number(
    word: str, column: Column, declared: Declarations, labels: dict[str, str]
) -> tuple[float, Remark | None]:
    text = declared(word)
    if not text:
        return _blank(text, word)
    if text == word and is_placeholder(labels.get(text, text)):
        return math.nan, Remark("placeholder", labels.get(text, text))
    bare, is_bound = bare_number(text, column.unit)
    try:
        number = _number({"true": "1", "false": "0"}.get(bare.lower(), bare), column)
    except UnreadableError as error:
        return _unread(text, error)
    if text == word and not is_bound and declared(as_text(number)) is None:  # Such as 99,9 for the code 99.9.
        return _blank(None, word)
    return number, Remark("bound", text) if is_bound else None


def _number(text: str, column: Column) -> float:
    """Where training never met `1,234`, the usual range may still rule out one of its two readings."""
    try:
        return read_number(text, column.number_style)
    except AmbiguousError:
        low, high = sorted(map(abs, column.usual or (0, 0)))
        readings = (read_number(text, "1234,5"), read_number(text, "1,234.5"))
        match [number for number in readings if low / 10 <= abs(number) <= high * 10]:
            case [number]:
                return number
        raise


def _read_date(column: Column, text: str) -> tuple[float, Remark | None]:
    try:
        if is_placeholder(text) or stands_for_no_date(days := read_date(text, column.date_order)):
            return math.nan, Remark("placeholder", text)
    except UnreadableError as error:
        return _unread(text, error)
    return days, None


def _read_label(
    column: Column, codes: _LevelCodes, labels: dict[str, str], text: str
) -> tuple[float, Remark | None]:
    label = labels.get(text, text)
    for spelling in (label, text):
        if (code := codes.find(spelling)) is not None:
            return code, None
    if is_placeholder(label, among_labels=True):
        return math.nan, Remark("placeholder", label)
    return len(column.levels) if column.type == "category" else math.nan, Remark("new label", label)


def _unread(text: str, error: UnreadableError) -> tuple[float, Remark]:
    return math.nan, Remark(
        "ambiguous" if isinstance(error, AmbiguousError) else "unreadable", text, str(error)
    )
