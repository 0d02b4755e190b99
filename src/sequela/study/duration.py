"""How long a run is expected to take, once its kernels are compiled.

The constants are fitted to timings on one core of an ordinary server, and aim to be within a factor of two.
"""

from collections.abc import Sequence

import numpy as np

from sequela.data.cohort import Cohort
from sequela.data.sample import Sample
from sequela.recipes.auto.options import AutoOptions
from sequela.recipes.auto.size import MOST_INTERACTING_COLUMNS, inner_folds
from sequela.recipes.pruned_stack.options import PrunedStackOptions
from sequela.recipes.stacknet.options import StackNetOptions
from sequela.runner.pools import available_cores
from sequela.study.spec import Study, Validation
from sequela.study.workers import default_workers

EFFORTS = {"quick": 0.4, "normal": 1.0, "thorough": 1.5}
KINDS = {"score": (0.16, 1.7e-4), "binary": (0.22, 2.1e-4), "time": (0.45, 0.8e-4)}
"""The seconds of any fit of `auto`, and those for each row."""
START_AND_REPORT_SECONDS = 1.7
# The share of a fit that threads cannot divide between them.
SERIAL_SHARE = 0.1


def expected_seconds(study: Study, cohorts: Sequence[Cohort], workers: int | None = None) -> float:
    """Wall time on an idle machine."""
    cores = min(workers or default_workers(cohorts), available_cores())
    work = sum(_outcome_seconds(study, cohort) for cohort in cohorts)
    return START_AND_REPORT_SECONDS + work * (SERIAL_SHARE + (1 - SERIAL_SHARE) / max(cores, 1))


def _outcome_seconds(study: Study, cohort: Cohort) -> float:
    sample, options = cohort.sample, study.recipe_options

    def fit(share: float) -> float:
        rows = share * len(sample)
        if isinstance(options, AutoOptions):
            return _auto_seconds(options, sample, share)
        if isinstance(options, StackNetOptions):
            return _stacknet_seconds(options, _encoded_columns(sample), rows)
        return _pruned_stack_seconds(options, _encoded_columns(sample), rows)

    splits, training_share = _outer_fits(study.validation, cohort)
    measures = 0.3 + 5e-5 * len(sample) + 5e-4 * len(sample.columns)
    # A bootstrap sample holds 63% of the patients, with counts.
    return fit(1) + splits * fit(training_share) + study.bootstrap * fit(0.63) + measures


def _outer_fits(validation: Validation, cohort: Cohort) -> tuple[int, float]:
    """How many there are, and the share of the rows in each."""
    if validation.test_share:
        return 1, 1 - validation.test_share
    if cohort.by:
        sites = len(np.unique(cohort.by.codes))
        return 1 if validation.test else sites, 1 - max(len(validation.test), 1) / sites
    folds = validation.folds or 5
    return folds * (validation.repeats or 1), 1 - 1 / folds


def _encoded_columns(sample: Sample) -> int:
    """One for a number, and one for each level that is common enough not to be pooled."""
    return int(np.clip(sample.codes - 1, 1, max(len(sample) // 5, 1)).sum())


def _auto_seconds(options: AutoOptions, sample: Sample, share: float) -> float:
    rows, numbers = share * len(sample), np.count_nonzero(sample.codes == 0)
    curves = min(numbers * min(1.3 * rows**0.25, 12), 300) if numbers <= 300 else 0
    columns = _encoded_columns(sample)
    width = columns + curves
    # In a very large cohort the smooth models take a sample, and only boosting goes on growing.
    smooth = min(rows * width, 37e6) * (1.7e-6 + 2e-9 * min(width, rows))
    if columns > MOST_INTERACTING_COLUMNS:  # One additive model stands in for three.
        smooth *= 0.55
    fixed, for_each_row = KINDS[sample.outcome.kind]
    for_each_row *= 1 + min(rows / 300_000, 1)  # The rows no longer fit in the processor's cache.
    work = (inner_folds(sample, options.effort, share) - 1) / 4 * EFFORTS[options.effort]
    choosing = 1.3 if options.max_predictors else 1
    return (fixed + for_each_row * rows + smooth) * work * choosing


def _stacknet_seconds(options: StackNetOptions, columns: int, rows: float) -> float:
    selection = 0.2 + 4e-7 * min(columns, 100) ** 2 * min(rows, 1000) + 3e-4 * columns
    tries = options.settings * options.folds * options.repeats
    # More rows also earn more layers.
    return selection + 1.2e-5 * tries * rows**1.1 * (min(columns, 60) / 40) ** 0.3


def _pruned_stack_seconds(options: PrunedStackOptions, columns: int, rows: float) -> float:
    """Settings share work, and a race spares most of them the later folds."""
    folds = options.folds * options.repeats
    tries = options.settings**0.85 * (
        folds if options.search == "exhaustive" else min(folds, 2 + 0.35 * folds)
    )
    return 0.3 + 8.5e-4 * tries * (200 + rows) ** 0.8 * (columns / 30) ** 0.8
