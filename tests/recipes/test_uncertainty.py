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
