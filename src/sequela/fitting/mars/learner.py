"""MARS as a classifier: least squares chooses the terms, and a logistic regression weighs them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from sequela.core.arrays import Floats
from sequela.data.columns import Column
from sequela.data.sample import Sample
from sequela.fitting.learner import Fitted, Learner, Search, Setting
from sequela.fitting.logistic import fit_logistic
from sequela.fitting.mars.backward import backward_pass
from sequela.fitting.mars.forward import forward_pass
from sequela.fitting.preparation import dummies, fill
from sequela.fitting.weighed import weighed_rows
from sequela.model.forms.basis import ABOVE, BELOW, EQUALS, Factor, Terms
from sequela.model.forms.form import Form, chain
from sequela.model.forms.linear import Linear, Link, line


@dataclass(frozen=True)
class MARS(Learner):
    """Settings: `degree`, the most factors in a term; `nprune`, the most terms kept, intercept included.

    `nprune` is a ceiling, and None lifts it. Blanks become the mean or the commonest level.
    """

    most_terms: int | None = None
    """The forward pass's limit (earth's `nk`). By default twice the columns, within 20 to 200, plus one."""
    threshold: float = 0.001
    """The least rise in R² for which the forward pass goes on (earth's `thresh`)."""

    name = "mars"
    title = "MARS"

    def settings(self, sample: Sample, count: int, rng: np.random.Generator) -> list[Setting]:
        most = min(200, int(0.75 * len(_Path(self, sample, 1).model.terms)) + 2)
        return [
            {"degree": int(rng.integers(1, 3)), "nprune": int(rng.integers(2, most + 1))}
            for _ in range(count)
        ]

    def fit(self, sample: Sample, setting: Setting, seed: int) -> Fitted:
        path = _Path(self, sample, setting["degree"])
        subset = path.subsets.best(setting["nprune"])
        return Fitted(path.form(subset), path.importance(subset))

    def search(self, sample: Sample, settings: list[Setting], new_x: Floats, seed: int) -> Search:
        paths = {degree: _Path(self, sample, degree) for degree in {s["degree"] for s in settings}}
        chosen = [(s["degree"], paths[s["degree"]].subsets.best(s["nprune"])) for s in settings]
        forms = {(degree, subset): paths[degree].form(subset) for degree, subset in set(chosen)}
        predictions = {key: form.predict(new_x) for key, form in forms.items()}
        return Search(np.stack([predictions[key] for key in chosen]), lambda k: forms[chosen[k]])

    def shared_work(self, setting: Setting) -> Hashable:
        return setting["degree"]

    def describe(self, form: Form, columns: Sequence[Column]) -> str:
        """The log odds as a sum, one term a line."""
        terms = next(part for part in form.walk() if isinstance(part, Terms))
        linear = next(part for part in form.walk() if isinstance(part, Linear))
        lines = [f"log odds = {linear.intercepts[0]:.4g}"]
        for term, coefficient in enumerate(linear.coefficients[:, 0]):
            factors = " × ".join(_factor_text(factor, columns) for factor in terms.factors(term))
            lines.append(f"  {'-' if coefficient < 0 else '+'} {abs(coefficient):.4g} × {factors}")
        return "\n".join(lines)


class _Path:
    """The subsets of one forward and backward pass, which serve every `nprune`."""

    def __init__(self, options: MARS, sample: Sample, degree: int) -> None:
        self.filled = fill(weighed_rows(sample))
        self.design = dummies(self.filled.sample)
        self.model = forward_pass(self.design.sample, degree, options.most_terms, options.threshold)
        self.subsets = backward_pass(self.model, int(self.design.sample.counts.sum()), degree)

    def form(self, subset: int) -> Form:
        kept = self.subsets.terms(subset)
        values = self.model.values[kept]
        # Centred and scaled, products of dates or doses stay well within the solver's precision.
        means, scales = values.mean(axis=1), values.std(axis=1)
        beta, _ = fit_logistic((values.T - means) / scales, self.model.y, self.model.mass)
        slopes = beta[1:] / scales
        terms = Terms.of([[self._original(factor) for factor in self.model.terms[k]] for k in kept])
        return chain(self.filled.form, terms, line(slopes, beta[0] - slopes @ means), Link("logistic"))

    def importance(self, subset: int) -> Floats:
        """Each fall in GCV, up to this size, is credited to the variables of the subset that brings it."""
        uses = np.zeros((len(self.model.terms), len(self.design.sources)), dtype=bool)
        for k, term in enumerate(self.model.terms):
            uses[k, [column for column, _, _ in term]] = True
        used = self.subsets.members[: subset + 1] @ uses
        totals = -np.diff(self.subsets.errors[: subset + 1]) @ used[1:] * used[-1]
        scores = 100 * np.sign(totals) * np.sqrt(np.abs(totals) / (np.abs(totals).max(initial=0) or 1))
        return self.design.by_source(scores, len(self.filled.sources))

    def _original(self, factor: Factor) -> Factor:
        """The same factor on the sample's own columns, so that predicting needs no dummies."""
        column, kind, knot = factor
        source, sample = int(self.design.sources[column]), self.filled.sample
        if not sample.codes[source]:
            return source, kind, knot
        return source, EQUALS, float(sample.x[self.design.sample.x[:, column].argmax(), source])


def _factor_text(factor: Factor, columns: Sequence[Column]) -> str:
    column, kind, knot = columns[factor[0]], factor[1], factor[2]
    if kind == EQUALS:
        return f"[{column.name} = {column.label(int(knot))}]"
    if kind == ABOVE:
        return f"max(0, {column.name} {'+' if knot < 0 else '-'} {abs(knot):.10g})"
    return f"max(0, {knot:.10g} - {column.name})" if kind == BELOW else column.name
