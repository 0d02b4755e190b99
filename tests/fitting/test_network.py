from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import approx_fprime, minimize

from sequela.core.vector_math import exp32, log1p32
from sequela.data.outcomes import Binary
from sequela.data.ranking import auc
from sequela.data.sample import Sample
from sequela.fitting.network import NeuralNetwork, Training, Weights, tile, train
from sequela.fitting.network.classifier import garson_importance
from sequela.fitting.network.training import train_on_subsets
from tests.samples import binary_sample

TRAININGS = [Training("squared", "tanh", 2.0, 500), Training("log", "logistic", 0.3, 500, decay_biases=True)]
UNITS, INPUTS = 3, 5


def problem(training, rows=300):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, INPUTS))
    y = np.abs(x[:, 0]) + x[:, 1] - 0.8 + 0.5 * rng.normal(size=rows)
    y = (y > 0).astype(float) if training.loss == "log" else y
    return x, y, rng.uniform(0.2, 2, rows), Weights.uniform(INPUTS, UNITS, 0.7, rng)


def flat(weights):
    return np.concatenate([weights.hidden.ravel(), weights.output])


def plain_objective(theta, training, x, y, mass):
    weights = Weights(theta[: -UNITS - 1].reshape(UNITS, -1), theta[-UNITS - 1 :])
    p = training.form(weights)(x)[:, 0]
    loss = -np.log(np.where(y == 1, p, 1 - p)) if training.loss == "log" else (p - y) ** 2
    free = 0 if training.decay_biases else np.sum(weights.hidden[:, 0] ** 2) + weights.output[0] ** 2
    return mass @ loss + training.decay * (theta @ theta - free)


def test_the_vectorisable_functions_have_single_precision():
    wide, unit = np.linspace(-25, 25, 501, dtype=np.float32), np.linspace(0, 1, 101, dtype=np.float32)
    assert_allclose([exp32(x) for x in wide], np.exp(wide.astype(float)), rtol=2e-6)
    assert_allclose([log1p32(x) for x in unit], np.log1p(unit.astype(float)), rtol=4e-7)


@pytest.mark.parametrize("training", TRAININGS)
def test_the_first_step_follows_the_numerical_gradient(training):
    x, y, mass, start = problem(training)
    step = flat(train(tile(x, y, mass), start, replace(training, steps=1))) - flat(start)
    gradient = approx_fprime(flat(start), plain_objective, 1e-7, training, x, y, mass)
    assert_allclose(step / np.linalg.norm(step), -gradient / np.linalg.norm(gradient), atol=1e-5)


@pytest.mark.parametrize("training", TRAININGS)
def test_scipy_cannot_improve_on_a_converged_network(training):
    x, y, mass, start = problem(training)
    theta = flat(train(tile(x, y, mass), start, training))
    polished = minimize(plain_objective, theta, (training, x, y, mass), "BFGS", options={"maxiter": 30})
    assert plain_objective(theta, training, x, y, mass) == pytest.approx(polished.fun, rel=1e-3)


def test_a_subset_trains_like_a_table_of_those_columns_alone():
    training = replace(TRAININGS[0], steps=15)
    x, y, mass, start = problem(training)
    subsets = np.array([[0, 1], [1, 4]])
    together = train_on_subsets(tile(x, y, mass), subsets, start, training)
    for subset, hidden, output in zip(subsets, *together, strict=True):
        own_start = Weights(start.hidden[:, [0, *subset + 1]], start.output)
        alone = train(tile(x[:, subset], y, mass), own_start, training)
        assert_array_equal(flat(Weights(hidden, output)), flat(alone))


def test_the_classifier_learns_an_interaction_and_credits_its_columns():
    x = np.random.default_rng(0).normal(size=(1200, 4))
    x[:, 3] = 7
    y = (x[:, 0] * x[:, 1] > 0).astype(float)
    fitted = NeuralNetwork().fit(Sample.of(x[:600], Binary.of(y[:600])), {"units": 6, "decay": 0.1}, 1)
    assert auc(fitted.form(x[600:])[:, 0], y[600:], np.ones(600)) > 0.97
    assert fitted.importance[:2].min() > fitted.importance[2] > fitted.importance[3] == 0


def test_counts_act_as_repeated_rows():
    sample, setting = binary_sample(150), {"units": 2, "decay": 1.0}
    counts = np.random.default_rng(0).integers(1, 4, 150)
    counted, repeated = sample.counted(counts), sample.take(np.repeat(np.arange(150), counts))
    first, second = (NeuralNetwork().fit(rows, setting, 1).form(sample.x) for rows in (counted, repeated))
    assert_allclose(first, second, atol=2e-3)


def test_garson_importance_ignores_biases_and_output_weights():
    weights = Weights(np.array([[9.0, 1, -3], [-9.0, 2, 2]]), np.array([0.0, 5, 0]))
    assert_allclose(garson_importance(weights), [0.25 + 0.5, 0.75 + 0.5])
