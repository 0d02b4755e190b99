import numpy as np

from sequela.stacking.removal import correlations, remove_correlated

NAMES = ["LGR", "MARS", "CART", "Ctree", "C5.0", "EVtree", "LMT", "RF", "BPNN"]


def matrix_with(pairs, names=NAMES, otherwise=0.3):
    matrix = np.full((len(names), len(names)), otherwise)
    np.fill_diagonal(matrix, 1)
    for (a, b), value in pairs.items():
        matrix[names.index(a), names.index(b)] = matrix[names.index(b), names.index(a)] = value
    return matrix


def test_the_papers_worked_example_removes_c50_and_then_cart():
    pairs = {("LGR", "C5.0"): 0.85, ("CART", "LMT"): 0.78, ("C5.0", "RF"): 0.6, ("CART", "Ctree"): 0.6}
    kept, steps = remove_correlated(matrix_with(pairs), np.zeros(9), 0.75)

    assert [NAMES[step.removed] for step in steps] == ["C5.0", "CART"]
    assert [NAMES[k] for k in kept] == ["LGR", "MARS", "Ctree", "EVtree", "LMT", "RF", "BPNN"]


def test_mean_correlations_are_taken_again_after_each_removal():
    names = list("abcde")
    pairs = {("a", "b"): 0.9, ("c", "d"): 0.8, ("a", "c"): 0.7, ("d", "e"): 0.4}
    _, steps = remove_correlated(matrix_with(pairs, names), np.zeros(5), 0.75)

    assert [names[step.removed] for step in steps] == ["a", "d"]


def test_exactly_the_threshold_and_a_negative_correlation_remove_nothing():
    matrix = matrix_with({("LGR", "MARS"): 0.75, ("RF", "LMT"): -0.95})
    assert remove_correlated(matrix, np.zeros(9), 0.75) == (list(range(9)), [])


def test_ties_remove_the_worse_classifier_and_two_always_remain():
    kept, _ = remove_correlated(matrix_with({}, list("abcd"), 0.9), np.array([0.3, 0.1, 0.4, 0.2]), 0.75)
    assert kept == [1, 3]


def test_correlations_are_pearsons_and_a_constant_has_none():
    series = np.vstack([np.random.default_rng(0).normal(size=(3, 50)), np.ones(50)])
    np.testing.assert_allclose(correlations(series)[:3, :3], np.corrcoef(series[:3]))
    np.testing.assert_array_equal(correlations(series)[3], [0, 0, 0, 1])
