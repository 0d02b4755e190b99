"""The forward pass: add the best pair of hinges until the fit stops improving."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from sequela.core.arrays import Floats
from sequela.data.sample import Sample
from sequela.fitting.mars.hinges import (
    DEPENDENT,
    SPREAD,
    SQUARE,
    Hinges,
    SortedColumns,
    best_hinge,
    knot_spans,
    offer_hinges,
    project_out,
    sort_columns,
)
from sequela.model.forms.basis import ABOVE, BELOW, VALUE, Factor

Term = tuple[Factor, ...]

LEAST_CROSS_VALIDATED_R2 = -10
MOST_GAIN_RATIO = 10
"""As in earth, a hinge that claims this many times the last step's gain is taken for rounding error."""


def gcv(rss: float, terms: int, rows: int, degree: int) -> float:
    """Generalised cross-validation: the mean squared error, inflated for each term and knot."""
    parameters = terms + (2 if degree == 1 else 3) * (terms - 1) / 2
    return rss / (rows * (1 - parameters / rows) ** 2) if parameters < rows else np.inf


class Expansion:
    """Linearly independent terms, the first being the intercept, with their weighted QR decomposition."""

    def __init__(self, sample: Sample, most_terms: int) -> None:
        self.mass, self.y = sample.mass, sample.y
        self.terms: list[Term] = []
        self.values = np.empty((most_terms, len(sample)))
        self.basis = np.empty_like(self.values)
        self.triangle = np.zeros((most_terms, most_terms))
        self.effects = np.zeros(most_terms)
        """The product of y with each row of the basis."""
        self.rss = float(self.mass @ self.y**2)
        self.add((), np.ones(len(sample)))

    def add(self, term: Term, values: Floats) -> bool:
        """Add a term unless the others span it, and say whether it was added."""
        size = len(self.terms)
        rest, parts = values, np.zeros(size)
        for _ in range(2):  # A second sweep removes what rounding left of the first.
            part = self.basis[:size] @ (self.mass * rest)
            rest, parts = rest - part @ self.basis[:size], parts + part
        square = self.mass @ rest**2
        # A date varies little about its mean, so the yardstick leaves out the intercept's part.
        if square <= DEPENDENT * (square + parts[1:] @ parts[1:] + DEPENDENT * (parts @ parts)):
            return False
        self.terms.append(term)
        self.values[size], self.basis[size] = values, rest / np.sqrt(square)
        self.triangle[:size, size], self.triangle[size, size] = parts, np.sqrt(square)
        self.effects[size] = self.basis[size] @ (self.mass * self.y)
        self.rss = max(0.0, self.rss - self.effects[size] ** 2)
        return True


@dataclass(eq=False)
class _Parent:
    term: int
    weighted: Floats
    hinges: Hinges
    projected: int = 0

    def project(self, columns: SortedColumns, model: Expansion, stop: int) -> None:
        new = slice(self.projected, stop)
        project_out(columns, self.hinges, self.weighted, model.basis[new], model.effects[new])
        self.projected = stop


class _Candidates:
    """Every hinge that could join a growing model."""

    def __init__(self, sample: Sample, degree: int) -> None:
        self.sample, self.degree = sample, degree
        self.x = np.ascontiguousarray(sample.x.T)
        self.columns = sort_columns(self.x, sample.counts)
        self.parents: list[_Parent] = []
        self.terms_seen = 0

    def best(
        self, model: Expansion, released: int, least_novelty: float, most_gain: float
    ) -> tuple[float, list[tuple[Term, Floats]]]:
        """The largest fall in the residual sum of squares, and the one or two terms that bring it.

        The first `released` terms may be parents.
        """
        size = len(model.terms)
        new = range(self.terms_seen, released)
        self.parents += [self._offer(model, term) for term in new if len(model.terms[term]) < self.degree]
        self.terms_seen = released
        gain, choice = 0.0, None
        for parent in self.parents:
            parent.project(self.columns, model, size)
            offered, column, knot = best_hinge(parent.hinges, least_novelty, most_gain)
            if offered > gain * (1 + DEPENDENT):
                gain, choice = offered, (parent, column, knot)
        return gain, self._children(model, *choice) if choice else []

    def _offer(self, model: Expansion, term: int) -> _Parent:
        values, factors, counts = model.values[term], model.terms[term], self.sample.counts
        allowed = np.ones(len(self.x), dtype=bool)
        allowed[[column for column, _, _ in factors]] = False
        spans = knot_spans(int(counts.sum()), int(counts @ (values != 0)), len(self.x), bool(factors))
        hinges = offer_hinges(self.columns, allowed, values, spans, model.mass, model.y)
        parent = _Parent(term, values * model.mass, hinges)
        parent.project(self.columns, model, 1)
        hinges.sums[SPREAD] = hinges.sums[SQUARE]
        return parent

    def _children(
        self, model: Expansion, parent: _Parent, column: int, knot: int
    ) -> list[tuple[Term, Floats]]:
        term, values, x = model.terms[parent.term], model.values[parent.term], self.x[column]
        if knot == parent.hinges.starts[column + 1] - 1:
            return [((*term, (column, VALUE, 0.0)), values * x)]
        t = float(parent.hinges.knots[knot])
        return [
            ((*term, (column, ABOVE, t)), values * np.maximum(x - t, 0)),
            ((*term, (column, BELOW, t)), values * np.maximum(t - x, 0)),
        ]


def forward_pass(sample: Sample, degree: int, most_terms: int | None, threshold: float) -> Expansion:
    """Grow a least-squares model on numbers without blanks, until R² rises by less than `threshold`."""
    rows, columns = int(sample.counts.sum()), sample.x.shape[1]
    most_terms = most_terms or min(200, max(20, 2 * columns)) + 1
    model, candidates = Expansion(sample, most_terms), _Candidates(sample, degree)
    total = gain = model.rss
    slots = [0]
    for step in range((most_terms - 1) // 2 if columns else 0):
        if model.rss <= threshold * total:
            break
        # As in earth, the first steps take no hinge that nearly repeats the terms before it.
        least_novelty = 0.01 if step < 7 else 1e-5
        # As in earth, each step fills two slots, and a term can be a parent only once the model has as many
        # terms as there are slots up to its own.
        released = bisect_left(slots, len(slots))
        most_gain = min(1.01 * model.rss, MOST_GAIN_RATIO * gain)
        gain, children = candidates.best(model, released, least_novelty, most_gain)
        error = gcv(model.rss - gain, len(model.terms) + len(children), rows, degree)
        hopeless = error > (1 - LEAST_CROSS_VALIDATED_R2) * gcv(total, 1, rows, degree)
        if not children or gain < threshold * total or hopeless:
            break
        for slot, (term, values) in enumerate(children, 2 * step + 1):
            if model.add(term, values):
                slots.append(slot)
    return model
