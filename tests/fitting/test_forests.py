import itertools
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble

from sequela.data.columns import Column
from sequela.data.outcomes import Binary, Score
from sequela.data.sample import Sample
from sequela.fitting.trees import forests
from sequela.fitting.trees.boosting import Boosting
from sequela.fitting.trees.forests import ExtraTrees, RandomForest, VotingForest
from tests.samples import binary_sample, score_sample

STUMP = {"n_estimators": 1, "max_depth": 1, "learning_rate": 1, "reg_lambda": 0}
LEARNERS = [RandomForest(trees=20), ExtraTrees(trees=20), VotingForest(trees=20), Boosting()]


def category(codes, y, levels):
    column = Column("code", "category", tuple(map(str, range(levels))))
    return Sample.of(np.array(codes, dtype=float)[:, None], Score.of(y), (column,))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(RandomForest(), ensemble.RandomForestRegressor), (ExtraTrees(), ensemble.ExtraTreesRegressor)],
)
def test_a_forest_is_as_near_to_scikit_learns_as_that_is_to_itself(ours, theirs):
    rng = np.random.default_rng(0)
    x = rng.integers(0, 40, (500, 6)).astype(float)
    y, weights = x[:, 0] / 10 + (x[:, 1] > 20) * x[:, 2] / 15 + rng.normal(size=500), rng.uniform(0.5, 2, 500)
    # scikit-learn draws a bootstrap in proportion to weights, so only its extra trees weigh as ours do.
    weights = weights[:250] if theirs is ensemble.ExtraTreesRegressor else None
    setting = {
        "n_estimators": 150,
        "max_features": 0.5,
        "min_samples_leaf": 3,
        "min_samples_split": 9,
        "max_depth": 6,
    }
    fitted = ours.fit(Sample.of(x[:250], Score.of(y[:250], weights)), setting, 1)
    first, second = (theirs(**setting, random_state=seed).fit(x[:250], y[:250], weights) for seed in (1, 2))
    between_seeds = np.std(first.predict(x[250:]) - second.predict(x[250:]))
    assert np.std(fitted.form.predict(x[250:])[:, 0] - first.predict(x[250:])) < 1.3 * between_seeds
    assert_allclose(fitted.importance / fitted.importance.sum(), first.feature_importances_, atol=0.04)


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: learner.name)
@pytest.mark.parametrize("most_kept", [forests.MOST_KEPT_NODES, 0])
def test_settings_read_from_a_shared_run_equal_their_own_fits(learner, most_kept, monkeypatch):
    monkeypatch.setattr(forests, "MOST_KEPT_NODES", most_kept)
    sample, new = binary_sample(400), binary_sample(60, seed=1).x
    settings = learner.settings(sample, 7, np.random.default_rng(0))
    settings.append(settings[0] | {"n_estimators": 7})
    search = learner.search(sample, settings, new, 5)
    for k, setting in enumerate(settings):
        assert_allclose(search.predictions[k], learner.fit(sample, setting, 5).form.predict(new), atol=1e-12)
        assert_allclose(search.predictions[k], search.form(k).predict(new), atol=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_a_category_is_split_into_the_best_of_all_subsets(seed):
    rng = np.random.default_rng(seed)
    codes = rng.integers(0, 7, 80)
    y = rng.normal(size=7)[codes] + rng.normal(size=80)
    sides = (
        np.array([False, *side])[codes] for side in itertools.product([False, True], repeat=6) if any(side)
    )
    least = min(sum(part.var() * len(part) for part in (y[side], y[~side])) for side in sides)
    sample = category(np.where(codes == 6, np.nan, codes), y, 6)
    assert np.sum((Boosting().fit(sample, STUMP, 1).form.predict(sample.x)[:, 0] - y) ** 2) == pytest.approx(
        least
    )


def test_one_split_sorts_five_hundred_levels():
    rng = np.random.default_rng(0)
    codes, high = np.repeat(np.arange(500), 3), rng.random(500) < 0.3
    sample = category(codes, high[codes] + rng.normal(0, 0.01, 1500), 500)
    assert_allclose(Boosting().fit(sample, STUMP, 1).form.predict(sample.x)[:, 0], high[codes], atol=0.01)


@pytest.mark.parametrize("larger", [0, 1])
def test_an_unseen_level_or_blank_follows_the_larger_side(larger):
    codes = [larger] * 9 + [1 - larger] * 3
    for sample in (category(codes, codes, 3), Sample.of(np.c_[codes], Score.of(codes))):
        unseen = [[np.nan], [2], [3], [99], [-1]] if sample.codes[0] else [[np.nan]]
        assert_allclose(Boosting().fit(sample, STUMP, 1).form.predict(np.array(unseen)), larger, atol=1e-6)


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: learner.name)
@pytest.mark.parametrize(("y", "blank_y"), [([0, 1], 0), ([0, 1], 1), ([0, 0], 1)])
def test_blanks_go_where_their_outcomes_belong(learner, y, blank_y):
    x = np.repeat([[1.0], [2.0], [np.nan]], 40, axis=0)
    sample = Sample.of(x, Binary.of(np.repeat([*y, blank_y], 40)))
    assert_allclose(learner.fit(sample, {"max_depth": 1}, 1).form.predict(x)[:, 0], sample.y, atol=0.45)


