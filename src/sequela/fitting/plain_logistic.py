"""Unpenalised logistic regression on dummies, as a learner."""

import numpy as np

from sequela.core.arrays import Floats
from sequela.core.errors import LearnerError
from sequela.data.sample import Sample
from sequela.fitting.learner import Fitted, Learner, Setting
from sequela.fitting.logistic import fit_logistic
from sequela.fitting.preparation import Design, dummies, fill, prepare, standardise
from sequela.model.forms.form import chain
from sequela.model.forms.linear import Link, line


class PlainLogistic(Learner):
    """Maximum likelihood, with nothing to tune. A column's importance is its largest |z|."""

    name = "logistic"
    title = "Logistic regression"

    def settings(self, sample: Sample, count: int, rng: np.random.Generator) -> list[Setting]:
        return [{}]

    def fit(self, sample: Sample, setting: Setting, seed: int) -> Fitted:
        design, beta, information = _solve(sample)
        z = beta / np.sqrt(np.diag(np.linalg.inv(information)))
        form = chain(design.form, line(beta[1:], beta[0]), Link("logistic"))
        return Fitted(form, design.by_source(np.abs(z[1:]), len(sample.columns)))


def directions(sample: Sample) -> Floats:
    """The sign of each number's coefficient, positive for a higher risk; 0 for a category."""
    design, beta, _ = _solve(sample)
    return np.where(sample.codes, 0.0, np.sign(design.by_source(beta[1:], len(sample.columns))))


def _solve(sample: Sample) -> tuple[Design, Floats, Floats]:
    design = prepare(sample, fill, dummies, standardise)
    if len(design.sources) >= len(sample):
        raise LearnerError("it has more coefficients than there are rows")
    return design, *fit_logistic(design.sample.x, sample.y, sample.mass)
