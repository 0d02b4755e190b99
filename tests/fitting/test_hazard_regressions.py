import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sequela.data.outcomes import EVENT, TimeToEvent
from sequela.data.sample import Sample
from sequela.fitting.bases import NUMBER, Basis
from sequela.fitting.survival.causes import cause_specific, subdistribution
from sequela.fitting.survival.cox import CauseSpecificCox, FineGray
from sequela.fitting.survival.forest import CompetingRisksForest
from sequela.fitting.survival.ridge import fit_ridge
from sequela.model.forms.form import Chain

R = {
    name: np.array(values)
    for name, values in json.loads(
        (Path(__file__).parents[1] / "reference" / "hazards.json").read_text()
    ).items()
}
RAW = Basis(Chain(()), np.arange(3), np.full(3, NUMBER))
UNPENALISED = {"penalty": 1e-9}


def recorded(status=R["status"], horizons=R["horizons"]):
    return Sample.of(R["x"], TimeToEvent.of(status, R["time"], horizons))


def risks(learner, sample):
    return learner.fit(sample, UNPENALISED, 1).form.predict(sample.x[:6])


def test_cox_coefficients_agree_with_survival_under_tied_times():
    assert_allclose(
        CauseSpecificCox(RAW).parts(recorded(), UNPENALISED, 1)[0].coefficients, R["cox"], atol=1e-4
    )


def test_ridge_coefficients_agree_with_survival():
    assert_allclose(fit_ridge(R["x"], cause_specific(recorded())[0], 8.0).coefficients, R["ridge"], atol=1e-4)


def test_risks_without_competing_events_agree_with_survival():
    sample = recorded(status=R["status"] == EVENT)
    assert_allclose(risks(CauseSpecificCox(RAW), sample), R["risks_without_competing"], atol=1e-5)


def test_incidence_agrees_with_survivals_hazards_when_the_grid_has_every_time():
    every = np.arange(0, 4.5, 0.5)
    ours = risks(CauseSpecificCox(RAW), recorded(horizons=every))[:, np.searchsorted(every, R["horizons"])]
    assert_allclose(ours, R["incidence"], atol=1e-5)


def test_the_rounded_grid_hardly_moves_the_incidence():
    assert_allclose(risks(CauseSpecificCox(RAW), recorded()), R["incidence"], atol=0.003)


def test_fine_gray_agrees_with_cmprsk_under_tied_times():
    coefficients = FineGray(RAW).parts(recorded(), UNPENALISED, 1)[0].coefficients
    assert_allclose(coefficients[:, 0], R["fine_gray"], atol=1e-4)
    assert_allclose(risks(FineGray(RAW), recorded()), R["fine_gray_risks"], atol=1e-5)


def test_a_forests_leaves_hold_cmprsks_incidence():
    sample = Sample.of(R["x"][:, 1:2], recorded().outcome)
    form = CompetingRisksForest().fit(sample, {"n_estimators": 5}, 1).form
    assert_allclose(form.predict(np.array([[0.0], [1.0]])), R["aalen_johansen_by_b"], atol=1e-6)


@pytest.mark.parametrize("hazard", [lambda sample: cause_specific(sample)[1], subdistribution])
def test_martingale_residuals_are_the_slopes_of_the_likelihood(hazard):
    rng = np.random.default_rng(0)
    likelihood = hazard(replace(recorded(), counts=rng.integers(1, 4, 200)))
    scores, step = rng.normal(size=200), 1e-6 * rng.normal(size=200)
    rise = (
        likelihood.evaluate(scores + step).log_likelihood - likelihood.evaluate(scores - step).log_likelihood
    )
    assert rise / 2 == pytest.approx(likelihood.derivatives(scores)[0] @ step, rel=1e-5)


def test_more_columns_than_rows_reach_the_penalised_optimum():
    x = np.random.default_rng(0).normal(size=(200, 260))
    likelihood = cause_specific(recorded())[0]
    coefficients = fit_ridge(x, likelihood, 30.0).coefficients
    assert_allclose(likelihood.derivatives(x @ coefficients)[0] @ x, 30 * coefficients, atol=0.01)


def test_the_evidence_shrinks_noise_away_and_leaves_a_real_effect():
    likelihood = cause_specific(recorded())[0]
    noise = fit_ridge(np.random.default_rng(0).normal(size=(200, 30)), likelihood)
    real = fit_ridge(R["x"] - R["x"].mean(axis=0), likelihood)
    assert noise.evidence < 1 and np.abs(noise.coefficients).max() < 0.06
    assert real.evidence > 5 and real.coefficients[0] == pytest.approx(R["cox"][0, 0], rel=0.15)
