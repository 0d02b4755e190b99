import numpy as np
from scipy.stats import rankdata
from sklearn.metrics import roc_auc_score

from sequela.stacking.importance import aggregate_ranks, aggregate_scores, filter_importance, knee
from tests.samples import binary_sample


def test_the_knee_is_where_two_lines_meet():
    assert knee(np.array([20, 16, 12, 8, 7, 6, 5, 4.0])) == 4


def test_fewer_than_three_values_are_all_kept():
    assert knee(np.array([5, 1.0])) == 2


def test_ranks_are_weighted_by_the_size_of_each_coefficient():
    importances = np.array([[3, 2, 2, 0.0], [0, 9, 1, 5]])
    mean_rank = np.average(rankdata(-importances, axis=1), axis=0, weights=[1, 3])
    np.testing.assert_allclose(aggregate_ranks(importances, np.array([1, -3.0])), 5 - mean_rank)


def test_scores_lose_their_minimum_and_sum_to_a_hundred():
    combined = aggregate_scores(np.array([[4, 2, 1.0], [5, 5, 7]]), np.array([1, 1.0]))
    np.testing.assert_allclose(combined, [37.5, 12.5, 50])


def test_filter_importance_is_each_columns_own_auc_in_either_direction():
    sample = binary_sample(200, blanks=0)
    areas = np.array([roc_auc_score(sample.y, cells) for cells in sample.x.T])
    np.testing.assert_allclose(filter_importance(sample), np.maximum(areas, 1 - areas))
