"""Which rows outer validation holds out."""

from dataclasses import dataclass

import numpy as np

from sequela.core.errors import InputError
from sequela.data.cohort import Cohort, Grouping
from sequela.data.folds import Fold, deal_patients, stratified_folds
from sequela.data.sample import Sample
from sequela.validation.disclosure import count_distinct

FEWEST_TRAINING_PATIENTS = 10
FEWEST_TRAINING_EVENTS = 2


@dataclass(frozen=True, eq=False)
class Split:
    label: str
    fold: Fold


def outer_splits(
    cohort: Cohort,
    rng: np.random.Generator,
    *,
    folds: int = 5,
    repeats: int = 1,
    test_share: float | None = None,
    test: tuple[str, ...] = (),
) -> list[Split]:
    """By the cohort's `by` column if it has one; else one test share, or folds for each repeat."""
    if cohort.by:
        splits = _by_value(cohort.by, test)
    elif test_share:
        splits = [Split("1", _test_share(cohort.sample, test_share, rng))]
    else:
        made = stratified_folds(cohort.sample, folds, rng, repeats)
        splits = [Split(str(k % (len(made) // repeats) + 1), fold) for k, fold in enumerate(made)]
    for split in splits:
        _check_trainable(cohort, split)
    return splits


def _by_value(by: Grouping, test: tuple[str, ...]) -> list[Split]:
    sets = (
        {", ".join(test): [by.labels.index(label) for label in test if label in by.labels]} if test else None
    )
    sets = sets or {by.labels[code]: [code] for code in np.unique(by.codes)}
    held = {label: np.isin(by.codes, codes) for label, codes in sets.items()}
    return [Split(label, Fold(np.flatnonzero(~rows), np.flatnonzero(rows))) for label, rows in held.items()]


def _test_share(sample: Sample, share: float, rng: np.random.Generator) -> Fold:
    place = deal_patients(sample, rng)
    held = np.floor((place + 1) * share + 1e-9) > np.floor(place * share + 1e-9)
    return Fold(np.flatnonzero(~held), np.flatnonzero(held))


def _check_trainable(cohort: Cohort, split: Split) -> None:
    sample, train = cohort.sample, split.fold.train
    y, groups = sample.y[train], sample.groups[train]
    if not len(split.fold.held_out):
        problem = "no patient is held out"
    elif count_distinct(groups) < FEWEST_TRAINING_PATIENTS:
        problem = f"fewer than {FEWEST_TRAINING_PATIENTS} patients are left to learn from"
    elif np.ptp(y) == 0:
        problem = "every patient left to learn from has the same outcome"
    elif (
        sample.outcome.is_risk
        and min(count_distinct(groups[y == k]) for k in (0, 1)) < FEWEST_TRAINING_EVENTS
    ):
        problem = "only one patient is left to learn from with the event, or only one without it"
    else:
        return
    raise InputError(
        f"Outcome '{cohort.name}' cannot be validated this way: in fold '{split.label}', {problem}. "
        "Under [validation], hold out fewer patients at a time, for example with folds = 5."
    )
