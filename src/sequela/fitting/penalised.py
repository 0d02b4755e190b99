"""Ridge and elastic-net regression, linear or logistic, along a path of penalties."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg

from sequela.core.arrays import Floats
from sequela.data.sample import Sample
from sequela.fitting.bases import Basis
from sequela.fitting.elastic_net import elastic_net_path
from sequela.fitting.learner import Fitted, Learner, Search, Setting
from sequela.fitting.likelihood import Likelihood, centred_gram
from sequela.model.forms.form import Form, chain
from sequela.model.forms.linear import Linear, line

# Beyond this many columns a path is solved in fewer dimensions.
MOST_COLUMNS = 600
# An old Gram matrix serves while each step gains less than this share of what the one before did.
SLOW_PROGRESS = 0.15
LONGEST_STEP = 2.0
NEGLIGIBLE_GAIN = 0.01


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
        sample = self.basis.affordable(sample, np.random.default_rng(seed))
        likelihood = Likelihood.of(sample)
        coefficients = np.zeros((len(self.basis), len(settings)))
        intercepts = np.full(len(settings), likelihood.null_score)
        if likelihood.is_constant or not len(self.basis):
            return Linear(coefficients, intercepts)
        x = self.basis.form.predict(sample.x)
        for ratio in dict.fromkeys(setting["l1_ratio"] for setting in settings):
            narrowed, axes = _narrow(x, likelihood, ratio)
            solver = _Newton(narrowed, likelihood)
            for k in (k for k, setting in enumerate(settings) if setting["l1_ratio"] == ratio):
                solver.solve(settings[k]["penalty"], ratio)
                coefficients[:, k] = solver.coefficients if axes is None else axes @ solver.coefficients
                intercepts[k] = solver.intercept
        return Linear(coefficients, intercepts)


def _narrow(x: Floats, likelihood: Likelihood, l1_ratio: float) -> tuple[Floats, Floats | None]:
    """Fewer columns to solve in, with the axes that they lie along; or the columns as they are."""
    rows, columns = x.shape
    if l1_ratio and columns > MOST_COLUMNS:
        strength = np.abs(likelihood.derivatives(np.full(rows, likelihood.null_score))[0] @ x)
        chosen = np.argsort(-strength)[: min(MOST_COLUMNS, rows)]
        return x[:, chosen], (np.arange(columns)[:, None] == chosen).astype(float)
    if not l1_ratio and columns > 2 * rows:
        # A ridge solution lies in the span of the rows, so nothing is lost.
        squares, vectors = np.linalg.eigh(x @ x.T)
        kept = squares > 1e-9 * squares[-1]
        lengths, vectors = np.sqrt(squares[kept]), vectors[:, kept]
        return vectors * lengths, x.T @ (vectors / lengths)
    return x, None


class _Newton:
    """Proximal Newton steps, from the last solution."""

    def __init__(self, x: Floats, likelihood: Likelihood) -> None:
        self.x, self.likelihood = x, likelihood
        self.coefficients, self.intercept = np.zeros(x.shape[1]), likelihood.null_score
        self.scores = np.full(len(x), self.intercept)
        self._measure_curvature()

    def _measure_curvature(self) -> None:
        weights = self.likelihood.derivatives(self.scores)[1]
        self.gram, self.means = centred_gram(self.x, weights)
        self.total = weights.sum()

    def solve(self, penalty: float, l1_ratio: float) -> None:
        likelihood = self.likelihood
        penalty *= likelihood.mass.sum()
        l1 = penalty * l1_ratio * np.sqrt(likelihood.variance)
        l2 = penalty * (1 - l1_ratio) * (likelihood.variance if likelihood.is_risk else 1)
        last_gain = np.inf
        for _ in range(50):
            step, shift = self._step(l1, l2)
            moves = self.x @ step + shift
            share = LONGEST_STEP / max(np.abs(moves).max(), LONGEST_STEP) if likelihood.is_risk else 1
            self.coefficients = self.coefficients + share * step
            self.intercept += share * shift
            self.scores = self.scores + share * moves
            gain = step @ self.gram @ step + self.total * (shift + self.means @ step) ** 2
            if not likelihood.is_risk or gain < NEGLIGIBLE_GAIN:
                return
            if gain > SLOW_PROGRESS * last_gain:
                self._measure_curvature()
            last_gain = gain

    def _step(self, l1: float, l2: float) -> tuple[Floats, float]:
        slopes = self.likelihood.derivatives(self.scores)[0]
        # `@` holds the GIL whenever its result is short, and SciPy's factorising always does.
        moments = slopes.dot(self.x) - slopes.sum() * self.means + self.gram.dot(self.coefficients)
        if l1:
            goal = elastic_net_path(self.gram, moments, np.array([l1]), np.array([l2]), self.coefficients)[0]
        else:
            root = np.linalg.cholesky(self.gram + l2 * np.eye(len(moments)))
            goal = scipy.linalg.lapack.dpotrs(root.T, moments)[0]
        step = goal - self.coefficients
        return step, slopes.sum() / self.total - self.means @ step
