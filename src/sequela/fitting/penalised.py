"""Ridge and elastic-net regression, linear or logistic, along a path of penalties."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sequela.core.arrays import Floats
from sequela.data.sample import Sample
from sequela.fitting.bases import ON_A_BASIS, Basis
from sequela.fitting.learner import Fitted, Learner, Search, Setting
from sequela.fitting.likelihood import Likelihood
from sequela.fitting.newton import Newton
from sequela.model.forms.form import Form, chain
from sequela.model.forms.linear import Linear, line

# Beyond this many columns a path is solved in fewer dimensions.
MOST_COLUMNS = 600


@dataclass(frozen=True, eq=False)
class PenalisedRegression(Learner):
    """Minimises the mean loss + penalty × (l1_ratio × s × Σ|b| + (1 − l1_ratio) × c × Σb²/2).

    Here s is the outcome's standard deviation, and c is 1 for a score and s² for a risk, so a penalty means
    the same for any outcome. In a very wide table the elastic net sees only the columns most correlated
    with the outcome.
    """

    basis: Basis
    l1_ratios: tuple[float, ...] = (0.0, 0.5)
    name: str = "penalised"
    title: str = "Penalised regression"
    family = ON_A_BASIS

    def settings(self, sample: Sample, count: int, rng: np.random.Generator) -> list[Setting]:
        """For each ratio, penalties that fall from leaving only the mean to hardly mattering."""
        return [
            {"l1_ratio": ratio, "penalty": float(f"{penalty:.3g}")}
            for ratio in self.l1_ratios
            for penalty in self._penalties(int(sample.counts.sum()), ratio, count // len(self.l1_ratios))
        ]

    def _penalties(self, rows: int, l1_ratio: float, count: int) -> Floats:
        if l1_ratio:
            largest, least = 0.5 / l1_ratio, 0.03 / l1_ratio / rows**0.5
        else:
            largest, least = 30 * max(1, len(self.basis) / rows), max(0.3, len(self.basis) / 100) / rows
        return np.geomspace(largest, least, max(count, 1))

    def fit(self, sample: Sample, setting: Setting, seed: int) -> Fitted:
        lines = self.lines(sample, [setting], seed)
        return Fitted(chain(self.basis.form, lines, Likelihood.of(sample).link))

    def search(self, sample: Sample, settings: list[Setting], new_x: Floats, seed: int) -> Search:
        lines, link = self.lines(sample, settings, seed), Likelihood.of(sample).link

        def form(k: int) -> Form:
            return chain(self.basis.form, line(lines.coefficients[:, k], lines.intercepts[k]), link)

        return Search(chain(self.basis.form, lines, link).predict(new_x).T[:, :, None], form)

    def lines(self, sample: Sample, settings: list[Setting], seed: int) -> Linear:
        """From the basis to one linear score for each setting. Each solution starts the next."""
        rows, x = self.basis.expanded(sample, seed)
        likelihood = Likelihood.of(rows)
        coefficients = np.zeros((len(self.basis), len(settings)))
        intercepts = np.full(len(settings), likelihood.null_score)
        if likelihood.is_constant or not len(self.basis):
            return Linear(coefficients, intercepts)
        for ratio in dict.fromkeys(setting["l1_ratio"] for setting in settings):
            narrowed, widen = _narrow(x, likelihood, ratio)
            solver, rows_in_all = Newton(narrowed, likelihood), likelihood.mass.sum()
            l1 = rows_in_all * ratio * np.sqrt(likelihood.variance)
            l2 = rows_in_all * (1 - ratio) * (likelihood.variance if likelihood.is_risk else 1)
            alike = [k for k, setting in enumerate(settings) if setting["l1_ratio"] == ratio]
            penalties = [settings[k]["penalty"] for k in alike]
            solved, intercepts[alike] = zip(*(solver.solve(p * l1, p * l2) for p in penalties), strict=True)
            coefficients[:, alike] = widen(np.column_stack(solved))
        return Linear(coefficients, intercepts)


def _narrow(x: Floats, likelihood: Likelihood, l1_ratio: float) -> tuple[Floats, Callable[[Floats], Floats]]:
    """Fewer columns to solve in, if there are many, and the way from their coefficients to those of `x`."""
    rows, columns = x.shape
    if l1_ratio and columns > MOST_COLUMNS:
        strength = np.abs(likelihood.derivatives(np.full(rows, likelihood.null_score))[0] @ x)
        chosen = np.argsort(-strength)[: min(MOST_COLUMNS, rows)]

        def among_zeros(solved: Floats) -> Floats:
            coefficients = np.zeros((columns, solved.shape[1]))
            coefficients[chosen] = solved
            return coefficients

        return x.take(chosen, axis=1), among_zeros
    if not l1_ratio and columns > 2 * rows:
        # A ridge solution lies in the span of the rows, so nothing is lost.
        squares, vectors = np.linalg.eigh(x @ x.T)
        kept = squares > 1e-9 * squares[-1]
        lengths, vectors = np.sqrt(squares[kept]), vectors[:, kept]
        return vectors * lengths, lambda solved: x.T @ (vectors / lengths @ solved)
    return x, np.asarray
