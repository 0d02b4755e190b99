import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import log_ndtr
from scipy.stats import chi2

from sequela.data.outcomes import Binary
from sequela.data.sample import Sample
from sequela.fitting.ctree import CTree
from sequela.fitting.ctree.independence import log_chi_square_tail
from tests.reference_cases import RECORDED, recorded_sample
from tests.samples import binary_sample


def grown(x, y, mincriterion=0.95, **options):
    sample = Sample.of(np.column_stack(x), Binary.of(y))
    return CTree(**options).fit(sample, {"mincriterion": mincriterion}, 0).form


def leaf_sizes(tree):
    return np.sort(tree.sizes[np.diff(tree.child_starts) == 0])


@pytest.mark.parametrize("case", RECORDED["ctree"])
def test_splits_and_risks_are_those_of_partykit(case):
    sample = recorded_sample(case)
    tree = CTree().fit(sample, case["setting"], 0).form
    cuts = tree.questions.cuts
    assert sorted(sample.names[j] for j in tree.questions.columns) == case["columns"]
    assert_allclose(np.sort(cuts[~np.isnan(cuts)]), case["cuts"], rtol=1e-7)
    assert_array_equal(leaf_sizes(tree), case["leaf_sizes"])
    assert_allclose(tree.predict(sample.x[:40])[:, 0], case["risks"], atol=1e-7)


@pytest.mark.parametrize("degrees", [1, 2, 3, 8, 31, 300])
def test_tail_probabilities_match_scipy(degrees):
    statistics = [0.0, 0.01, 1.0, 25.0, 400.0, 1300.0]
    tails = [log_chi_square_tail(statistic, degrees) for statistic in statistics]
    assert_allclose(tails, chi2.logsf(statistics, degrees), rtol=1e-7, atol=1e-12)


def test_tail_probabilities_stay_exact_where_they_underflow():
    assert_allclose(log_chi_square_tail(40_000.0, 1), np.log(2) + log_ndtr(-200))


def test_noise_is_split_about_as_often_as_the_level_of_the_test():
    rng = np.random.default_rng(0)
    splits = [len(grown(rng.normal(size=(5, 100)), rng.random(100) < 0.5, 0.8).sizes) > 1 for _ in range(400)]
    assert 0.14 < np.mean(splits) < 0.26


def test_the_second_column_is_tried_when_the_best_allows_no_cut():
    y = np.arange(200) < 6
    tree = grown([y * 1.0, np.arange(200) // 20 == 0], y)
    assert tree.questions.columns.tolist() == [1]


def test_blanks_join_the_larger_branch_in_training_and_prediction():
    x = np.repeat([0, 1, np.nan], [30, 70, 10])
    tree = grown([x], x == 1)
    assert leaf_sizes(tree).tolist() == [30, 80]
    assert_allclose(tree.predict(np.array([[0], [1], [np.nan]]))[:, 0], [0, 70 / 80, 70 / 80])


def test_limits_on_size_and_depth_hold():
    sample = binary_sample(2000)
    assert leaf_sizes(CTree(min_bucket=60).fit(sample, {"mincriterion": 0.1}, 0).form).min() >= 60
    stump = CTree(max_depth=1).fit(sample, {"mincriterion": 0.1}, 0).form
    lines = CTree().describe(stump, sample.columns).splitlines()
    assert [line.split()[1] for line in lines[1:]] == ["age", "age"]
