from itertools import permutations

import numpy as np

from sequela.model.explanation import MOST_COLUMNS_EXACT, contributions
from sequela.model.forms.basis import Fill
from sequela.model.forms.form import chain
from sequela.model.forms.linear import Linear, Link, line


def network(inputs, rng):
    return chain(
        Linear(rng.normal(size=(inputs, 4)) / 2, rng.normal(size=4)),
        Link("tanh"),
        line(rng.normal(size=4), 0),
    )


def shapley_by_definition(form, patient, background):
    """The mean gain from each column over every order in which the columns could be revealed."""
    orders = list(permutations(range(len(patient))))
    values = np.zeros(len(patient))
    for order in orders:
        rows = background.copy()
        for column in order:
            before = form(rows).mean()
            rows[:, column] = patient[column]
            values[column] += form(rows).mean() - before
    return values / len(orders)


def test_contributions_are_exact_shapley_values_on_a_small_model():
    rng = np.random.default_rng(0)
    form, x, background = network(4, rng), rng.normal(size=(3, 4)), rng.normal(size=(8, 4))
    expected = [shapley_by_definition(form, patient, background) for patient in x]
    np.testing.assert_allclose(contributions(form, x, background), expected, atol=1e-12)


def test_sampled_contributions_sum_exactly_and_come_close_to_the_exact_ones(monkeypatch):
    rng, columns = np.random.default_rng(1), MOST_COLUMNS_EXACT + 2
    form, x, background = network(columns, rng), rng.normal(size=(5, columns)), rng.normal(size=(32, columns))
    sampled = contributions(form, x, background)
    monkeypatch.setattr("sequela.model.explanation.MOST_COLUMNS_EXACT", columns)
    exact = contributions(form, x, background)

    np.testing.assert_allclose(sampled.sum(axis=1), form(x)[:, 0] - form(background).mean(), atol=1e-12)
    assert np.abs(sampled - exact).mean() < 0.15 * np.abs(exact).mean()


def test_exact_values_hold_where_patients_share_values_with_the_background():
    rng = np.random.default_rng(3)
    form = chain(Fill(np.full(4, 0.5)), network(4, rng))
    x, background = np.split(rng.choice([0, 1, np.nan], (12, 4)), [4])
    expected = [shapley_by_definition(form, patient, background) for patient in x]
    np.testing.assert_allclose(contributions(form, x, background), expected, atol=1e-12)


def test_in_a_wide_linear_model_each_column_contributes_its_own_term():
    rng = np.random.default_rng(4)
    slopes, x, background = rng.normal(size=2000), rng.normal(size=(3, 2000)), rng.normal(size=(32, 2000))
    expected = (x - background.mean(axis=0)) * slopes
    np.testing.assert_allclose(contributions(line(slopes, 1), x, background), expected, atol=1e-10)


def test_a_row_is_explained_the_same_alone_as_among_others():
    rng = np.random.default_rng(2)
    form, x, background = network(12, rng), rng.normal(size=(4, 12)), rng.normal(size=(32, 12))
    np.testing.assert_allclose(
        contributions(form, x[2:3], background)[0], contributions(form, x, background)[2]
    )
