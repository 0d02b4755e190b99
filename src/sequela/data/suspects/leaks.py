"""Columns that give the outcome away.

An honest predictor can be strong, so the bar is high: a column must all but reproduce the outcome, or mark a
sizeable group in which the outcome is certain although nothing else about those patients is extreme.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sequela.core.arrays import Bools, Floats, Ints
from sequela.data.columns import Column
from sequela.data.outcomes import CENSORED, COMPETING, EVENT, Outcome, TimeToEvent

COPY = "it looks like a copy of the outcome, or is derived from it"
_AUC_BARS, _AUC_BARS_OF_TWO_VALUES, _CORRELATION_BARS = (0.95, 0.99), (0.92, 0.97), (0.95, 0.98)
"""From the first a column deserves a look, and from the second it is a copy."""
_FEW_VALUES = 10
_MOST_WITNESSES = 100


class Finding(NamedTuple):
    reason: str
    is_leak: bool = True
    """False for what deserves a look but may well be honest."""


class _Values(NamedTuple):
    """A column's distinct values in order, then blank."""

    places: Ints
    counts: Ints
    is_category: bool

    @classmethod
    def of(cls, values: Floats, is_category: bool = False) -> "_Values":
        if is_category:
            codes = np.fmin(values, np.fmax.reduce(values, initial=0) + 1).astype(np.intp)
            index = (np.cumsum(np.bincount(codes) > 0) - 1).take(codes)
        else:  # One NaN would put NumPy on a far slower sort.
            index = np.unique(np.fmin(values, np.inf), return_inverse=True)[1]
        counts = np.bincount(index)
        return cls(index, counts if np.isnan(values).any() else np.append(counts, 0), is_category)

    @property
    def filled(self) -> Bools:
        return self.places < len(self.counts) - 1

    def ranks(self) -> Floats:
        return (np.cumsum(self.counts) - self.counts / 2)[self.places]


class _Cases(NamedTuple):
    """A yes/no question that the outcome answers."""

    who: str
    is_case: Floats


@dataclass(frozen=True, eq=False)
class LeakScreen:
    """Judges the columns of one cohort, which should hold each patient once."""

    columns: list[Column]
    values: list[Floats]
    outcome: Outcome
    cutoff: float | None = None
    """Of a score: the patients on its rarer side are its cases."""

    def finding(self, j: int) -> Finding | None:
        values = _Values.of(self.values[j], self.columns[j].type == "category")
        findings = [found for cases in self._cases for found in self._against_cases(j, values, cases)]
        if self._measured:
            findings += _against_measure(values, *self._measured)
        return max(findings, key=lambda found: found.is_leak, default=None)

    @cached_property
    def _cases(self) -> list[_Cases]:
        status = self.outcome.observed
        cases = {"with the event": status == EVENT} if self.outcome.is_risk else {}
        if self.cutoff is not None:
            above = status >= self.cutoff
            cases["beyond the cutoff"] = above if above.mean() < 0.5 else ~above
        if isinstance(self.outcome, TimeToEvent):
            if (status == COMPETING).any():
                cases["with a competing event"] = status == COMPETING
                cases["who were not censored"] = status != CENSORED
            cases["with the event by the horizon"] = self.outcome.targets[:, -1] == 1
        return [
            _Cases(f"patients {who}", rows.astype(float))
            for who, rows in cases.items()
            if 0 < rows.mean() < 1
        ]

    @cached_property
    def _measured(self) -> tuple[Floats, Bools] | None:
        """The ranks of the score or time, and the rows in which it was observed rather than censored."""
        if isinstance(self.outcome, TimeToEvent):
            return _Values.of(self.outcome.time).ranks(), self.outcome.observed != CENSORED
        observed = self.outcome.observed
        return None if self.outcome.is_risk else (_Values.of(observed).ranks(), np.ones(len(observed), bool))

    def _against_cases(self, j: int, values: _Values, cases: _Cases) -> Iterator[Finding]:
        rows = values.counts
        hits = np.bincount(values.places, cases.is_case, len(rows)).astype(float)
        total, rate = hits.sum(), hits.sum() / rows.sum()
        filled, filled_hits = rows[:-1].sum(), hits[:-1].sum()
        if filled_hits >= _purity(rate) * filled and rate**filled_hits < 1e-3:
            yield Finding(f"it is filled in only for {cases.who}")
        if filled_hits <= 0.01 * total and filled > 0.3 * rows.sum() and filled * rate > 20:
            yield Finding(f"it is never filled in for {cases.who}")

        if self.outcome.is_risk:
            separates = f"separates {cases.who} from the others with an AUC of"
            auc = _auc(hits[:-1], rows[:-1], values.is_category)
            bars = _AUC_BARS_OF_TWO_VALUES if len(rows) == 3 else _AUC_BARS
            yield from _judged(auc, bars, f"it alone {separates}")
            auc = _auc(np.array([filled_hits, hits[-1]]), np.array([filled, rows[-1]]), is_category=False)
            yield from _judged(auc, _AUC_BARS_OF_TWO_VALUES, f"whether it is filled in {separates}")

        for group in _groups_of_cases(values, hits, _purity(rate)):
            if (chance := rate ** cases.is_case[group].sum()) < 1e-4:
                is_leak = bool(chance < 1e-6) and self._gives_away(j, values, group, cases)
                yield Finding(f"a sizeable group that it marks holds only {cases.who}", is_leak)

    def _gives_away(self, j: int, values: _Values, group: Bools, cases: _Cases) -> bool:
        """The smaller its share of all cases, the more easily the group passes as an honest extreme."""
        share = float(cases.is_case[group].sum() / cases.is_case.sum())
        if share >= 0.75:
            return True
        if share < 0.1 or cases is not self._cases[0] or _is_graded(values, cases, ~group):
            return False
        return share >= 1 / 3 or self._log_chance(j, group, cases) < math.log(1e-9)

    def _log_chance(self, j: int, group: Bools, cases: _Cases) -> float:
        """How likely so many cases are in the group, by the other column that best foresees them.

        Distant metastasis may always recur, but those patients also have the worst nodes and stage.
        The rates come from the rows outside the group.
        """
        rate = (cases.is_case[~group].sum() + 1) / (np.count_nonzero(~group) + 2)
        best = rate
        for k in range(min(len(self.columns), _MOST_WITNESSES)):
            if k != j:
                witness = _Values.of(self.values[k], self.columns[k].type == "category")
                is_coarse = witness.is_category or len(witness.counts) <= _FEW_VALUES
                bins = (
                    witness.places if is_coarse else (witness.ranks() * _FEW_VALUES / len(group)).astype(int)
                )
                rows = np.bincount(bins, ~group)
                hits = np.bincount(bins, cases.is_case * ~group)
                is_second_leak = (hits >= _purity(rate) * rows) & (rows >= 20)
                foreseen = np.where(is_second_leak, rate, (hits + rate) / (rows + 1))
                best = max(best, foreseen[bins[group]].mean())
        return cases.is_case[group].sum() * math.log(best)


