from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_selection import f_regression
from sklearn.linear_model import ElasticNetCV, Ridge
from sklearn.model_selection import GridSearchCV

from sequela.data.folds import stratified_folds
from sequela.data.outcomes import Score
from sequela.data.sample import Sample
from sequela.fitting.network import Weights, tile, train
from sequela.fitting.preparation import standardise, unit_range
from sequela.runner.runner import Runner
from sequela.selection import filters, subset_errors, wrappers
from sequela.selection.embedded import RIDGE_PENALTIES, SPARSE_PENALTIES, PenalisedFits
from sequela.selection.subset_errors import SubsetErrors


def correlated(rows=100, columns=9, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns)) + 0.6 * rng.normal(size=(rows, 1))
    x[:, 3] = x[:, 0] + 0.3 * rng.normal(size=rows)
    y = x[:, 0] - x[:, 1] + 0.6 * x[:, 2] + rng.normal(size=rows)
    return unit_range(Sample.of(x, Score.of((y - y.mean()) / y.std()))).sample


def interaction(rows=250):
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (rows, 6))
    return Sample.of(x, Score.of(x[:, 1] * x[:, 4] + 0.05 * rng.normal(size=rows)))


def folds_of(sample):
    return stratified_folds(sample, 5, np.random.default_rng(0))


