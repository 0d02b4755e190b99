"""Finding the patients who had hardly any chance of being followed to a horizon, such as the latest treated.

Among them only the events are seen, and no one is left to stand for the others. Under any weights a model
gains by giving them all the event. So they are left out by their predictors, whatever became of them.
"""

from typing import Literal, NamedTuple

import numpy as np

from sequela.core.arrays import Bools, Floats
from sequela.data.outcomes import CENSORED, TimeToEvent

# The odds of reaching the horizon against being censored before it, over the share who do so in the stratum.
LEAST_RELATIVE_ODDS = 0.1
# If all rows had the same chance, about one set in 20,000 would fall this many patients short of those odds.
CLEAR_SHORTFALL = 1.0
# Where fewer are censored, it is events that keep patients from the horizon, and those outcomes are known.
LEAST_SHARE_LOST = 0.25


class Unreached(NamedTuple):
    column: int
    side: Literal["above", "below", "levels"]
    rows: Bools


def fates(outcome: TimeToEvent) -> tuple[Bools, Bools]:
    """Who reaches the last horizon, and who is censored before it."""
    reaches = outcome.time >= outcome.horizons[-1]
    return reaches, ~reaches & (outcome.observed == CENSORED)


def shortfalls(outcome: TimeToEvent) -> Floats:
    """Summed over some rows: how many more of them would have to reach the horizon for the least odds."""
    reaches, lost = fates(outcome)
    strata = outcome.censoring_strata
    shares = np.bincount(strata, reaches) / np.maximum(np.bincount(strata, reaches | lost), 1)
    return LEAST_RELATIVE_ODDS * shares[strata] * lost - reaches


def highest_unreached(values: Floats, shortfall: Floats, is_lost: Bools) -> Bools:
    """The rows from some value upwards, if they clearly fall short. Blanks are never among them.

    The cut is where the isotonic regression of reaching the horizon on the values crosses the least odds.
    """
    rank = np.unique(-values, return_inverse=True)[1]
    running = np.cumsum(np.bincount(rank, np.where(np.isnan(values), 0, shortfall)))
    rows = rank <= running.argmax()
    return rows & (running.max() >= CLEAR_SHORTFALL and is_lost[rows].mean() >= LEAST_SHARE_LOST)


def unreached_by_column(x: Floats, is_category: Bools, shortfall: Floats, is_lost: Bools) -> Unreached | None:
    """The one column's end, or set of levels, that falls furthest short.

    A model of censoring would blur such an edge with every other reason for which patients are lost.
    """

    def candidates(column: int) -> list[Unreached]:
        values = x[:, column]
        if is_category[column]:
            level = np.unique(values, return_inverse=True)[1]
            falls_short = np.bincount(level, shortfall) >= CLEAR_SHORTFALL
            is_often_lost = np.bincount(level, is_lost) >= LEAST_SHARE_LOST * np.bincount(level)
            return [Unreached(column, "levels", (falls_short & is_often_lost)[level])]
        return [
            Unreached(column, "above", highest_unreached(values, shortfall, is_lost)),
            Unreached(column, "below", highest_unreached(-values, shortfall, is_lost)),
        ]

    found = (one for column in range(x.shape[1]) for one in candidates(column) if one.rows.any())
    return max(found, key=lambda one: shortfall[one.rows].sum(), default=None)
