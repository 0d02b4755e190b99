"""Columns that a new table seems to record differently from the one that a model learned from."""

import math
from collections.abc import Sequence

import numpy as np

from sequela.core.arrays import Floats
from sequela.core.privacy import FEWEST_SHOWN
from sequela.core.text import listed
from sequela.data.columns import Column
from sequela.data.encoding import plausible_range, span_in_words
from sequela.data.reading.spelling import quoted

# A few odd cells are ordinary, and each row's own note covers them.
SUSPICIOUS_SHARE = 0.2
# Rare levels that the model pooled are ordinary too: among many, or where no known level has gone missing.
FEW_LEVELS, SUSPICIOUS_SHARE_OF_MANY_LEVELS, SUSPICIOUS_SHARE_BESIDE_ALL_LEVELS = 10, 0.8, 0.5


def mismatches(x: Floats, columns: Sequence[Column]) -> list[str]:
    """A warning for each such column of these coded rows. It quotes no cell, so a report may show it."""
    if len(x) < FEWEST_SHOWN:
        return []
    limits = [_expected_codes(column) for column in columns]
    lows, highs = np.array(limits).reshape(-1, 2).T
    blanks, strays = np.isnan(x).sum(axis=0), ((x < lows) | (x > highs)).sum(axis=0)
    warnings = []
    for column, codes, blank, stray in zip(columns, x.T, blanks.tolist(), strays.tolist(), strict=True):
        name = quoted(column.name)
        if stray >= FEWEST_SHOWN and _exceeds(stray, len(x) - blank, _suspicious_share(column, codes)):
            warnings.append(
                f"In {name}, {stray / (len(x) - blank):.0%} of the values {_strangeness(column)} If this "
                "data records them in another way, the predictions are wrong until it is changed to match."
            )
        elif blank == len(x) or (not column.had_blanks and blank >= max(len(x) / 2, FEWEST_SHOWN)):
            unknown = " or has labels that the model does not know" if column.type == "ordered" else ""
            warnings.append(
                f"{name} is blank{unknown} in {blank / len(x):.0%} of the rows, so they are predicted "
                "without it."
            )
    return warnings


def _suspicious_share(column: Column, codes: Floats) -> float:
    if len(column.levels) > FEW_LEVELS:
        return SUSPICIOUS_SHARE_OF_MANY_LEVELS
    has_all_levels = column.levels and np.isin(np.arange(len(column.levels)), codes).all()
    return SUSPICIOUS_SHARE_BESIDE_ALL_LEVELS if has_all_levels else SUSPICIOUS_SHARE


def _exceeds(count: int, values: int, share: float) -> bool:
    """By two standard errors, since a short file passes a share by chance; or as far as it can."""
    return count >= min(share * values + 2 * math.sqrt(values * share * (1 - share)), values)


def _expected_codes(column: Column) -> tuple[float, float]:
    if column.type == "category" and column.levels:
        return 0, len(column.levels) - 1
    return plausible_range(column) or (-np.inf, np.inf)


def _strangeness(column: Column) -> str:
    if column.usual:
        return f"lie far outside the model's usual range of {span_in_words(column.usual)}."
    return f"are labels that the model does not know; it knows {listed(map(quoted, column.levels), 6)}."
