from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_predict

from sequela.core.errors import LearnerError
from sequela.data.folds import stratified_folds
from sequela.fitting.learner import Fitted, Learner
from sequela.model.forms.linear import line
from sequela.recipes.auto.portfolio import portfolio
from sequela.recipes.auto.time_portfolio import time_portfolio
from sequela.runner.runner import Runner
from sequela.stacking.contest import Contest, upsample
from sequela.stacking.racing import stages, still_in_the_race
from sequela.stacking.tuning import refit, tune, tune_and_average
from tests.samples import binary_sample, score_sample
from tests.time_samples import time_sample

ALPHAS = [0.1, 3, 100, 1e5]


class RidgeLearner(Learner):
    name = title = "ridge"

    def settings(self, sample, count, rng):
        return [{"alpha": alpha} for alpha in ALPHAS]

    def shared_work(self, setting):
        return setting["alpha"]

    def fit(self, sample, setting, seed):
        if setting["alpha"] < 0:
            raise LearnerError("a negative penalty")
        ridge = Ridge(setting["alpha"]).fit(sample.x, sample.y, sample.mass)
        return Fitted(line(ridge.coef_, ridge.intercept_))


@pytest.fixture
def problem():
    sample = score_sample(100, blanks=0)
    return sample, Contest(stratified_folds(sample, 5, np.random.default_rng(0)))


@pytest.mark.parametrize("method", [tune, tune_and_average])
def test_tuning_agrees_with_scikit_learns_search(problem, method):
    sample, contest = problem
    folds = [(fold.train, fold.held_out) for fold in contest.folds]
    search = GridSearchCV(Ridge(), {"alpha": ALPHAS}, cv=folds, scoring="neg_mean_squared_error").fit(
        sample.x, sample.y
    )

    tuned = method([(RidgeLearner(), [{"alpha": a} for a in ALPHAS])], sample, contest, Runner()).tuned[
        "ridge"
    ]

    assert tuned.setting == search.best_params_
    assert tuned.loss == pytest.approx(-search.best_score_)
    expected = cross_val_predict(search.best_estimator_, sample.x, sample.y, cv=folds)
    np.testing.assert_allclose(tuned.held_out[0, :, 0], expected)


def test_a_failed_setting_is_discarded_and_a_learner_with_none_left_is_dropped_with_the_reason(problem):
    sample, contest = problem
    some = tune([(RidgeLearner(), [{"alpha": -1}, {"alpha": 3}])], sample, contest, Runner())
    none = tune([(RidgeLearner(), [{"alpha": -1}])], sample, contest, Runner())

    assert some.tuned["ridge"].setting == {"alpha": 3}
    assert refit(none, [RidgeLearner()], sample, contest, Runner()).failed == {"ridge": "a negative penalty"}


def test_a_race_finds_the_exhaustive_winner_with_complete_held_out_predictions():
    sample = score_sample(300, blanks=0)
    contest = Contest(stratified_folds(sample, 10, np.random.default_rng(0), repeats=2))
    candidates = [(RidgeLearner(), [{"alpha": alpha} for alpha in (1e6, 1, 1e4)])]
    exhaustive, raced = (
        tune(candidates, sample, replace(contest, race=race), Runner()) for race in (False, True)
    )

    np.testing.assert_array_equal(raced.tuned["ridge"].held_out, exhaustive.tuned["ridge"].held_out)


def test_only_settings_that_are_consistently_behind_leave_the_race():
    losses = np.array([[0.20, 0.30, 0.25], [0.26, 0.35, 0.31], [0.18, 0.34, 0.24]])
    assert still_in_the_race(losses).tolist() == [True, False, True]


@pytest.mark.parametrize("folds", [2, 3, 5, 30])
def test_the_stages_cover_each_fold_once(folds):
    assert [fold for stage in stages(folds) for fold in stage] == list(range(folds))


def test_upsampling_keeps_every_row_and_balances_the_classes_with_the_rarer_one():
    sample = binary_sample(200)
    balanced = upsample(sample, np.random.default_rng(0))

    assert len(balanced) == 200
    assert (balanced.counts[sample.y == 0] == 1).all()
    assert balanced.counts @ balanced.y == (sample.y == 0).sum()


@pytest.mark.parametrize("kind", ["binary", "time"])
def test_learners_that_share_a_folds_work_predict_as_they_would_alone(kind):
    if kind == "time":
        sample = time_sample(200)[0]
        candidates = time_portfolio(sample, "normal")
    else:
        sample = binary_sample(200)
        candidates = portfolio(sample, "normal")
    contest = Contest(stratified_folds(sample, 3, np.random.default_rng(0)))

    together = tune_and_average(candidates, sample, contest, Runner()).tuned

    for learner, settings in candidates:
        alone = tune_and_average([(learner, settings)], sample, contest, Runner()).tuned[learner.name]
        assert_array_equal(alone.held_out, together[learner.name].held_out)
