"""Columns that record something which happened during follow-up."""

import re

import numpy as np

from sequela.core.arrays import Bools, Floats
from sequela.data.columns import Column
from sequela.data.suspects.headers import names_follow_up, names_later_status

_VITAL_STATUS = re.compile(r"alive|dead|died|deceased|0:living|1:deceased", re.IGNORECASE)
"""A bare "living" is left out, as it also describes an organ's donor."""
_SOON, _A_LIFETIME = 90, 15 * 365
"""In days. The first lets primary treatment pass; the second tells a date of birth from a baseline."""


def records_follow_up(column: Column, values: Floats) -> bool:
    """Whether the header or the labels are those of a length of follow-up, or of a status at its end."""
    if column.type == "number" and names_follow_up(column.name) and len(np.unique(values)) > 5:
        return True
    return names_later_status(column.name) or sum(map(bool, map(_VITAL_STATUS.fullmatch, column.levels))) > 1


def later_event_columns(
    columns: dict[str, Floats], dates: dict[str, Floats], start: Floats | None
) -> dict[str, str]:
    """Column → a date that only some patients have, that falls after baseline, and that the column follows.

    `Cause of death` is filled in, and `Status` is `Dead`, just where there is a `Date of death`. Without a
    `start`, any date that nearly everyone has may be the baseline.
    """
    baselines = (
        [start] if start is not None else [each for each in dates.values() if np.isnan(each).mean() < 0.05]
    )
    found: dict[str, str] = {}
    for date_name, date in dates.items():
        has_date = ~np.isnan(date)
        if (
            has_date.sum() >= 10
            and has_date.mean() < 0.95
            and any(_is_later(date, each) for each in baselines)
        ):
            found |= {name: date_name for name, values in columns.items() if _follows(values, has_date)}
    return found


def _is_later(date: Floats, baseline: Floats) -> bool:
    lags = date - baseline
    lags = lags[~np.isnan(lags)]
    return len(lags) > 0 and _SOON < float(np.median(lags)) < _A_LIFETIME


def _follows(values: Floats, has_date: Bools) -> bool:
    """Whether the column has one value, or a blank, just where there is no date."""
    without = values[~has_date]
    usual = np.sort(without)[len(without) // 2]
    differs = ~np.isnan(values) if np.isnan(usual) else values != usual
    return np.count_nonzero(differs != has_date) <= 0.1 * min(has_date.sum(), (~has_date).sum())
