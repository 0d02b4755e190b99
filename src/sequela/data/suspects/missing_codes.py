"""Numbers such as 999 that probably stand for "unknown"."""

from typing import NamedTuple

import numpy as np

from sequela.core.arrays import Floats

_HIGH = {9, 77, 88, 97, 98, 99, 99.9, 99.99, 555, 666, 777, 888, 996, 997, 998, 999, 999.9, 999.99} | {
    7777, 8888, 9997, 9998, 9999, 77777, 88888, 99999, 999999, 9999999
}  # fmt: skip
_LOW = {-code for code in _HIGH} | {-1, -7, -8}
_DECIMALS, _LARGEST = 4, 1e15
"""Single precision keeps 99.9 as 99.90000153, so values are rounded, which a huge one would overflow."""


class SuspectCode(NamedTuple):
    value: float
    is_plain: bool
    """It lies so far from the other values that a drafted study declares it."""


def suspect_codes(values: Floats) -> list[SuspectCode]:
    """Customary codes at either end of the column that a wide gap parts from the other values."""
    ends = np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)
    if max(-ends[0], ends[1]) >= _LARGEST:
        return suspect_codes(values[np.abs(values) < _LARGEST])
    if not (ends[0].round(_DECIMALS) in _LOW or ends[1].round(_DECIMALS) in _HIGH):
        return []
    distinct, counts = np.unique(values[~np.isnan(values)].round(_DECIMALS), return_counts=True)
    first, stop = 0, len(distinct)
    while stop - first > 2 and distinct[stop - 1] in _HIGH:
        stop -= 1
    while stop - first > 2 and distinct[first] in _LOW:
        first += 1
    low, high = distinct[first], distinct[stop - 1]
    found = [
        SuspectCode(code, code < -9 or (code == -9 and high > 9))
        for code in distinct[:first].tolist()
        if (low >= 0 and (code < -1 or len(distinct) > 5)) or low - code > 3 * (high - low)
    ]
    for code, count in zip(distinct[stop:].tolist(), counts[stop:].tolist(), strict=True):
        if code - high > high - low and (code > 3 * high or count >= 3):
            found.append(SuspectCode(code, bool(code > 9 and code > 3 * high)))
        elif not found or found[-1].value < 0:
            high = code
    return found
