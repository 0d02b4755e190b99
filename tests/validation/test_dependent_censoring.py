"""Measures when follow-up depends on the predictors, against the same patients' known risks."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.metrics import roc_auc_score

import sequela
from sequela.data.outcomes import TimeToEvent
from sequela.fitting.survival.censoring import model_censoring
from sequela.validation.describe import describe_cohort
from sequela.validation.follow_up import dependent_follow_up
from tests.samples import sample_from_frame
from tests.validation.lost_patients import WAYS, lost_patients
from tests.validation.studies import cohort_of, given, grouping

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
KEYS = {"event": 1, "censored": 0, "competing": [2], "time": "time", "time_unit": "years", "horizon": 5}


def measures(found, model="prediction", part="measures"):
    return {k: one["value"] for k, one in found["performance"][-1]["models"][model][part].items()}


def assessment(results):
    return results.facts["outcomes"][0]["assessment"]


def table_of(patients):
    return patients.frame.assign(status=patients.status, time=patients.time)


@pytest.mark.parametrize("way", WAYS[1:])
def test_measures_are_those_of_the_same_patients_uncensored(way):
    """Tolerances are about three standard errors, and plain Kaplan–Meier weights miss them."""
    patients = lost_patients(30_000, way)
    cohort, models = cohort_of(patients.sample()), {"prediction": patients.risk, "regression": patients.rival}
    found, plain = given(cohort, **models), given(cohort_of(cohort.sample.outcome), **models)
    truth = patients.truth(~np.isnan(dependent_follow_up(cohort)[0].scores))
    everyone = patients.truth(slice(None))

    for name, tolerance in {"brier": 0.005, "auc": 0.011, "observed_expected": 0.04}.items():
        assert measures(found)[name] == approx(truth[name], abs=tolerance)
    assert measures(found, "regression", "differences")["brier"] == approx(truth["difference"], abs=0.004)
    assert measures(plain, "regression", "differences")["brier"] > everyone["difference"] + 0.008


def test_nothing_changes_without_dependence_or_where_the_named_strata_allow_for_it():
    patients = lost_patients(2000, "at random")
    sample = patients.sample()
    assert given(cohort_of(sample), prediction=patients.risk) == given(
        cohort_of(sample.outcome), prediction=patients.risk
    )
    patients = lost_patients(2000, "by year")
    year = grouping("year", patients.frame.year)
    assert dependent_follow_up(cohort_of(patients.sample(), by=year)) == []
    assert dependent_follow_up(cohort_of(patients.sample(strata=year.codes))) == []


def test_dependence_on_age_is_found_within_periods_that_differ_far_more():
    patients = lost_patients(3000, "by age and year")
    year = grouping("year", patients.frame.year)
    cohort = cohort_of(patients.sample(), by=year)
    found = given(cohort, year.codes, prediction=patients.risk)
    assert "most of all on 'age'" in found["intervals"]["measures"]
    assert found["performance"][0]["centres"]["groups"][-1]["status"] == "not followed to the horizon"
    out_of_reach = np.isnan(dependent_follow_up(cohort)[0].scores).sum()
    assert f": {3000 - out_of_reach - found['performance'][0]['rows']:,} rows in all." in found["notes"][-1]


@pytest.mark.parametrize("as_text", [False, True])
def test_those_too_recent_for_each_horizon_are_left_out_and_named(as_text):
    patients = lost_patients(3000, "by year")
    year = patients.frame.year
    patients.frame["year"] = year.map("in {:.0f}".format) if as_text else year
    cohort = cohort_of(patients.sample(horizons=(2, 5)), time_unit="years")
    found = given(cohort, prediction=np.column_stack([patients.risk / 2, patients.risk]))

    assert [at["rows"] for at in found["performance"]] == [sum(year < 2018), sum(year < 2015)]
    assert f"at 5 years leave out {sum(year >= 2015):,} of the 3,000" in found["warnings"][1]
    assert ("is 'in 2018' or 'in 2019'." if as_text else "is about 2018 or more.") in found["warnings"][0]
    assert describe_cohort(cohort)["incidence"][1]["risk"]["value"] == approx(cohort.sample.outcome.mean()[1])


@pytest.mark.parametrize("way", WAYS[1:])
def test_a_yes_or_no_learner_sees_the_true_risk_in_each_year_that_it_sees(way):
    patients = lost_patients(30_000, way)
    weighted = model_censoring(patients.sample())
    for _, rows in patients.frame[weighted.weights > 0].groupby("year"):
        y, weights = weighted.y[rows.index], weighted.weights[rows.index]
        assert np.average(y - patients.risk[rows.index], weights=weights) == approx(0, abs=0.035)


def test_evaluate_allows_for_censoring_that_depends_on_the_predictions():
    patients = lost_patients(20_000, "by age")
    results = sequela.evaluate(table_of(patients).assign(prediction=patients.risk), outcome="status", **KEYS)
    assert measures(assessment(results))["observed_expected"] == approx(1, abs=0.04)


@pytest.fixture(scope="module")
def developed(tmp_path_factory):
    study = {
        "outcomes": [{"column": "status", **KEYS}],
        "auto": {"effort": "quick"},
        "validation": {"folds": 2},
    }
    out = tmp_path_factory.mktemp("lost")
    return sequela.run(study, table_of(lost_patients(1200, "by age and year")), out=out, workers=1), out


def test_the_measures_follow_from_the_table_of_predictions(developed):
    results, out = developed
    lines, found = results.predictions.dropna(), measures(assessment(results))
    assert len(lines) == assessment(results)["performance"][0]["rows"] < len(results.predictions) == 1200
    has_event = (lines.observed == 1) & (lines.time <= 5)
    assert np.average((has_event - lines.prediction) ** 2, weights=lines.censoring_weight) == approx(
        found["brier"]
    )
    again = measures(assessment(sequela.evaluate(out / "private" / "predictions.csv", **KEYS)))
    for name in ("brier", "observed_expected", "calibration_slope"):
        assert again[name] == approx(found[name])
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "strata of patients who ranked alike" in page and "about 2017 or more" in page


def test_an_update_is_not_pulled_down_by_losing_the_old(developed):
    patients = lost_patients(20_000, "by age", seed=1)
    updated = sequela.update(developed[0].model, table_of(patients))
    predicted = updated.predictions.dropna()
    assert predicted.prediction.mean() == approx(patients.risk[predicted.row - 1].mean(), abs=0.01)
    assert measures(assessment(updated))["observed_expected"] == approx(1, abs=0.04)


@pytest.mark.parametrize("as_text", [False, True])
def test_those_who_die_too_soon_to_reach_the_horizon_are_measured(as_text):
    """Nearly all their outcomes are known, and without them the AUC would be about 0.6."""
    rng = np.random.default_rng(0)
    age, has_spread = rng.normal(size=8000), rng.random(8000) < 0.2
    rate = 0.06 * np.exp(0.3 * age) * np.where(has_spread, 40, 1)
    death, dropout = rng.exponential(1 / rate), rng.exponential(10 * np.exp(-0.4 * age))
    frame = pd.DataFrame({"age": age, "stage": np.where(has_spread, *(("IV", "I") if as_text else (4, 1)))})
    sample = sample_from_frame(frame, TimeToEvent.of(1 * (death < dropout), np.minimum(death, dropout), [5]))
    found = given(cohort_of(sample), prediction=-np.expm1(-5 * rate))

    assert "depended on the predictors" in found["intervals"]["measures"] and not found["warnings"]
    assert measures(found)["auc"] == approx(roc_auc_score(death <= 5, rate), abs=0.015)
    assert np.mean(model_censoring(sample).weights[has_spread] > 0) > 0.8


def test_centres_and_subgroups_count_the_rows_measured_and_list_those_with_none():
    patients = lost_patients(3000, "by year")
    year, centre = patients.frame.year, np.arange(3000) % 2
    cohort = cohort_of(
        patients.sample(), by=grouping("centre", centre), subgroups=(grouping("recent", year >= 2016),)
    )
    [at] = given(cohort, centre, prediction=patients.risk)["performance"]

    assert [one["rows"] for one in at["centres"]["groups"]] == np.bincount(centre[year < 2015]).tolist()
    assert sum(one["events"] for one in at["centres"]["groups"]) == at["events"]
    assert [(one["rows"], one["status"]) for one in at["subgroups"][0]["groups"]] == [
        (sum(year < 2015), "estimated"),
        (sum(year >= 2016), "not followed to the horizon"),
    ]


def test_no_ranking_is_claimed_where_leaving_out_the_recent_was_enough():
    patients = lost_patients(3000, "by year")
    text = given(cohort_of(patients.sample()), prediction=patients.risk)["intervals"]["measures"]
    assert "most of all on 'year'" in text and "ranked" not in text
