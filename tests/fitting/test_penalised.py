from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import ElasticNet, Ridge

from sequela.data.outcomes import Binary, Score
from sequela.data.sample import Sample
from sequela.fitting.bases import linear_basis
from sequela.fitting.penalised import PenalisedRegression
from tests.samples import binary_sample, score_sample


def fit(sample, **setting):
    basis = linear_basis(sample)
    return basis.form(sample.x), PenalisedRegression(basis).fit(sample, setting, 0).form(sample.x)[:, 0]


def test_the_elastic_net_matches_scikit_learn_on_a_standardised_score():
    sample = score_sample(300)
    sample = replace(sample, outcome=Score.of(sample.y / sample.y.std()))
    x, ours = fit(sample, penalty=0.05, l1_ratio=0.5)

    assert_allclose(ours, ElasticNet(alpha=0.05, tol=1e-10).fit(x, sample.y).predict(x), atol=2e-3)


def test_ridge_on_more_columns_than_rows_matches_scikit_learn():
    rng = np.random.default_rng(0)
    sample = Sample.of(rng.normal(size=(40, 200)), Score.of(rng.normal(size=40)))
    x, ours = fit(sample, penalty=2.0, l1_ratio=0.0)

    assert_allclose(ours, Ridge(alpha=2.0 * 40).fit(x, sample.y).predict(x), atol=1e-8)


@pytest.mark.parametrize("l1_ratio", [0.0, 0.5])
def test_a_logistic_path_meets_the_conditions_for_a_weighted_minimum(l1_ratio):
    rng, sample = np.random.default_rng(0), binary_sample(400)
    sample = replace(sample, outcome=Binary.of(sample.y, rng.uniform(0.5, 2, 400)))
    sample = sample.counted(rng.integers(1, 4, 400))
    basis, shares = linear_basis(sample), sample.mass / sample.mass.sum()
    learner = PenalisedRegression(basis, (l1_ratio,))
    settings = learner.settings(sample, 10, rng)
    lines, x = learner.lines(sample, settings, 0), basis.form(sample.x)
    variance = shares @ sample.y * (1 - shares @ sample.y)

    for setting, beta, scores in zip(settings, lines.coefficients.T, lines(x).T, strict=True):
        l1, l2 = setting["penalty"] * np.array([l1_ratio * variance**0.5, (1 - l1_ratio) * variance])
        slopes = (shares * (sample.y - 1 / (1 + np.exp(-scores)))) @ x - l2 * beta
        # The solver stops once a step gains a hundredth of a unit of log likelihood.
        assert_allclose(slopes, np.where(beta, l1 * np.sign(beta), np.clip(slopes, -l1, l1)), atol=1e-3)
