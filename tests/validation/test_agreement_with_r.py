"""The answers are from tests/reference/measures.R."""

import numpy as np
import pytest
from pytest import approx

from sequela.data.outcomes import Binary, Score, TimeToEvent
from sequela.validation.calibration import slope
from sequela.validation.describe import describe_cohort
from sequela.validation.discrimination import auc
from sequela.validation.estimates import Statistic
from sequela.validation.measures import error_measures
from sequela.validation.pooling import pool
from sequela.validation.risk_groups import incidence_curve
from tests.validation.studies import cohort_of, given, grouping, observations, recorded

R = recorded("measures")
RISK, RIVAL = np.array(R["risk"]), np.array(R["rival"])


def triple(estimate):
    return [estimate["value"], estimate["lower"], estimate["upper"]]


def error(statistic):
    return statistic.variance**0.5


def follow_up(strata=None, horizons=None):
    r = R["time"]
    return TimeToEvent.of(r["status"], r["time"], horizons or [r["horizon"]], strata)


def performance(outcome, predicted=RISK, **facts):
    return given(cohort_of(outcome, **facts), prediction=predicted, regression=RIVAL)["performance"][0]


@pytest.fixture(scope="module")
def binary():
    return performance(Binary.of(R["binary"]["y"]), thresholds=(0.295,))


def test_the_auc_and_its_interval_are_delongs(binary):
    assert triple(binary["models"]["prediction"]["measures"]["auc"]) == approx(R["binary"]["auc"], abs=1e-9)


def test_the_paired_auc_difference_is_delongs_but_for_a_t_quantile(binary):
    found = binary["models"]["regression"]["differences"]["auc"]
    assert triple(found) == approx(R["binary"]["auc_difference"], abs=6e-4)


@pytest.mark.parametrize(
    ("measure", "key"),
    [
        *[(name, name) for name in ("brier", "scaled_brier", "log_loss", "calibration_error")],
        ("calibration_slope", "slope"),
        ("calibration_in_the_large", "in_the_large"),
    ],
)
def test_yes_no_measures_agree(binary, measure, key):
    assert binary["models"]["prediction"]["measures"][measure]["value"] == approx(R["binary"][key], abs=1e-6)


def test_yes_no_standard_errors_agree():
    r, seen = R["binary"], observations(Binary.of(R["binary"]["y"]))
    assert error(slope(seen, RISK)) == approx(r["slope_se"], rel=1e-5)
    # The factor is applied when the interval is made.
    assert error(error_measures(seen, RISK)["brier"]) * (240 / 239) ** 0.5 == approx(r["brier_se"], rel=1e-6)


def test_the_smooth_calibration_curve_is_the_spline_of_rms(binary):
    smooth = binary["calibration"]["prediction"]["smooth"]
    assert [smooth["y"][smooth["x"].index(x)] for x in (0.1, 0.3, 0.6)] == approx(R["binary"]["smooth"], 1e-4)


def test_measures_at_a_threshold_agree_with_proc_and_wilson(binary):
    found = binary["thresholds"][0]["measures"]
    for name in ("sensitivity", "specificity", "ppv", "npv"):
        assert found[name]["value"] == approx(R["binary"]["cut"][name])
    assert triple(found["sensitivity"])[1:] == approx(R["binary"]["sensitivity"])


def test_score_measures_agree():
    r = R["score"]
    outcome, predicted = Score.of(r["y"]), np.array(r["predicted"])
    found = performance(outcome, predicted)["models"]["prediction"]["measures"]
    for name in ("rmse", "mae", "r2", "correlation", "calibration_error"):
        assert found[name]["value"] == approx(r[name])
    assert found["nrmse"]["value"] == approx(r["rmse"] / np.ptp(r["y"]))
    assert triple(found["calibration_in_the_large"]) == approx(r["in_the_large"])
    assert found["calibration_slope"]["value"] == approx(r["slope"])
    assert error(slope(observations(outcome), predicted)) == approx(r["slope_se"])


def test_censored_measures_agree_with_tied_times():
    r, found = R["time"], performance(follow_up())["models"]
    for name in ("auc", "brier", "scaled_brier", "concordance"):
        assert found["prediction"]["measures"][name]["value"] == approx(r[name])
    assert found["prediction"]["measures"]["calibration_slope"]["value"] == approx(r["slope"])
    assert found["regression"]["differences"]["auc"]["value"] == approx(r["auc_difference"])


def test_censored_standard_errors_agree():
    """Ours has DeLong's small-sample factor, and the two treat tied censoring times a little differently."""
    r, seen = R["time"], observations(follow_up())
    assert error(auc(seen, RISK)) == approx(r["auc_se"], rel=0.02)
    assert error(auc(seen, RISK) - auc(seen, RIVAL)) == approx(r["auc_difference_se"], rel=0.02)
    assert error(error_measures(seen, RISK)["brier"]) == approx(r["brier_se"], rel=0.02)


@pytest.mark.parametrize("through", ["censoring strata", "centres"])
def test_censoring_is_estimated_within_groups(through):
    centre = np.array(R["time"]["centre"])
    if through == "centres":
        found = performance(follow_up(), by=grouping("centre", centre))
    else:
        found = performance(follow_up(centre))
    assert found["models"]["prediction"]["measures"]["brier"]["value"] == approx(
        R["time"]["stratified_brier"]
    )


def test_incidence_is_aalen_johansens_with_its_standard_error():
    r, times = R["time"], [1, 3, R["time"]["horizon"]]
    facts = describe_cohort(cohort_of(follow_up(horizons=times)))
    assert [at["risk"]["value"] for at in facts["incidence"]] == approx(r["incidence"])
    seen = observations(follow_up())
    assert incidence_curve(seen, np.array(times))["y"] == approx(r["incidence"], rel=1e-4)
    errors = [error(seen.mean(seen.cases & (seen.outcome.time <= time))) for time in times]
    assert errors == approx(r["incidence_se"])


def test_numbers_at_risk_are_those_of_survfit():
    (everyone,) = given(cohort_of(follow_up()), prediction=np.full(240, 0.3))["risk_groups"]
    assert everyone["times"] == [0, 1, 2, 3, 4, 5]
    assert everyone["at_risk"] == R["time"]["at_risk"]


def test_pooling_agrees_with_metafor():
    r = R["pooling"]
    found = pool("auc", [Statistic(a, np.array([se]), 100) for a, se in zip(r["auc"], r["se"], strict=True)])
    assert triple(found["mean"]) == approx(r["mean"])
    assert triple(found["new_centre"]) == approx(r["new_centre"])
    assert found["i_squared"] == approx(r["i_squared"])
