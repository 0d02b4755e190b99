import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

from sequela.data.outcomes import Binary, Score, TimeToEvent
from sequela.data.sample import Sample
from sequela.model.forms.linear import logistic
from sequela.stacking.blend import PULL_TO_EQUAL, blend_weights, recalibration


def risks_and_sample(rows):
    """Three members, of which the first is the truth, and the true logits."""
    rng = np.random.default_rng(0)
    logits = rng.normal(size=rows)
    members = logistic(logits + np.array([[0], [0.7], [1]]) * rng.normal(size=(3, rows)))
    sample = Sample.of(np.zeros((rows, 1)), Binary.of(rng.random(rows) < members[0]))
    return members[..., None], sample, logits[:, None]


def test_the_weights_maximise_the_penalised_likelihood():
    members, sample, _ = risks_and_sample(500)
    expected = minimize(
        lambda w: sample.outcome.loss(np.tensordot(w, members, 1)).sum() + PULL_TO_EQUAL * w @ w,
        np.full(3, 1 / 3),
        bounds=[(0, 1)] * 3,
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
    ).x

    assert_allclose(blend_weights(members, sample), expected, atol=2e-3)


def test_few_rows_give_even_weights_and_many_find_the_best_member():
    few, many = (blend_weights(*risks_and_sample(rows)[:2]) for rows in (50, 100_000))

    assert np.ptp(few) < 0.15
    assert many[0] > 0.9
    assert many[2] == 0


@pytest.mark.parametrize("stretch", [0.6, 1.6])
def test_recalibration_undoes_a_wrong_slope(stretch):
    members, sample, logits = risks_and_sample(30_000)
    risks = logistic(stretch * logits)
    scores = Sample.of(sample.x, Score.of(logits[:, 0] + np.random.default_rng(1).normal(size=30_000)))

    assert_allclose(recalibration(risks, sample)(risks), members[0], atol=0.02)
    assert_allclose(recalibration(stretch * logits, scores)(stretch * logits), logits, atol=0.1)


def test_recalibrated_risks_never_fall_with_time():
    rng = np.random.default_rng(0)
    rates = np.exp(rng.normal(size=3000))
    outcome = TimeToEvent.of(np.ones(3000), rng.exponential(1 / rates), np.array([0.2, 2.0]))
    timid = 1 - np.exp(-np.sqrt(rates)[:, None] * outcome.horizons)

    first, second = recalibration(timid, Sample.of(rates[:, None], outcome))(np.array([[0.4, 0.4]]))[0]

    assert 0.4 < first <= second
