"""The outcomes that predictions are judged against, at one horizon."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from sequela.core.arrays import Bools, Floats, Ints
from sequela.core.privacy import FEWEST_SHOWN
from sequela.data.cohort import Cohort
from sequela.data.outcomes import Binary, Outcome, TimeToEvent
from sequela.validation.censoring_influence import CensoringInfluence
from sequela.validation.censoring_strata import banded, crossed, followed, members_of
from sequela.validation.disclosure import count_distinct
from sequela.validation.estimates import Statistic
from sequela.validation.facts import Status


@dataclass(frozen=True, eq=False)
class Observations:
    """One entry for each time that a row was held out.

    Censoring is estimated from these entries alone, within each centre and censoring stratum, and within
    bands of any `censoring_scores`.
    """

    outcome: Outcome
    entries: Ints
    """Positions in the arrays of pooled predictions."""
    rows: Ints
    """Positions in the cohort."""
    patients: Ints
    folds: Ints
    centres: Ints
    cohort_patients: int
    """The length of every influence function, so that statistics of different subsets can be combined."""
    censoring_scores: Floats | None = None
    """For each row of the cohort, if censoring depends on predictors. NaN for those out of reach."""

    @classmethod
    def of(cls, cohort: Cohort, rows: Ints, folds: Ints) -> Self:
        """For time to event, call `until` and `where` before measuring anything."""
        ids, patients = np.unique(cohort.sample.groups, return_inverse=True)
        centres = cohort.by.codes[rows] if cohort.by else np.zeros_like(rows)
        outcome = cohort.sample.outcome.take(rows)
        return cls(outcome, np.arange(len(rows)), rows, patients[rows], folds, centres, len(ids))

    def __len__(self) -> int:
        return len(self.entries)

    def until(self, horizon: float | None) -> Self:
        """With events counted up to this horizon. Only `where` leaves out those not followed that long."""
        if not isinstance(self.outcome, TimeToEvent):
            return self
        return replace(self, outcome=replace(self.outcome, horizons=np.array([horizon])))

    def where(self, keep: Bools) -> Self:
        """Some of the entries, less those for whom too few are then followed to the horizon."""
        if self.censoring_scores is not None:
            keep = keep & ~np.isnan(self.censoring_scores[self.rows])
        kept = self._take(keep)
        return kept._take(followed(kept._cells)) if kept._cells else kept

    def across_centres(self) -> Self:
        """For a subset that would leave too few in each centre to estimate its own censoring."""
        return replace(self, centres=np.zeros_like(self.centres))

    def reaching(self, cutoff: float) -> Self:
        """A score as the event "at or above the cutoff"."""
        return replace(self, outcome=Binary.of((self.y >= cutoff).astype(float)))

    def _take(self, keep: Bools) -> Self:
        if keep.all():
            return self
        positions, arrays = np.flatnonzero(keep), ("entries", "rows", "patients", "folds", "centres")
        taken = {name: getattr(self, name)[positions] for name in arrays}
        return replace(self, outcome=self.outcome.take(positions), **taken)

    @cached_property
    def _cells(self) -> TimeToEvent | None:
        """With a stratum for each centre and stratum that the study names."""
        if not isinstance(self.outcome, TimeToEvent) or not len(self):
            return None
        return replace(self.outcome, censoring_strata=crossed(self.outcome.censoring_strata, self.centres))

    @cached_property
    def follow_up(self) -> TimeToEvent | None:
        """With the strata within which censoring is estimated."""
        if self._cells is None or self.censoring_scores is None:
            return self._cells
        return replace(self._cells, censoring_strata=banded(self._cells, self.censoring_scores[self.rows]))

    @cached_property
    def _censoring(self) -> CensoringInfluence | None:
        return None if self.follow_up is None else CensoringInfluence(self.follow_up)

    @cached_property
    def y(self) -> Floats:
        return np.ascontiguousarray(self.outcome.targets[:, -1])

    @cached_property
    def weights(self) -> Floats:
        """Zero for those censored before the horizon."""
        outcome = self.outcome if self.follow_up is None else self.follow_up.reweighted()
        return np.ascontiguousarray(outcome.weights[:, -1])

    @cached_property
    def by_fold(self) -> list[Ints]:
        return members_of(self.folds)

    def count_rows(self, among: Bools | slice = slice(None)) -> int:
        return self._count(self.rows, among)

    def count_patients(self, among: Bools | slice = slice(None)) -> int:
        return self._count(self.patients, among)

    def _count(self, names: Ints, among: Bools | slice) -> int:
        if self._patient_count == len(self):
            return len(self) if isinstance(among, slice) else int(np.count_nonzero(among))
        return count_distinct(names[among])

    @cached_property
    def _patient_count(self) -> int:
        return count_distinct(self.patients)

    @cached_property
    def cases(self) -> Bools:
        return self.y == 1

    @cached_property
    def controls(self) -> Bools:
        """Known to be free of the event at the horizon, which includes those with a competing event."""
        return (self.y == 0) & (self.weights > 0)

    @cached_property
    def status(self) -> Status:
        """Whether there is enough here to measure, and to publish."""
        if not len(self):
            return "not followed to the horizon"
        if self._patient_count < FEWEST_SHOWN:
            return "too few patients"
        if self.outcome.is_risk:
            if (cases := self.count_patients(self.cases)) < FEWEST_SHOWN:
                return "too few events" if cases else "no events"
            if self.count_patients(self.controls) < FEWEST_SHOWN:
                return "too few without the event"
        return "not followed to the horizon" if self._few_reach_the_horizon() else "estimated"

    def _few_reach_the_horizon(self) -> bool:
        """Those few would stand for everyone who was censored, with an interval that does not show it."""
        if not isinstance(self.outcome, TimeToEvent) or self.weights.all():
            return False
        return self.count_patients(self.outcome.time >= self.outcome.horizons[-1]) < FEWEST_SHOWN

    def statistic(self, value: float, influence: Floats, *, weighted: bool = True) -> Statistic:
        """From each entry's influence, which is computed as if the censoring weights were known."""
        if weighted and self._censoring:
            influence = self._censoring(influence)
        by_patient = np.bincount(self.patients, influence, self.cohort_patients)
        return Statistic(float(value), by_patient.astype(float, copy=False), self._patient_count)

    def unknown(self) -> Statistic:
        return Statistic(np.nan, np.zeros(self.cohort_patients), 0)

    def mean(self, values: Floats | Bools, among: Bools | None = None) -> Statistic:
        """The mean, weighted for censoring, of something that depends on the outcome."""
        weights = self.weights if among is None else self.weights * among
        if not (total := weights.sum()):
            return self.unknown()
        mean = (weights * values).sum() / total
        statistic = self.statistic(mean, weights * (values - mean) / total)
        return statistic if among is None else replace(statistic, patients=self.count_patients(weights > 0))

    def plain_mean(self, values: Floats | Bools) -> Statistic:
        """The mean of something that is known for everyone, such as a prediction."""
        mean = values.mean()
        return self.statistic(mean, (values - mean) / len(self), weighted=False)