def test_trees_vote_rather_than_average():
    sample = Sample.of(np.zeros((400, 1)), Binary.of(np.arange(400) < 280))
    assert VotingForest().fit(sample, {}, 1).form.predict(sample.x[:1]) == 1
    assert RandomForest().fit(sample, {}, 1).form.predict(sample.x[:1]) == pytest.approx(0.7, abs=0.01)


def test_unpruned_trees_remove_all_gini_impurity():
    x = np.random.default_rng(0).random((200, 2))
    sample = Sample.of(x, Binary.of(x.sum(axis=1) < 0.8))
    impurity = 200 * 2 * sample.y.mean() * (1 - sample.y.mean())
    assert VotingForest().fit(sample, {"mtry": 2}, 1).importance.sum() == pytest.approx(impurity, rel=0.02)


@pytest.mark.parametrize("learner", LEARNERS[:3], ids=lambda learner: learner.name)
def test_counts_act_as_repeated_rows(learner):
    sample, counts = binary_sample(200), np.random.default_rng(0).integers(1, 5, 200)
    counted, repeated = replace(sample, counts=counts), sample.take(np.repeat(np.arange(200), counts))
    setting = {"min_samples_leaf": 4, "max_features": 0.5, "max_samples": 0.8}
    assert_array_equal(
        *(learner.fit(rows, setting, 1).form.predict(sample.x) for rows in (counted, repeated))
    )


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: learner.name)
def test_the_outcomes_of_rows_without_weight_change_nothing(learner):
    sample, weights = binary_sample(200), np.arange(200) % 3 / 2
    outcomes = (Binary.of(y, weights) for y in (sample.y, np.where(weights, sample.y, 1 - sample.y)))
    assert_array_equal(
        *(learner.fit(replace(sample, outcome=one), {}, 1).form.predict(sample.x) for one in outcomes)
    )


@pytest.mark.parametrize(
    "learner", [RandomForest(trees=5), ExtraTrees(trees=5), Boosting()], ids=lambda one: one.name
)
@pytest.mark.parametrize(
    "x", [np.ones((30, 2)), np.full((30, 2), np.nan), np.empty((30, 0)), np.ones((1, 1))]
)
def test_useless_columns_give_a_constant(learner, x):
    form = learner.fit(Sample.of(x, Score.of(5 + np.arange(len(x)) % 2 / 100)), {}, 1).form
    assert form.width(x.shape[1]) == 1
    assert_allclose(form.predict(np.zeros((3, x.shape[1]))), 5.005, atol=0.006)


def test_a_score_far_from_zero_keeps_its_precision():
    sample = score_sample(200)
    shifted = replace(sample, outcome=Score.of(sample.y + 1e8))
    setting = {"n_estimators": 5, "min_samples_leaf": 20}
    near, far = (RandomForest().fit(rows, setting, 1).form.predict(sample.x) for rows in (sample, shifted))
    assert_allclose(far - 1e8, near, atol=1e-5)


def test_a_wide_table_finds_its_one_real_column():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 120))
    sample = Sample.of(x, Score.of(2.0 * (x[:, 77] > 0) + rng.normal(0, 0.3, 300)))
    for learner in (RandomForest(), Boosting()):
        importance = learner.fit(sample, {"n_estimators": 10, "max_depth": 3}, 1).importance
        assert importance[77] > 0.9 * importance.sum()
