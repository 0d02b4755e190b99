import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.svm import SVC

from sequela.data.outcomes import Binary
from sequela.data.ranking import auc
from sequela.data.sample import Sample
from sequela.fitting.preparation import dummies, fill, prepare, standardise
from sequela.fitting.svm import RadialSVM
from sequela.model.forms.linear import logistic
from sequela.stacking.contest import upsample
from tests.reference_cases import RECORDED, recorded_sample
from tests.samples import binary_sample

# Each solver stops within 0.001 of its optimality conditions, not at the same point.
AGREEMENT = 0.01


@pytest.mark.parametrize("case", RECORDED["svm"])
def test_decision_values_are_those_of_kernlab(case):
    sample = recorded_sample(case)
    form = RadialSVM().fit(sample, case["setting"], 0).form
    assert_allclose(form.predict(sample.x[:40])[:, 0], case["decisions"], atol=AGREEMENT)


@pytest.mark.parametrize(("sigma", "cost"), [(0.01, 0.03), (0.1, 1), (0.05, 100), (20, 5)])
def test_counts_and_weights_bound_the_coefficients_as_in_libsvm(sigma, cost):
    rng = np.random.default_rng(0)
    plain = binary_sample(400)
    sample = upsample(Sample.of(plain.x, Binary.of(plain.y, rng.uniform(0.5, 2, 400)), plain.columns), rng)
    x = prepare(sample, fill, dummies, standardise).sample.x
    expected = SVC(gamma=sigma, C=cost).fit(x, sample.y, sample.mass).decision_function(x)
    form = RadialSVM().fit(sample, {"sigma": sigma, "cost": cost}, 0).form
    assert_allclose(form.predict(sample.x)[:, 0], expected, atol=AGREEMENT)


def test_the_cap_on_rows_is_kept_reported_and_leaves_the_classes_balanced():
    sample, new = upsample(binary_sample(3000), np.random.default_rng(0)), binary_sample(2000, seed=1)
    fitted = RadialSVM(most_rows=500).fit(sample, {"sigma": 0.02, "cost": 1}, 0)
    decisions = fitted.form.predict(new.x)[:, 0]
    assert len(fitted.form.steps[-1].rows) <= 500
    assert "fitted to 500 of the" in fitted.notes[0]
    assert auc(decisions, new.y, new.mass) > 0.68
    assert abs(np.mean(decisions[new.y == 1] > 0) - np.mean(decisions[new.y == 0] < 0)) < 0.2
    assert RadialSVM().fit(binary_sample(300), {"sigma": 0.02, "cost": 1}, 0).notes == ()


def test_running_out_of_steps_is_reported():
    fitted = RadialSVM(most_steps_per_row=1).fit(binary_sample(400), {"sigma": 0.05, "cost": 1000}, 0)
    assert "stopped short" in fitted.notes[0]


def test_calibration_recovers_a_known_sigmoid():
    rng = np.random.default_rng(0)
    decisions = rng.normal(size=(20_000, 1))
    risks = logistic(1.5 * decisions - 1)
    sample = Sample.of(decisions, Binary.of(rng.random(20_000) < risks[:, 0]))
    assert_allclose(RadialSVM().calibration(sample, np.stack([decisions] * 3))(decisions), risks, atol=0.02)


def test_random_widths_surround_the_inverse_of_a_typical_squared_distance():
    rng = np.random.default_rng(0)
    sample = Sample.of(rng.normal(size=(2000, 10)) * 50, Binary.of(rng.random(2000) < 0.5))
    sigmas = [setting["sigma"] for setting in RadialSVM().settings(sample, 500, rng)]
    # Squared distances are twice a χ² on 10 degrees of freedom, whose outer deciles are 4.87 and 15.99.
    widening = (15.99 / 4.87) ** 0.75
    assert_allclose([min(sigmas), max(sigmas)], [1 / 31.98 / widening, widening / 9.74], rtol=0.15)
