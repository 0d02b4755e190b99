"""Dates as people write them. A date is a count of days from 1970; the time of day is dropped."""

import datetime
import re
from collections.abc import Iterable
from typing import Literal, TypeAlias

import numpy as np

from sequela.core.arrays import Floats
from sequela.data.reading.numbers import AmbiguousError, UnreadableError

DateOrder: TypeAlias = Literal["dmy", "mdy"]

_EPOCH = datetime.date(1970, 1, 1).toordinal()
_SERIAL, _SERIAL_OF_1970 = re.compile(r"[0-9]{5}(\.[0-9]+)?"), 25_569
"""A spreadsheet's count of days. Smaller counts are refused, since SAS and Stata count from 1960."""
_SHORTEST, _YEAR_DIGITS = 5, re.compile(r"\d\d")
"""What every spelling below has, and most labels lack."""
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_CLOCK = r"(?:(?:,? |t|:)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:z|utc|gmt|[+-]\d\d:?\d\d)?)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY, _MONTH, _YEAR = r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<m>[a-z]{3,9})\.?", r"(?P<y>\d{4}|\d\d)"
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{{4}}|\d\d){_CLOCK}")
_SETTLED = [
    re.compile(_WEEKDAY + pattern + _CLOCK)
    for pattern in (
        r"(?P<y>\d{4})[-/.年] ?(?P<m>\d\d?)[-/.月] ?(?P<d>\d\d?)日?",
        r"(?P<y>(?:19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)",
        rf"{_DAY}[-/ ]?{_MONTH},?[-/ ]?{_YEAR}",
        rf"{_MONTH}[-/ ]{_DAY},?[-/ ]{_YEAR}",
        rf"(?P<y>\d{{4}})[-/ ]{_MONTH}[-/ ]{_DAY}",
    )
]


def read_date(text: str, order: DateOrder | None = None) -> float:
    """Days from 1970. With an `order`, a date that only fits the other order is refused, never swapped."""
    text = text.lower()
    if _SERIAL.fullmatch(text) and 0 <= (days := int(text[:5]) - _SERIAL_OF_1970) < 36_500:
        return float(days)
    for pattern in _SETTLED:
        if match := pattern.fullmatch(text):
            return _days(match["y"], match["m"], match["d"])
    if not (match := _YEAR_LAST.fullmatch(text)):
        raise UnreadableError("is not a date")
    first, _, second, year = match.groups()
    order = order or _own_order(match)
    if order is None and int(first) != int(second):
        raise AmbiguousError("may have the day or the month first")
    return _days(year, first, second) if order == "mdy" else _days(year, second, first)


def stands_for_no_date(days: float) -> bool:
    """Databases fill an empty date with their first day, about 1900-01-01, or with one such as 9999-12-31."""
    day = datetime.date.fromordinal(int(days) + _EPOCH)
    return day.year >= 2900 or datetime.date(1899, 12, 30) <= day <= datetime.date(1900, 1, 1)


def may_be_day_counts(distinct: Floats) -> bool:
    """Whether sorted numbers all lie among a spreadsheet's days of 1970 to 2039, as few measurements do."""
    return bool(distinct[0] >= _SERIAL_OF_1970 and distinct[-1] < 2 * _SERIAL_OF_1970)


def is_date(text: str) -> bool:
    if len(text) < _SHORTEST or not _YEAR_DIGITS.search(text):
        return False
    try:
        read_date(text)
    except UnreadableError as error:
        return isinstance(error, AmbiguousError)
    return True


def date_orders(texts: Iterable[str]) -> set[DateOrder]:
    """The orders of day and month that these spellings prove to be in use."""
    matches = filter(None, (_YEAR_LAST.fullmatch(text.lower()) for text in texts))
    return {order for match in matches if (order := _own_order(match))}


def decimal_years(days: Floats) -> Floats:
    """Dates as years with a fraction, whose whole part is the calendar year."""
    day = np.nan_to_num(days).astype("datetime64[D]")
    year = day.astype("datetime64[Y]")
    first, following = year.astype("datetime64[D]"), (year + 1).astype("datetime64[D]")
    return np.where(np.isnan(days), np.nan, 1970 + year.astype(float) + (day - first) / (following - first))


def _own_order(match: re.Match[str]) -> DateOrder | None:
    first, separator, second, _ = match.groups()
    if int(second) > 12:
        return "mdy"
    # No country writes the month first with points.
    return "dmy" if int(first) > 12 or separator == "." else None


def _days(year: str, month: str, day: str) -> float:
    full_year = int(year)
    if len(year) == 2:  # A patient's dates lie in the past.
        full_year += 2000 if 2000 + full_year <= datetime.date.today().year else 1900
    named = [number for number, name in enumerate(_MONTHS, 1) if name.startswith(month)]
    try:
        return float(
            datetime.date(full_year, named[0] if named else int(month), int(day)).toordinal() - _EPOCH
        )
    except ValueError:
        raise UnreadableError(
            "is not a date in the calendar, with day and month in this column's order"
        ) from None