@pytest.mark.parametrize("rows_each", [1, 3, 40])
def test_rrelieff_matches_the_published_sums_over_other_patients(rows_each):
    sample = replace(correlated(), groups=np.arange(100) // rows_each)
    x, y = sample.x, sample.y / np.ptp(sample.y)
    shares = np.exp(-((np.arange(1, 71) / 20) ** 2))
    n_y = n_a = n_ya = 0
    for row in range(len(x)):
        nearest = np.argsort(np.abs(x - x[row]).sum(axis=1))
        nearest = nearest[sample.groups[nearest] != sample.groups[row]][:70]
        for other, share in zip(nearest, shares / shares[: len(nearest)].sum(), strict=False):
            d_y, d_a = abs(y[row] - y[other]), np.abs(x[row] - x[other])
            n_y, n_a, n_ya = n_y + share * d_y, n_a + share * d_a, n_ya + share * d_y * d_a
    assert_allclose(filters.rrelieff_scores(sample), n_ya / n_y - (n_a - n_ya) / (len(x) - n_y))


def test_rrelieff_finds_a_pure_interaction_and_keeps_only_positive_scores():
    assert sorted(filters.rrelieff(interaction(), 5)) == [1, 4]


def test_mrmr_takes_columns_in_the_order_of_the_plain_rule():
    sample = correlated()
    statistics, overlaps = f_regression(sample.x, sample.y)[0], np.abs(np.corrcoef(sample.x.T)).clip(0.001)
    taken = [statistics.argmax()]
    while len(taken) < 6:
        left = [j for j in range(9) if j not in taken]
        taken.append(max(left, key=lambda j: statistics[j] / overlaps[j, taken].mean()))
    assert filters.mrmr(sample, 6).tolist() == taken


@pytest.mark.parametrize("seed", range(3))
def test_cfs_finds_the_best_merit_of_all_subsets(seed):
    sample = correlated(columns=7, seed=seed)
    r = np.abs(np.corrcoef(sample.x.T, sample.y))

    def merit(subset):
        k, among = len(subset), [r[pair] for pair in combinations(subset, 2)]
        return k * r[-1, list(subset)].mean() / np.sqrt(k + k * (k - 1) * np.mean(among or [0]))

    best = max((subset for k in range(1, 8) for subset in combinations(range(7), k)), key=merit)
    assert sorted(filters.cfs(sample)) == list(best)


@pytest.mark.parametrize(
    ("selector", "l1_ratio"), [(PenalisedFits.lasso, 1), (PenalisedFits.elastic_net, 0.5)]
)
def test_sparse_selectors_keep_what_scikit_learn_keeps(selector, l1_ratio):
    sample = correlated(columns=25)
    folds = folds_of(sample)
    alphas = SPARSE_PENALTIES * np.abs(sample.y @ sample.x).max() / len(sample) / l1_ratio
    peer = ElasticNetCV(l1_ratio=l1_ratio, alphas=alphas, cv=[(f.train, f.held_out) for f in folds], tol=1e-8)
    expected = np.flatnonzero(peer.fit(sample.x, sample.y).coef_)
    assert selector(PenalisedFits(sample, folds, 100)).tolist() == expected.tolist()


def test_ridge_keeps_scikit_learns_larger_coefficients():
    sample = correlated(columns=25)
    folds, penalties = folds_of(sample), RIDGE_PENALTIES * sample.x.var(axis=0).mean()
    splits = [(fold.train, fold.held_out) for fold in folds]
    grid = GridSearchCV(Ridge(), {"alpha": 80 * penalties}, scoring="neg_mean_squared_error", cv=splits)
    best = penalties[grid.fit(sample.x, sample.y).best_index_]
    sizes = np.abs(Ridge(100 * best).fit(sample.x, sample.y).coef_)
    assert (
        PenalisedFits(sample, folds, 100).ridge().tolist() == np.flatnonzero(sizes >= sizes.mean()).tolist()
    )


def test_screening_a_wide_table_does_not_make_the_lasso_keep_noise():
    kept = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        sample = Sample.of(rng.random((100, 1500)), Score.of(rng.normal(size=100)))
        kept.append(len(PenalisedFits(sample, folds_of(sample), 30).lasso()))
    assert np.median(kept) <= 5


def test_each_wrapper_follows_its_own_path_through_scripted_errors():
    known = {"": 10, "0": 6, "01": 5, "012": 4, "12": 3, "0123": 4.5, "123": 3.5, "013": 2}

    def errors(subsets):
        return [known.get("".join(map(str, sorted(subset))), 9) for subset in subsets]

    columns = frozenset(range(4))
    assert wrappers.forward(columns, errors) == {0, 1, 3}
    known["013"] = 4.2
    assert wrappers.forward(columns, errors) == {0, 1, 2}
    assert wrappers.bidirectional(columns, errors) == {1, 2}
    known["123"] = 2.5
    assert wrappers.backward(columns, errors) == {1, 2, 3}


def test_a_tie_moves_no_wrapper():
    def errors(subsets):
        return [1.0] * len(subsets)

    assert wrappers.forward(frozenset({0, 1}), errors) == set()
    assert wrappers.backward(frozenset({0, 1}), errors) == {0, 1}


def test_a_subsets_error_is_that_of_its_network_on_held_out_rows():
    sample = correlated()
    errors, x = SubsetErrors(sample, folds_of(sample), Runner()), standardise(sample).sample.x[:, [0, 2]]
    start, squares = Weights(errors.start.hidden[:, [0, 1, 3]], errors.start.output), []
    for fold in folds_of(sample):
        rows = tile(x[fold.train], sample.y[fold.train], sample.mass[fold.train])
        form = subset_errors.TRAINING.form(train(rows, start, subset_errors.TRAINING))
        squares += list((form(x[fold.held_out])[:, 0] - sample.y[fold.held_out]) ** 2)
    assert errors([frozenset({4, 5}), frozenset({0, 2})])[1] == pytest.approx(np.mean(squares), rel=1e-4)


def test_no_subset_is_trained_twice(monkeypatch):
    trained, real = [], subset_errors.train_on_subsets

    def recording(rows, subsets, *rest):
        trained.extend(map(tuple, subsets))
        return real(rows, subsets, *rest)

    monkeypatch.setattr(subset_errors, "train_on_subsets", recording)
    sample = correlated()
    errors = SubsetErrors(sample, folds_of(sample), Runner())
    for search in (wrappers.forward, wrappers.backward, wrappers.bidirectional):
        assert {1, 2} <= search(frozenset(range(9)), errors)
    assert len(trained) == 5 * len(set(trained))


def test_the_wrappers_network_sees_an_interaction():
    sample = interaction()
    pair, others = SubsetErrors(sample, folds_of(sample), Runner())([frozenset({1, 4}), frozenset({0, 2})])
    assert pair < 0.7 < 0.95 < others
