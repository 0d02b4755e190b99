"""Numbers as people write them."""

import math
import re
from collections.abc import Iterable
from typing import Literal, TypeAlias

from sequela.data.reading.spelling import PLAIN_NUMBER

NumberStyle: TypeAlias = Literal["1,234.5", "1234,5", "1.234,5"]
"""Settles only what a cell cannot settle by itself: `1,234` and `1.234`."""

_ASCII = str.maketrans("０１２３４５６７８９．，＋－−–＜＞＝％’", "0123456789.,+---<>=%'")
_BOUND = re.compile(r"(?:[<>]=?|[≤≥≦≧]) ?(.+)|(.*[0-9])\+")
_EITHER_COMMA = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")
_EITHER_POINT = re.compile(r"[+-]?[1-9][0-9]{0,2}\.[0-9]{3}")
_DECIMAL_COMMA = re.compile(r"[+-]?[0-9]*,[0-9]+(?:[eE][+-]?[0-9]{1,3})?")
_COMMA_GROUPS = re.compile(r"[+-]?[1-9][0-9]{0,2}(?:,[0-9]{2,3})*,[0-9]{3}(?:\.[0-9]+)?")
_POINT_GROUPS = re.compile(r"[+-]?[1-9][0-9]{0,2}(?:\.[0-9]{3})+(?:,[0-9]+)?")
_SPACE_GROUPS = re.compile(r"[+-]?[1-9][0-9]{0,2}(?:[ '][0-9]{3})+(?:[.,][0-9]+)?")
_WITH_UNIT = re.compile(r"([$€£¥]) ?[0-9][0-9.,]*|[+-]?[0-9][0-9.,]* ?([^\s0-9.,+/:-][^\s]{0,11})")


class UnreadableError(ValueError):
    """A cell is not of its column's type. The message continues "'text' …"."""


class AmbiguousError(UnreadableError):
    """A cell can be read in two ways."""


def read_number(text: str, style: NumberStyle | None = None) -> float:
    text = _in_ascii(text)
    if style == "1.234,5" and _EITHER_POINT.fullmatch(text):
        plain = text.replace(".", "")
    elif PLAIN_NUMBER.fullmatch(text):
        plain = text
    elif _EITHER_COMMA.fullmatch(text):
        if style is None:
            raise AmbiguousError("may have a decimal comma or a thousands separator")
        plain = text.replace(",", "" if style == "1,234.5" else ".")
    elif _COMMA_GROUPS.fullmatch(text):
        plain = text.replace(",", "")
    elif _DECIMAL_COMMA.fullmatch(text) or _POINT_GROUPS.fullmatch(text):
        plain = text.replace(".", "").replace(",", ".")
    elif _SPACE_GROUPS.fullmatch(text):
        plain = re.sub("[ ']", "", text).replace(",", ".")
    else:
        raise UnreadableError("is not a number")
    if math.isinf(number := float(plain)):
        raise UnreadableError("is too large a number")
    return number


def is_number(text: str) -> bool:
    if text[:1].isalpha():
        return False
    try:
        read_number(text, "1234,5")
    except UnreadableError:
        return False
    return True


def bare_number(text: str, unit: str | None = None) -> tuple[str, bool]:
    """The text without its unit and without the sign of a bound (`>50`, `90+`), and whether it had one."""
    text = _in_ascii(text)
    if unit:
        text = text.removesuffix(unit).removeprefix(unit).strip()
    bound = _BOUND.fullmatch(text)
    return (bound[1] or bound[2], True) if bound else (text, False)


def unit_of(text: str) -> str | None:
    match = _WITH_UNIT.fullmatch(_in_ascii(text))
    return (match[1] or match[2]) if match else None


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks that these spellings prove to be in use."""
    marks = set()
    for text in texts:
        if _EITHER_COMMA.fullmatch(text) or _EITHER_POINT.fullmatch(text):
            continue
        if _COMMA_GROUPS.fullmatch(text) or ("." in text and PLAIN_NUMBER.fullmatch(text)):
            marks.add(".")
        elif _DECIMAL_COMMA.fullmatch(text) or _POINT_GROUPS.fullmatch(text):
            marks.add(",")
    return marks


def may_group_by_point(text: str) -> bool:
    return bool(_EITHER_POINT.fullmatch(text))


def _in_ascii(text: str) -> str:
    return text if text.isascii() else text.translate(_ASCII)
