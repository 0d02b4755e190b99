"""The strata within which those who reach a horizon stand for those censored before it."""

import numpy as np

from sequela.core.arrays import Bools, Floats, Ints
from sequela.core.privacy import FEWEST_SHOWN
from sequela.data.outcomes import TimeToEvent
from sequela.fitting.survival.reach import fates

MOST_LOST_FOR_EACH = 4
FEWEST_REACHING_IN_A_BAND, MOST_BANDS = 2 * FEWEST_SHOWN, 50


def followed(outcome: TimeToEvent) -> Bools:
    """The rows of strata in which enough reach the horizon to stand for those censored before it.

    One or two who stood for a whole centre would decide a measure, and its interval would not show that.
    """
    strata = outcome.censoring_strata
    reached, lost = (np.bincount(strata, fate) for fate in fates(outcome))
    return ((reached >= FEWEST_SHOWN) | (lost <= MOST_LOST_FOR_EACH * reached))[strata]


def banded(outcome: TimeToEvent, scores: Floats) -> Ints:
    """Each stratum cut into bands of a censoring score, with about as many of the censored in each.

    Only the order of the scores is used, so the model behind them need not have proportional hazards. The
    bands grow in number with the rows, which keeps the bias left within them below the sampling error.
    """
    strata, (reaches, is_lost), first = np.empty(len(scores), dtype=np.int64), fates(outcome), 0
    for members in members_of(outcome.censoring_strata):
        own = scores[members]
        lost, reached = np.sort(own[is_lost[members]]), np.sort(own[reaches[members]])
        count = min(round(len(lost) ** 0.5 / 2), MOST_BANDS)
        cuts, passed = [], 0
        for cut in lost[np.arange(1, count) * len(lost) // max(count, 1)]:
            below = int(np.searchsorted(reached, cut, side="right"))
            if min(below - passed, len(reached) - below) >= FEWEST_REACHING_IN_A_BAND:
                cuts.append(cut)
                passed = below
        strata[members] = first + np.searchsorted(cuts, own)
        first += len(cuts) + 1
    return strata


def crossed(strata: Ints, centres: Ints) -> Ints:
    """A stratum for each pair that occurs."""
    cells = strata * (centres.max() + 1) + centres
    return np.cumsum(np.bincount(cells) > 0)[cells] - 1


def members_of(codes: Ints) -> list[Ints]:
    """The positions that hold each code, in the order of the codes."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
