import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal, norm

from sequela.core.randomness import new_stream
from sequela.data.outcomes import Binary, Score
from sequela.data.sample import Sample
from sequela.fitting.bayesian.additive import AdditiveModel
from sequela.fitting.bayesian.gibbs import Families, Noise, Problem, State, run_chain, sweep
from sequela.fitting.bayesian.guided_network import GuidedNetwork
from sequela.fitting.bayesian.interactions import KernelModel, PairwiseModel
from sequela.fitting.splines import spline_basis

SETTING = {"sweeps": 160, "pairs": 20, "features": 96, "decay": 1.5}


def unexplained(learner_of, truth, rows, columns):
    """The share of the true signal's variance that a fit misses on new rows."""
    rng = np.random.default_rng(0)
    x, new_x = rng.normal(size=(rows, columns)), rng.normal(size=(1000, columns))
    sample = Sample.of(x, Score.of(truth(x) + rng.normal(size=rows)))
    form = learner_of(spline_basis(sample)).fit(sample, SETTING, 0).form
    return np.mean((form(new_x)[:, 0] - truth(new_x)) ** 2) / truth(new_x).var()


def test_the_sampler_gives_the_exact_posterior_mean_of_two_correlated_columns():
    rng, sweeps = np.random.default_rng(0), 40_000
    x = rng.normal(size=(12, 2)) @ [[1, 0.6], [0, 0.8]]
    y, variances = 0.7 * x[:, 0] + rng.normal(size=12), np.array([0, 0.1, 1])
    priors = [np.diag([first, second]) for first in variances for second in variances]
    covariances = [x @ prior @ x.T + np.eye(12) for prior in priors]
    exact = np.average(
        [prior @ x.T @ np.linalg.solve(cov, y) for prior, cov in zip(priors, covariances, strict=True)],
        axis=0,
        weights=[multivariate_normal(cov=cov).pdf(y) for cov in covariances],
    )
    problem = Problem(x.T.copy(), (x**2).sum(axis=0), np.arange(3), variances)
    state = State(np.zeros(2), y.copy(), np.empty((2, 3)), np.zeros(2), np.zeros(2))
    determinants = -0.5 * np.log1p(np.outer(problem.squares, variances))

    sweep(problem, state, determinants, 1.0, rng.normal(size=(sweeps, 2)), new_stream(0))

    assert_allclose(state.coefficient_sums / sweeps, exact, atol=0.01)


def test_the_additive_model_finds_a_curve_among_noise():
    # A straight line would miss two thirds. Curves are flat beyond their last knots, which costs a little.
    assert unexplained(AdditiveModel, lambda x: x[:, 0] ** 2 + x[:, 1], 600, 20) < 0.1


def test_the_additive_model_finds_three_effects_among_more_columns_than_rows():
    assert unexplained(AdditiveModel, lambda x: x[:, :3].sum(axis=1), 150, 1000) < 0.1


def test_the_pairwise_model_finds_an_interaction_without_main_effects():
    assert (
        unexplained(PairwiseModel, lambda x: x[:, 0] * x[:, 1] + x[:, 2:12].sum(axis=1) / 5, 1000, 30) < 0.15
    )


@pytest.mark.parametrize("learner_of", [KernelModel, lambda basis: GuidedNetwork(basis, 10)])
def test_the_flexible_models_halve_the_additive_models_error_on_a_floor(learner_of):
    def truth(x):
        return 2 * np.maximum(x[:, :3].sum(axis=1), 0)

    assert unexplained(learner_of, truth, 800, 6) < unexplained(AdditiveModel, truth, 800, 6) / 2


def test_a_rare_level_in_which_everyone_has_the_event_gets_a_high_but_not_certain_risk():
    marked = np.arange(2000) < 15
    events = marked | (np.random.default_rng(0).random(2000) < 0.03)
    sample = Sample.of(marked[:, None], Binary.of(events))

    low, high = AdditiveModel(spline_basis(sample)).fit(sample, SETTING, 0).form(np.array([[0.0], [1.0]]))

    assert low == pytest.approx(events[~marked].mean(), abs=0.005)
    assert 0.8 < high < 0.999


@pytest.mark.parametrize("groups", [3, 40])
def test_a_family_learns_its_distribution_by_bayes_rule(groups):
    rng, variances = np.random.default_rng(0), np.array([0, 0.1, 1])
    columns = np.linalg.qr(rng.normal(size=(100, groups)))[0].T * 3
    y, of_groups = rng.normal(size=groups) @ columns + rng.normal(size=100), np.arange(groups) % 2
    distributions, odds = rng.dirichlet(np.ones(3), 5).T.copy(), rng.random(5)
    families = Families(of_groups, np.full((2, 3), 1 / 3), distributions, np.log(odds))
    problem = Problem(columns.copy(), np.full(groups, 9.0), np.arange(groups + 1), variances)
    state = State(np.zeros(groups), y.copy(), np.empty((groups, 3)), np.zeros(groups), np.zeros(groups))

    known_noise = Noise(np.ones(1), 1.0, np.empty(0))
    run_chain(problem, state, families, known_noise, rng.normal(size=(1, groups)), new_stream(0))

    # The columns are orthogonal, so each one's evidence does not depend on the others' coefficients.
    evidence = norm.pdf((columns @ y / 3)[:, None], scale=np.sqrt(1 + 9 * variances))
    for family in range(2):
        posterior = odds * (evidence[of_groups == family] @ distributions).prod(axis=0)
        assert_allclose(families.chances[family], distributions @ posterior / posterior.sum(), rtol=1e-8)
