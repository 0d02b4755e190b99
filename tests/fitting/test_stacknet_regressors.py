"""The three regressors of the StackNet that are not made of trees."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import linear_model
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.neighbors import KNeighborsRegressor

from sequela.core.errors import DamagedError
from sequela.data.outcomes import Score
from sequela.data.sample import Sample
from sequela.fitting.bayesian_ridge import BayesianRidge
from sequela.fitting.gaussian_process import GaussianProcess
from sequela.fitting.moments import Moments
from sequela.fitting.nearest_neighbours import NearestNeighbours
from sequela.fitting.preparation import fill, one_hot, prepare, unit_range
from tests.samples import score_sample


def nearest_neighbours_peer(setting, x, y, new_x):
    return KNeighborsRegressor(**setting, algorithm="kd_tree").fit(x, y).predict(new_x)


def gaussian_process_peer(setting, x, y, new_x):
    kernel = RBF(setting["length_scale"] * np.sqrt(2 * x.var(axis=0).sum()))
    peer = GaussianProcessRegressor(kernel, alpha=setting["noise"], normalize_y=True, optimizer=None)
    return peer.fit(x, y).predict(new_x)


def bayesian_ridge_peer(setting, x, y, new_x):
    return linear_model.BayesianRidge(**setting, tol=1e-9).fit(x, y / y.std()).predict(new_x) * y.std()


PEERS = {
    NearestNeighbours(): nearest_neighbours_peer,
    GaussianProcess(): gaussian_process_peer,
    BayesianRidge(): bayesian_ridge_peer,
}
each_learner = pytest.mark.parametrize("learner", PEERS, ids=lambda learner: learner.name)


@each_learner
def test_a_shared_search_and_a_single_fit_both_match_scikit_learn(learner):
    sample = score_sample(120)
    new_x = np.vstack([score_sample(30, seed=1).x, sample.x[:5]])
    design = prepare(sample, fill, one_hot, unit_range)
    settings = learner.settings(sample, 12, np.random.default_rng(0))
    search = learner.search(sample, settings, new_x, 1)
    for k, setting in enumerate(settings):
        expected = PEERS[learner](setting, design.sample.x, sample.y, design.form(new_x))[:, None]
        assert_allclose(search.predictions[k], expected, atol=1e-5)
        assert_allclose(search.form(k)(new_x), expected, atol=1e-5)
        assert_allclose(learner.fit(sample, setting, 1).form(new_x), expected, atol=1e-5)


@each_learner
def test_counts_act_as_repeated_rows(learner):
    sample, new_x = score_sample(60), score_sample(20, seed=1).x
    counts = np.random.default_rng(0).integers(1, 4, 60)
    settings = learner.settings(sample, 5, np.random.default_rng(0))
    counted, repeated = sample.counted(counts), sample.take(np.repeat(np.arange(60), counts))
    assert_allclose(*(learner.search(rows, settings, new_x, 1).predictions for rows in (counted, repeated)))


@each_learner
@pytest.mark.parametrize("rows", [1, 2, 30])
def test_rows_without_information_give_their_mean(learner, rows):
    sample = Sample.of(np.ones((rows, 2)), Score.of(np.full(rows, 5.0)))
    settings = learner.settings(sample, 5, np.random.default_rng(0))
    assert_allclose(learner.search(sample, settings, np.array([[1.0, 9.0]]), 1).predictions, 5)


def test_tied_neighbours_do_not_follow_the_order_of_the_file():
    sample = Sample.of(np.zeros((400, 1)), Score.of(np.arange(400.0)))
    fitted = NearestNeighbours().fit(
        sample, {"n_neighbors": 50, "weights": "uniform", "metric": "manhattan"}, 1
    )
    assert 150 < fitted.form(np.zeros((1, 1)))[0, 0] < 250


def test_more_neighbours_than_stored_rows_is_damage():
    setting = {"n_neighbors": 3, "weights": "uniform", "metric": "manhattan"}
    neighbours = NearestNeighbours().fit(score_sample(20), setting, 1).form.steps[-1]
    with pytest.raises(DamagedError):
        replace(neighbours, count=21).width(len(neighbours.columns))


def test_the_gaussian_process_states_its_cap_on_rows():
    fitted = GaussianProcess(most_rows=40).fit(score_sample(100), {"length_scale": 1, "noise": 0.1}, 1)
    assert [len(part.rows) for part in fitted.form.walk() if part.keeps_rows] == [40]
    assert fitted.notes == ("The Gaussian process was fitted to a random 40 of the 100 rows.",)


@pytest.mark.parametrize("rows", [8, 80])
def test_no_penalty_gives_least_squares_on_collinear_columns(rows):
    sample = prepare(score_sample(rows), fill, one_hot, unit_range).sample
    moments, new_x = Moments.of(sample), np.random.default_rng(0).random((9, sample.x.shape[1]))
    expected = linear_model.LinearRegression().fit(sample.x, sample.y).predict(new_x)
    assert_allclose(moments.form(moments.ridge(np.zeros(1)))(new_x)[:, 0], expected)
