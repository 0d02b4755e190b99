"""The columns that a regression sees: numbers held within limits, and markers of levels and blanks."""

from dataclasses import dataclass

import numpy as np

from sequela.core.arrays import Bools, Floats, Ints
from sequela.core.privacy import FEWEST_SHOWN
from sequela.data.sample import Sample, level_counts
from sequela.fitting.rounding import inner_quantiles, rounded
from sequela.model.forms.basis import BLANK, EQUALS, VALUE, Clip, Factor, Fill, Scale, Terms
from sequela.model.forms.form import Chain, chain

LIMIT_DEVIATIONS = 4.0
# An even yes/no split then has a standard deviation of 1, and a rare level is shrunk more than a common one.
MARKER_FACTOR = 2.0
MOST_CELLS = 30_000_000
LEVEL, NUMBER, MISSING, CURVE = range(4)
ON_A_BASIS = "on a basis"
"""The family of learners that share the rows in a basis, and any additive model of them."""


@dataclass(frozen=True, eq=False)
class Basis:
    """Centred columns without blanks, scaled so that one penalty suits them all. There may be none.

    It is learned without the outcome, so all inner folds may share it, and it stores no patient's value.
    """

    form: Chain
    sources: Ints
    """The original column behind each."""
    roles: Ints
    """LEVEL, NUMBER or MISSING; or CURVE + k for a number's k-th curve, counted from 0."""

    def __len__(self) -> int:
        return len(self.sources)

    def affordable(self, sample: Sample, rng: np.random.Generator) -> Sample:
        """The rows, or as many as keep their basis within 240 MB."""
        return sample.at_most(MOST_CELLS // max(len(self), 1), rng)

    def expanded(self, sample: Sample, seed: int) -> tuple[Sample, Floats]:
        """The affordable rows, and their values in the basis."""
        rows, x = sample.once(_expand, self, seed)
        return rows or sample, x


def _expand(sample: Sample, basis: Basis, seed: int) -> tuple[Sample | None, Floats]:
    rows = basis.affordable(sample, np.random.default_rng(seed))
    # A sample that held itself would wait for the garbage collector, with all its arrays.
    return None if rows is sample else rows, basis.form.predict(rows.x)


def linear_basis(sample: Sample) -> Basis:
    """The steps are `Clip`, `Terms`, `Fill` and `Scale`, from which a formula can be read."""
    lowest, medians, highest = inner_quantiles(sample.x, np.array([0, 0.5, 1]))
    lows, highs, two_valued = _limits(sample.x, lowest, highest)
    is_category = sample.codes > 0
    limits = Clip(np.where(is_category, -np.inf, lows), np.where(is_category, np.inf, highs))
    varying = np.flatnonzero(~is_category & (highest > lowest)).tolist()
    numbers: list[Factor] = [(j, VALUE, 0.0) for j in varying]
    terms = Terms.of([[factor] for factor in sorted(numbers + _levels(sample) + _blanks(sample))])
    sources, is_number = terms.columns, terms.kinds == VALUE
    unscaled = chain(limits, terms, Fill(np.where(is_number, medians[sources], 0.0)))
    roles = np.select([is_number, terms.kinds == BLANK], [NUMBER, MISSING], LEVEL)

    x = unscaled.predict(evenly_spaced(sample.x, MOST_CELLS // 4 // max(len(sources), 1)))
    spreads = np.where(two_valued[sources], (highs - lows)[sources] / MARKER_FACTOR, x.std(axis=0))
    spreads = np.where(is_number & (spreads > 0), spreads, 1 / MARKER_FACTOR)
    return Basis(chain(unscaled, Scale(x.mean(axis=0), 1 / spreads)), sources, roles)


def evenly_spaced(x: Floats, most: int) -> Floats:
    """Enough rows for means and deviations."""
    return x if len(x) <= most else x[np.linspace(0, len(x) - 1, most).astype(np.int64)]


def _limits(x: Floats, lowest: Floats, highest: Floats) -> tuple[Floats, Floats, Bools]:
    """Limits that keep a mistyped value from steering a fit or a prediction, and the yes/no columns."""
    inner = np.clip(x, lowest, highest)
    known = np.maximum((~np.isnan(x)).sum(axis=0), 1)
    means = np.nansum(inner, axis=0) / known
    deviations = np.sqrt(np.nansum((inner - means) ** 2, axis=0) / known)
    two_valued = np.count_nonzero((inner > lowest) & (inner < highest), axis=0) == 0
    lows, highs = (rounded(means + side * LIMIT_DEVIATIONS * deviations, deviations) for side in (-1, 1))
    lows = np.where(lowest >= 0, np.maximum(lows, 0), lows)
    return np.where(two_valued, lowest, lows), np.where(two_valued, highest, highs), two_valued


def _levels(sample: Sample) -> list[Factor]:
    """A marker for each level present; of two levels, only for the rarer."""
    factors: list[Factor] = []
    for j in np.flatnonzero(sample.codes).tolist():
        counts = level_counts(sample, j)
        present = np.flatnonzero(counts)
        if len(present) <= 2:
            present = present[present != counts.argmax()]
        factors += [(j, EQUALS, code) for code in present.tolist()]
    return factors


def _blanks(sample: Sample) -> list[Factor]:
    """A marker for each column that is often blank; one serves all columns that are blank together."""
    blank = np.isnan(sample.x)
    counts = blank.sum(axis=0)
    patterns: dict[bytes, int] = {}
    for j in np.flatnonzero(np.minimum(counts, len(sample) - counts) >= FEWEST_SHOWN).tolist():
        patterns.setdefault(np.packbits(blank[:, j]).tobytes(), j)
    return [(j, BLANK, 0.0) for j in patterns.values()]
