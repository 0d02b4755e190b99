"""When two spellings are one thing."""

import datetime
import math
import numbers
import re
import string
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any, TypeAlias

Value: TypeAlias = str | int | float
"""A cell: tidy text, "" if empty, or a number that its source typed as one."""

PLAIN_NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?")

_INVISIBLE = re.compile(
    r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069"
    r"\ud800-\udfff\ufeff\ufffe\uffff]"
)
_FORMULA_GUARD = re.compile(r"^'(?=[=+@-])")
"""The apostrophe that keeps a spreadsheet from taking text for a formula."""
_COUNTING_DIGIT, _DIGITS = re.compile("[1-9]"), re.compile("([0-9]{1,18})")
_NEVER_LABELS = frozenset({
    "na", "n/a", "n.a", "nan", "nat", "<na>", "null", ".", "?", "#n/a", "#null!", "#value!", "#div/0!",
    "#ref!", "#num!", "#name?", "[not available]", "[not applicable]", "[not evaluated]", "[unknown]",
    "[discrepancy]", "[pending]", "blank(s)", "--", "\\n", "0000-00-00", "#spill!", "#calc!",
})  # fmt: skip
_NEVER_NUMBERS = _NEVER_LABELS | {
    "-", "---", "–", "—", "..", "...", "*", "??", "x", "nd", "n.d", "n/d", "nk", "n/k", "nr", "unk",
    "unknown", "not known", "missing", "not available", "not done", "not applicable", "not recorded",
    "not reported", "not measured", "not assessed", "not tested", "no data", "pending", "refused",
    "not performed", "not evaluated", "not stated", "not specified", "not documented", "don't know",
    "inf", "-inf", "+inf", "infinity", "-infinity", "不詳", "不明", "未知",
    *(f".{letter}" for letter in string.ascii_lowercase),
}  # fmt: skip


def tidy(text: str) -> str:
    """The text as it looks: composed accents, single spaces, and nothing that steers a terminal."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


def as_value(cell: object) -> Value:
    """Any Python object that a reader or a frame hands over, as a cell."""
    if isinstance(cell, str):
        return tidy(cell)
    if isinstance(cell, float):
        return float(cell) if math.isfinite(cell) else "" if math.isnan(cell) else str(float(cell))
    if isinstance(cell, bool):
        return str(cell)
    if isinstance(cell, int | numbers.Integral):
        return int(cell) if abs(int(cell)) < 10**300 else "inf"
    if isinstance(cell, numbers.Real | Decimal):
        return as_value(float(cell))
    if isinstance(cell, bytes):
        return tidy(cell.decode(errors="replace"))
    text = "" if cell is None else tidy(str(cell))
    if isinstance(cell, datetime.datetime):
        text = text.removesuffix(" 00:00:00")
    return "" if text in ("NaT", "<NA>") else text


def as_text(value: Value) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def as_texts(cells: Sequence[Any]) -> list[str]:
    """Each cell as text. Most are tidy text already, which one look at them all together shows."""
    if set(map(type, cells)) == {str}:
        joined = "|".join(cells)
        if tidy(joined) == joined and " |" not in joined and "| " not in joined:
            return list(cells)
    return [as_text(as_value(cell)) for cell in cells]


@lru_cache(maxsize=1 << 14)
def label_key(label: str) -> str:
    """What `Male`, `male ` and `Male.` share, or `3`, `3.0` and `3,0`, or `TRUE` and `1`."""
    key = _folded(label)
    number = re.sub(r",(0+)$", r".\1", key) if "," in key and not key.endswith(",000") else key
    if PLAIN_NUMBER.fullmatch(number):
        return as_text(float(number) + 0.0) if len(number) < 16 or not number.isdigit() else number
    if len(key) > 1 and key[-1] == "." and key[-2].isalnum():
        key = key[:-1]
    return {"true": "1", "false": "0"}.get(key, key)


def name_key(name: str) -> str:
    """What the headers `Patient ID`, `patient_id` and `PatientId` share."""
    return _folded(name).replace(" ", "").replace("_", "").replace(".", "")


def _folded(text: str) -> str:
    return _FORMULA_GUARD.sub("", tidy(unicodedata.normalize("NFKC", text)).casefold())


def is_placeholder(text: str, *, among_labels: bool = False) -> bool:
    """Whether the text stands for no value. `Unknown` and `-` do among numbers, but can be real labels."""
    if _COUNTING_DIGIT.search(text):  # Spares a million ids the slow key.
        return False
    return label_key(text) in (_NEVER_LABELS if among_labels else _NEVER_NUMBERS)


def natural_order(label: str) -> tuple[float, list[str | int], str]:
    """A sort key that puts 9 before 10 and T2 before T10."""
    key = label_key(label)
    parts = _DIGITS.split(key)
    number = float(key) if PLAIN_NUMBER.fullmatch(key) else math.inf
    return number, [int(part) if i % 2 else part for i, part in enumerate(parts)], label


def quoted(text: str) -> str:
    """A user's text inside a message."""
    text = tidy(text)
    return f"'{text if len(text) <= 80 else text[:77] + '...'}'"
