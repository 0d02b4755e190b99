"""Telling a column's type from its cells, where the study does not declare it."""

import re
from collections import Counter

import numpy as np

from sequela.core.arrays import Floats
from sequela.data.coding import Declarations
from sequela.data.columns import Column, ColumnType
from sequela.data.limits import MOST_LEVELS
from sequela.data.reading.cells import Cells
from sequela.data.reading.dates import is_date
from sequela.data.reading.numbers import bare_number, is_number, unit_of
from sequela.data.reading.spelling import as_text, is_placeholder

WORDS_JUDGED = 2_000
_MANY_NUMBERS = 10
_NAMES_DATE = re.compile(r"(?<![a-z])(date|dt|dob|dod)(?![a-z])|(?-i:Date)|日期", re.IGNORECASE)


def words_of(cells: Cells, column: Column) -> dict[str, int]:
    """Rows for each text that is neither a plain number nor a blank, once declarations are applied."""
    words: dict[str, int] = {}
    _, texts, _, counts = cells.split
    if any(texts):
        declared, step = Declarations(column, cells.labels), 1 + len(texts) // WORDS_JUDGED
        for word, count in zip(texts[::step], counts[::step], strict=True):
            if word and (text := declared(word)) and not is_placeholder(text):
                words[text] = words.get(text, 0) + count * step
    return words


def common_unit(words: dict[str, int], cells: Cells) -> str | None:
    """The unit of a column such as `70 kg`, `81.5 kg`, …"""
    if len(words) <= _MANY_NUMBERS or not (units := Counter(filter(None, map(unit_of, words)))):
        return None
    unit, count = units.most_common(1)[0]
    # Beside 45%, a bare 0.45 could be either.
    mixes_shares = unit == "%" and len(cells.split.plain())
    return unit if count > _MANY_NUMBERS and count > 0.9 * len(words) and not mixes_shares else None


def inferred_type(cells: Cells, column: Column, words: dict[str, int]) -> ColumnType:
    plain = cells.split.plain()
    if cells.is_categorical or (cells.labels and _is_mostly_labelled(plain, cells, column)):
        return "category"
    dates = sum(count for word, count in words.items() if is_date(word))
    if 2 * dates > sum(words.values()) + len(plain) or (
        _NAMES_DATE.search(column.name) and _may_be_dates(plain)
    ):
        return "date"
    meanings = filter(None, [*column.recode.values(), column.blank])
    if labels := {text for text in meanings if not is_number(text)} | words.keys():
        return "number" if _is_measured(plain, words, labels, column.unit) else "category"
    # Only placeholders are left, but a column of nothing but `x` or `Unknown` holds labels.
    has_label = any(word and not is_placeholder(word, among_labels=True) for word in cells.split.words)
    return "category" if has_label and not len(plain) and not column.recode else "number"


def _is_mostly_labelled(plain: Floats, cells: Cells, column: Column) -> bool:
    """A scale whose ends alone have value labels is a number."""
    declared, distinct = Declarations(column, cells.labels), np.unique(plain)[: MOST_LEVELS + 1]
    codes = [code for code in map(as_text, distinct.tolist()) if declared(code)]
    named = [code for code in codes if code in cells.labels and not is_placeholder(cells.labels[code])]
    return 2 * len(named) > len(codes)


def _may_be_dates(plain: Floats) -> bool:
    """Counts of days that have lost their format, or dates such as 20240131."""
    median = float(np.median(plain)) if len(plain) else 0
    return 10_000 < median < 62_000 or 19e6 < median < 21e6


def _is_measured(plain: Floats, words: dict[str, int], texts: set[str], unit: str | None) -> bool:
    bare = {text: bare_number(text, unit) for text in texts}
    strays = {text for text in texts if not is_number(bare[text][0])}
    bounds = sum(bare[text][1] for text in texts - strays)
    numbers = (len(np.unique(plain)) if len(plain) else 0) + len(texts - strays) - bounds
    if not strays:  # `<50` and `>=50` alone are two labels.
        return numbers > bounds
    # Stages 1, 2, 3 and 4a are labels; many measurements with a few stray words are numbers with errors.
    rows = sum(words.values()) + len(plain)
    are_strays_few = len(strays) <= 2 or 2 * sum(words.get(text, 0) for text in strays) < rows
    return are_strays_few and numbers > max(_MANY_NUMBERS, 2 * len(strays))
