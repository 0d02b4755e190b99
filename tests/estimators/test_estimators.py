import numpy as np
import polars as pl
import pytest
from scipy.stats import loguniform
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

import sequela
from sequela import learners
from tests.spreadsheets import PREDICTORS, spreadsheet

SIX = [getattr(learners, name) for name in learners.__all__]
SMALL = {"settings": 1, "folds": 2, "n_jobs": 1}
TRAIN, NEW = spreadsheet(600), spreadsheet(2000, seed=1)


@pytest.mark.parametrize(
    "estimator",
    [
        *(learner() for learner in SIX),
        sequela.AutoClassifier(effort="quick", n_jobs=1),
        sequela.AutoRegressor(effort="quick", n_jobs=1),
        sequela.StackNetRegressor(**SMALL),
        sequela.PrunedStackClassifier(repeats=1, **SMALL),
        sequela.TwoTierSelector(folds=2, n_jobs=1),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_scikit_learns_estimator_checks_pass(estimator):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    assert {one["check_name"]: one["exception"] for one in results if one["status"] == "failed"} == {}


@pytest.mark.parametrize("learner", SIX)
def test_a_learner_reads_a_frame_with_text_and_blanks_and_prints_what_it_found(learner):
    fitted = learner().fit(TRAIN[PREDICTORS], TRAIN.relapse)
    importance = dict(zip(PREDICTORS, fitted.feature_importances_, strict=True))

    assert fitted.classes_[1] == "yes"
    assert roc_auc_score(NEW.relapse, fitted.predict_proba(NEW[PREDICTORS])[:, 1]) > 0.6
    assert importance["age"] > importance["ward"]
    assert "age" in fitted.describe()


@pytest.mark.parametrize("dtype", ["str", "object", "category", "bool", "boolean", "int64", "Int64"])
def test_a_series_of_any_type_is_the_same_outcome_as_a_list_and_may_not_have_blanks(dtype):
    y = (TRAIN.relapse if dtype in ("str", "object", "category") else TRAIN.relapse == "yes").astype(dtype)
    fits = [learners.CARTClassifier().fit(TRAIN[PREDICTORS], labels) for labels in (y, y.tolist())]

    assert fits[0].classes_.tolist() == fits[1].classes_.tolist()
    np.testing.assert_array_equal(*(fitted.predict_proba(NEW[PREDICTORS]) for fitted in fits))
    with pytest.raises(ValueError, match="NaN"):
        learners.CARTClassifier().fit(TRAIN[PREDICTORS], y.mask(np.arange(len(y)) == 5))


def test_a_parameter_out_of_range_is_refused_before_it_reaches_a_kernel():
    with pytest.raises(ValueError, match="trees == 0"):
        learners.EVTreeClassifier(trees=0).fit(TRAIN[PREDICTORS], TRAIN.relapse)


def test_polars_reordered_columns_and_a_saved_file_all_give_the_same_predictions(tmp_path):
    fitted = sequela.AutoRegressor(effort="quick").fit(TRAIN[PREDICTORS], TRAIN.fatigue)
    expected = fitted.predict(NEW[PREDICTORS])
    fitted.save(tmp_path / "model.sequela")

    np.testing.assert_array_equal(fitted.predict(pl.from_pandas(NEW[PREDICTORS[::-1]])), expected)
    np.testing.assert_allclose(sequela.predict(tmp_path, NEW).fatigue_predicted, expected)


def test_the_time_to_event_estimator_gives_rising_risks_that_beat_the_average():
    codes = {"alive": 0, "second cancer": 1, "death": 2}
    y, new_y = (np.column_stack([rows.years, rows.status.map(codes)]) for rows in (TRAIN, NEW))
    fitted = sequela.AutoTimeToEvent(horizon=[5, 2], effort="quick").fit(TRAIN[PREDICTORS], y)
    blind = sequela.AutoTimeToEvent(horizon=[5, 2], effort="quick").fit(TRAIN[["noise"]], y)
    risks = fitted.predict_cumulative_incidence(NEW[PREDICTORS])

    assert (risks[:, 0] <= risks[:, 1]).all()
    assert fitted.score(NEW[PREDICTORS], new_y) > blind.score(NEW[["noise"]], new_y) + 0.01


def test_the_selector_keeps_planted_and_forced_columns():
    selector = sequela.TwoTierSelector(always_keep=["ward"]).fit(TRAIN[PREDICTORS], TRAIN.fatigue)
    assert {"age", "bmi", "ward"} <= set(selector.get_feature_names_out()) <= set(PREDICTORS) - {"noise"}


@pytest.mark.parametrize(
    "stack", [sequela.AutoClassifier(effort="quick"), sequela.PrunedStackClassifier(repeats=1, **SMALL)]
)
def test_any_scikit_learn_estimator_can_be_a_member_but_cannot_be_saved(stack, tmp_path):
    candidates = [
        ("my ridge", LogisticRegression(), {"C": loguniform(0.1, 10)}),
        ("broken", DecisionTreeClassifier(), {"max_depth": [-1]}),
    ]
    stack.set_params(candidates=candidates).fit(TRAIN[PREDICTORS], TRAIN.relapse)

    assert "max_depth" in stack.dropped_["broken"]
    assert roc_auc_score(NEW.relapse, stack.predict_proba(NEW[PREDICTORS])[:, 1]) > 0.65
    with pytest.raises(sequela.InputError, match="my ridge"):
        stack.save(tmp_path / "model.sequela")
