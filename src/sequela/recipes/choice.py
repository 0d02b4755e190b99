"""Choosing a few predictors, for the short model and for a limit on their number."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.core.errors import InputError
from sequela.data.outcomes import TimeToEvent
from sequela.data.sample import Sample
from sequela.fitting.bases import Basis
from sequela.fitting.bayesian.additive import AdditiveFit
from sequela.fitting.preparation import keep

MOST_ROWS = 50_000
SWEEPS = 160


def forced_columns(sample: Sample, always_keep: Sequence[str], most: int | None) -> Ints:
    forced = np.flatnonzero(np.isin(sample.names, list(always_keep)))
    if most is not None and len(forced) > most:
        raise InputError(
            f"always_keep names {len(forced)} predictors, but max_predictors is {most}. "
            "Raise the limit or keep fewer."
        )
    return forced


def effects(sample: Sample, basis_of: Callable[[Sample], Basis], seed: int) -> Floats:
    """The standard deviation of each column's part in an additive model of the (last horizon's) outcome."""
    sample = sample.at_most(MOST_ROWS, np.random.default_rng(seed))
    if isinstance(sample.outcome, TimeToEvent):
        sample = replace(sample, outcome=sample.outcome.by_horizon(-1))
    basis = basis_of(sample)
    return AdditiveFit.of(basis, sample, SWEEPS, seed).spread_of_sums(basis.sources, len(sample.columns))


def strongest_columns(
    sample: Sample, basis_of: Callable[[Sample], Basis], count: int, forced: Ints, seed: int
) -> Ints:
    """This many columns in their own order, the forced ones included.

    The weakest go in rounds, so that of two near copies, which share an effect, the one left gains it all.
    """
    columns = np.arange(len(sample.columns))
    while len(columns) > count:
        strengths = effects(keep(sample, columns).sample, basis_of, seed)
        strengths[np.isin(columns, forced)] = np.inf
        spare = len(columns) - count
        staying = count + (spare // 2 if spare < 8 else min(spare // 3, 50))
        columns = np.sort(columns[np.argsort(-strengths, kind="stable")[:staying]])
    return columns
