"""Columns that a new table seems to record differently from the one that a model learned from."""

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
# Among many levels, rare ones that the model pooled are ordinary too.
FEW_LEVELS, SUSPICIOUS_SHARE_OF_MANY_LEVELS = 10, 0.8


def mismatches(x: Floats, columns: Sequence[Column]) -> list[str]:
    """A warning for each such column of these coded rows. It quotes no cell, so a report may show it."""
    if len(x) < FEWEST_SHOWN:
        return []
    limits = [_expected_codes(column) for column in columns]
    lows, highs = np.array(limits).reshape(-1, 2).T
    blanks, strays = np.isnan(x).sum(axis=0), ((x < lows) | (x > highs)).sum(axis=0)
    warnings = []
    for column, blank, stray in zip(columns, blanks.tolist(), strays.tolist(), strict=True):
        name = quoted(column.name)
        share = SUSPICIOUS_SHARE if len(column.levels) <= FEW_LEVELS else SUSPICIOUS_SHARE_OF_MANY_LEVELS
        if stray >= max(share * (len(x) - blank), FEWEST_SHOWN):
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


def _expected_codes(column: Column) -> tuple[float, float]:
    if column.type == "category" and column.levels:
        return 0, len(column.levels) - 1
    return plausible_range(column) or (-np.inf, np.inf)


def _strangeness(column: Column) -> str:
    if column.usual:
        return f"lie far outside the model's usual range of {span_in_words(column.usual)}."
    return f"are labels that the model does not know; it knows {listed(map(quoted, column.levels), 6)}."
