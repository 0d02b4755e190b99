import numpy as np
import pytest
from scipy.stats import nbinom, norm

from sequela.recipes.uncertainty import chance_form, interval_form


def bell_shaped(rng, rows):
    mean = rng.normal(55, 5, rows)
    return mean, norm(mean, 6)


def skewed_with_a_floor(rng, rows):
    mean = np.exp(rng.normal(1, 0.6, rows))
    return mean, nbinom(1, 1 / (1 + mean))


@pytest.mark.parametrize("population", [bell_shaped, skewed_with_a_floor])
def test_intervals_cover_ninety_percent_overall_and_in_each_third(population):
    rng = np.random.default_rng(0)
    mean, scores = population(rng, 2000)
    form = interval_form(mean, scores.rvs(random_state=rng).astype(float))
    mean, scores = population(rng, 30_000)
    (low, high), observed = form(mean[:, None]).T, scores.rvs(random_state=rng)
    covered = ((low <= observed) & (observed <= high))[np.argsort(mean)]

    assert 0.87 < covered.mean() < 0.93
    assert covered.reshape(3, -1).mean(axis=1).min() > 0.85


@pytest.mark.parametrize("population", [bell_shaped, skewed_with_a_floor])
@pytest.mark.parametrize("rows", [25, 60, 149, 150])
def test_a_small_studys_intervals_cover_about_ninety_percent(population, rows):
    rng, covered = np.random.default_rng(0), []
    for _ in range(60):
        mean, scores = population(rng, rows + 500)
        observed = scores.rvs(random_state=rng).astype(float)
        low, high = interval_form(mean[:rows], observed[:rows])(mean[rows:, None]).T
        covered.append(np.mean((low <= observed[rows:]) & (observed[rows:] <= high)))
    assert 0.87 < np.mean(covered) < 0.94


@pytest.mark.parametrize("rows", [20, 40, 60, 150, 200])
def test_no_bound_is_an_extreme_score_even_when_the_model_knows_nothing(rows):
    rng = np.random.default_rng(0)
    for _ in range(30):
        predicted, observed = rng.normal(50, 0.5, rows), rng.normal(50, 10, rows)
        bounds = interval_form(predicted, observed)(np.array([[50.0]]))
        assert not np.isin(bounds, np.sort(observed)[[0, 1, 2, 3, -4, -3, -2, -1]]).any()


@pytest.mark.parametrize(("population", "cutoff"), [(bell_shaped, 64), (skewed_with_a_floor, 10)])
def test_the_chance_of_reaching_a_cutoff_is_close_to_the_truth_in_each_fifth(population, cutoff):
    rng = np.random.default_rng(0)
    mean, scores = population(rng, 5000)
    chance = chance_form(mean, scores.rvs(random_state=rng).astype(float), cutoff)(mean[:, None])[:, 0]
    errors = (chance - scores.sf(cutoff - 1e-9))[np.argsort(mean)]
    assert np.abs(errors.reshape(5, -1).mean(axis=1)).max() < 0.025


def test_a_cutoff_that_nobody_reached_is_unlikely_but_not_impossible():
    mean = np.linspace(40, 60, 100)
    chance = chance_form(mean, mean, 90)(mean[:, None])
    np.testing.assert_allclose(chance, 0.5 / 101, rtol=0.01)
