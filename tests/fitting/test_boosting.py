from dataclasses import replace

import numpy as np
import pytest
import xgboost
from numpy.testing import assert_allclose

from sequela.data.outcomes import Binary, Score
from sequela.data.sample import Sample
from sequela.fitting.trees.boosting import Boosting
from sequela.fitting.trees.forests import RandomForest
from sequela.model.forms.linear import logistic, logit
from tests.samples import binary_sample, score_sample


def whole_numbers(kind, blanks, rows=1500):
    """Few enough values that both programs give each its own bin."""
    rng = np.random.default_rng(4)
    x = rng.integers(0, 30, (rows, 5)).astype(float)
    signal = np.sin(x[:, 0] / 4) + (x[:, 1] > 12) * x[:, 2] / 15 - 0.5
    x[rng.random(x.shape) < blanks] = np.nan
    y = signal + rng.normal(size=rows) if kind is Score else rng.random(rows) < logistic(signal)
    return Sample.of(x, kind.of(y, rng.uniform(0.5, 2, rows)))


def library(sample, setting, **given):
    if sample.outcome.is_risk:
        setting = setting | {"objective": "binary:logistic"}
    model = xgboost.XGBRegressor(**setting, tree_method="hist", base_score=sample.outcome.mean()[0], n_jobs=1)
    return model.fit(sample.x, sample.y, sample_weight=sample.weights, **given)


# The library sums in single precision. Only training rows are compared, because the two place a cut
# differently within a gap, and send blanks differently from a node that had none.
@pytest.mark.parametrize("kind", [Score, Binary])
@pytest.mark.parametrize("blanks", [0, 0.1])
@pytest.mark.parametrize(
    "setting",
    [
        {"n_estimators": 8},
        {"n_estimators": 40, "max_depth": 3, "learning_rate": 0.1, "reg_lambda": 12, "min_child_weight": 20},
        {"n_estimators": 20, "max_depth": 4, "gamma": 4, "reg_lambda": 0},
    ],
)
def test_predictions_and_gains_are_those_of_xgboost(kind, blanks, setting):
    sample = whole_numbers(kind, blanks)
    fitted, theirs = Boosting().fit(sample, setting, 1), library(sample, setting)
    assert_allclose(fitted.form.predict(sample.x)[:, 0], theirs.predict(sample.x), atol=2e-5)
    gains = theirs.get_booster().get_score(importance_type="total_gain")
    assert fitted.importance.sum() == pytest.approx(sum(gains.values()), rel=1e-4)
    assert fitted.importance[0] == pytest.approx(gains["f0"], rel=0.01)


def test_starting_from_another_model_is_xgboosts_base_margin():
    sample, setting = whole_numbers(Binary, 0.1), {"n_estimators": 10, "max_depth": 3}
    start = (RandomForest(), {"n_estimators": 5, "max_depth": 2})
    margin = logit(start[0].fit(sample, start[1], 1).form.predict(sample.x)[:, 0])
    theirs = library(sample, setting, base_margin=margin).predict(sample.x, base_margin=margin)
    assert_allclose(
        Boosting(start=start).fit(sample, setting, 1).form.predict(sample.x)[:, 0], theirs, atol=2e-5
    )


def test_sampling_rows_and_columns_gives_xgboosts_model_on_average():
    sample = whole_numbers(Score, 0.1, rows=400)
    setting = {
        "n_estimators": 12,
        "max_depth": 2,
        "subsample": 0.4,
        "colsample_bytree": 0.4,
        "reg_lambda": 30,
    }
    ours = np.array(
        [Boosting().fit(sample, setting, seed).form.predict(sample.x)[:, 0] for seed in range(40)]
    )
    theirs = np.array(
        [library(sample, setting | {"random_state": seed}).predict(sample.x) for seed in range(40)]
    )
    spread = theirs.std(axis=0).mean()
    assert ours.std(axis=0).mean() == pytest.approx(spread, rel=0.15)
    # Two means of 40 differ by 0.18 of the spread on average.
    assert np.abs(ours.mean(axis=0) - theirs.mean(axis=0)).mean() < 0.3 * spread


@pytest.mark.parametrize("make", [score_sample, binary_sample])
def test_counts_act_as_repeated_rows(make):
    sample, setting = (
        make(300),
        {"n_estimators": 15, "max_depth": 3, "min_samples_leaf": 25, "subsample": 0.7},
    )
    counts = np.random.default_rng(0).integers(1, 4, 300)
    counted, repeated = replace(sample, counts=counts), sample.take(np.repeat(np.arange(300), counts))
    assert_allclose(
        *(Boosting().fit(rows, setting, 1).form.predict(sample.x) for rows in (counted, repeated)), atol=1e-6
    )
