"""Dealing patients into folds."""

from dataclasses import dataclass

import numpy as np

from sequela.core.arrays import Ints
from sequela.data.sample import Sample


@dataclass(frozen=True, eq=False)
class Fold:
    train: Ints
    held_out: Ints
    repeat: int = 0


def deal_patients(sample: Sample, rng: np.random.Generator) -> Ints:
    """Each row's place in a random order of patients that is sorted by outcome stratum.

    Any evenly spaced choice of places is then a stratified sample of whole patients.
    """
    _, patient = np.unique(sample.groups, return_inverse=True)
    stratum = np.zeros(patient.max() + 1, dtype=np.int64)
    np.maximum.at(stratum, patient, sample.outcome.strata())
    shuffled = rng.permutation(len(stratum))
    place = np.empty_like(shuffled)
    place[shuffled[np.argsort(stratum[shuffled], kind="stable")]] = np.arange(len(stratum))
    return place[patient]


def stratified_folds(sample: Sample, folds: int, rng: np.random.Generator, repeats: int = 1) -> list[Fold]:
    """Folds that keep each patient whole. With fewer patients than folds, there are fewer folds."""
    made = []
    for repeat in range(repeats):
        fold = deal_patients(sample, rng) % folds
        made += [Fold(np.flatnonzero(fold != k), np.flatnonzero(fold == k), repeat) for k in np.unique(fold)]
    return made
