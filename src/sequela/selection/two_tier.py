"""Two-tier feature selection (Markus et al. 2022): nine selectors in three families, and their vote."""

import math
from collections.abc import Callable

import numpy as np

from sequela.core.arrays import Bools, Ints
from sequela.core.errors import InputError
from sequela.data.folds import stratified_folds
from sequela.data.sample import Sample
from sequela.fitting.preparation import keep
from sequela.runner.runner import Runner
from sequela.selection import filters, wrappers
from sequela.selection.embedded import PenalisedFits
from sequela.selection.screening import most_relevant
from sequela.selection.subset_errors import SubsetErrors
from sequela.selection.vote import Vote

WRAPPER_ROWS = 1000
WRAPPER_COLUMNS = 100
RELIEF_ROWS = 2000
MOST_COLUMNS = 500

Choices = dict[str, Ints]
"""A selector's title → the numbers of the columns that it chose."""


def two_tier_vote(
    sample: Sample,
    runner: Runner,
    forced: Bools | None = None,
    folds: int = 5,
    filter_count: int | None = None,
) -> Vote:
    """Vote on the columns of a score's sample, as `prepare(sample, fill, one_hot, unit_range)` leaves them.

    The `forced` columns are voted on like the rest, and kept whatever the result. RReliefF and MRMR each
    choose up to `filter_count` columns, by default a third of those they see. A constant column gets no vote.
    """
    if len(np.unique(sample.groups)) < 2:
        raise InputError("Cross-validation needs at least 2 patients, but there is only 1 sample.")
    varying = int(np.count_nonzero(np.ptp(sample.x, axis=0)))
    if not varying:
        raise InputError(
            "Every predictor has a single value in the training rows. Add a predictor that varies."
        )
    tasks = {"Embedded": (_embedded, folds), "Filter": (_filters, filter_count)}
    choices = {
        "Wrapper": _wrappers(sample, folds, runner.scope("wrappers", 0.95)),
        **runner.scope("other families", 0.05).map(_run_family, sample, tasks),
    }
    columns = np.arange(len(sample.columns))
    ballots = {
        family: {selector: np.isin(columns, chosen) for selector, chosen in selectors.items()}
        for family, selectors in choices.items()
    }
    forced = np.zeros(len(columns), dtype=bool) if forced is None else forced
    return Vote(ballots, forced, _caps(len(sample), varying))


def _wrappers(sample: Sample, folds: int, runner: Runner) -> Choices:
    rng = runner.rng("rows and folds")
    columns = most_relevant(sample, WRAPPER_COLUMNS)
    rows = keep(sample.at_most(WRAPPER_ROWS, rng), columns).sample
    errors = SubsetErrors(rows, stratified_folds(rows, folds, rng), runner)
    searches = {
        "Forward": wrappers.forward,
        "Backward": wrappers.backward,
        "Bidirectional": wrappers.bidirectional,
    }
    everything = frozenset(range(len(columns)))
    choices = {title: columns[sorted(search(everything, errors))] for title, search in searches.items()}
    runner.progress.finish()
    return choices


def _embedded(sample: Sample, folds: int, rng: np.random.Generator) -> Choices:
    fits = PenalisedFits(sample, stratified_folds(sample, folds, rng), MOST_COLUMNS)
    return {"Lasso": fits.lasso(), "Ridge": fits.ridge(), "Elastic net": fits.elastic_net()}


def _filters(sample: Sample, count: int | None, rng: np.random.Generator) -> Choices:
    columns = most_relevant(sample, MOST_COLUMNS)
    sample, count = keep(sample, columns).sample, count or math.ceil(len(columns) / 3)
    return {
        "RReliefF": columns[filters.rrelieff(sample.at_most(RELIEF_ROWS, rng), count)],
        "MRMR": columns[filters.mrmr(sample, count)],
        "CFS": columns[filters.cfs(sample)],
    }


def _run_family(sample: Sample, task: tuple[Callable[..., Choices], int | None], seed: int) -> Choices:
    family, option = task
    return family(sample, option, np.random.default_rng(seed))


def _caps(rows: int, columns: int) -> tuple[str, ...]:
    row_caps = {"The wrapper selectors": WRAPPER_ROWS, "RReliefF": RELIEF_ROWS}
    column_caps = {
        "The wrapper selectors": WRAPPER_COLUMNS,
        "The embedded and filter selectors": MOST_COLUMNS,
    }
    return (
        *(
            f"{who} used a random {cap:,} of the {rows:,} rows."
            for who, cap in row_caps.items()
            if rows > cap
        ),
        *(
            f"{who} searched the {cap} of {columns:,} encoded columns that correlate most with the outcome."
            for who, cap in column_caps.items()
            if columns > cap
        ),
    )