def _judged(strength: float, bars: tuple[float, float], measure: str) -> Iterator[Finding]:
    if strength >= bars[0]:
        yield Finding(COPY) if strength >= bars[1] else Finding(f"{measure} {strength:.2f}", False)


def _purity(rate: float) -> float:
    """The share of cases that counts as "all but a few slips", which must be far above the overall rate."""
    return 1 - min(0.03, (1 - rate) / 10)


def _auc(hits: Floats, rows: Ints, is_category: bool) -> float:
    """From the cases and rows at each value, in whichever direction is stronger; 0.5 if too few to say."""
    if is_category:  # A rare label always looks pure.
        hits, rows = hits[rows >= 5], rows[rows >= 5]
        order = np.argsort(hits / rows)
        hits, rows = hits[order], rows[order]
    others = rows - hits
    if min(hits.sum(), others.sum()) < 8:
        return 0.5
    auc = float(hits @ (np.cumsum(others) - others / 2) / (hits.sum() * others.sum()))
    return max(auc, 1 - auc)


def _is_graded(values: _Values, cases: _Cases, rows: Bools) -> bool:
    """Whether the column's other levels also rank the risk, as those of an honest scale do."""
    hits = np.bincount(values.places[rows], cases.is_case[rows]).astype(float)
    return _auc(hits, np.bincount(values.places[rows]), is_category=True) >= 0.7


def _groups_of_cases(values: _Values, hits: Floats, purity: float) -> Iterator[Bools]:
    """Rows that are all cases: those at such levels or blank, and those off a number's commonest value."""
    rows = values.counts
    pure = (hits >= purity * rows) & (rows >= 5)
    if not values.is_category and len(rows) > _FEW_VALUES:
        pure[:-1] = False
    if pure.any():
        yield pure[values.places]
    commonest = rows.argmax()
    if hits.sum() - hits[commonest] >= purity * (rows.sum() - rows[commonest]) > 0:
        yield values.places != commonest


def _against_measure(values: _Values, ranks: Floats, observed: Bools) -> Iterator[Finding]:
    filled = values.filled
    rows = filled & observed
    if np.count_nonzero(rows) < _FEW_VALUES:
        return
    if observed.all() and values.counts[-1] and _is_one_end(ranks, filled):
        yield Finding("it is filled in only at one end of the outcome's scale")
    if observed.all() and _is_exactly_one_end(ranks, values.places != values.counts.argmax()):
        yield Finding(COPY)
    index, ranks = values.places[rows], ranks[rows]
    counts = np.bincount(index)
    if len(index) - counts.max() < _FEW_VALUES:
        return
    if values.is_category:
        if 2 * counts[counts < 5].sum() > len(index):
            return
        order = np.argsort(np.bincount(index, ranks) / np.maximum(counts, 1))
        index, counts = np.argsort(order)[index], counts[order]
    own = (np.cumsum(counts) - counts / 2)[index] - len(index) / 2
    ranks = ranks - ranks.mean()
    together = abs(own @ ranks)
    if together == 0:
        return
    correlation = together / math.sqrt((own @ own) * (ranks @ ranks))
    # A banded copy cannot reach a correlation of 1, but reaches the most that its band sizes allow.
    is_banded = correlation > 0.25 and together >= 0.998 * (
        np.sort(own * np.sign(own @ ranks)) @ np.sort(ranks)
    )
    yield from _judged(
        1 if is_banded else correlation, _CORRELATION_BARS, "its rank correlation with the outcome is"
    )


def _is_exactly_one_end(ranks: Floats, group: Bools) -> bool:
    inside, outside = ranks[group], ranks[~group]
    if min(len(inside), len(outside)) < _FEW_VALUES:
        return False
    return bool(inside.min() > outside.max() or inside.max() < outside.min())


def _is_one_end(ranks: Floats, filled: Bools) -> bool:
    for group in (filled, ~filled):
        if (size := np.count_nonzero(group)) >= _FEW_VALUES:
            share = min(np.mean(ranks >= ranks[group].min()), np.mean(ranks <= ranks[group].max()))
            if share <= 0.5 and size * math.log(share) < math.log(1e-8):
                return True
    return False
