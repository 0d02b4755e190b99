import copy
import re

import pytest

from sequela.reporting.summary import comparison_rows, verdict_html, verdict_text
from tests.reporting import examples


def said(*outcomes, **options):
    return " ".join(verdict_text(examples.results(*outcomes, **options)).split())


def test_a_stack_that_finds_more_signal_is_recommended():
    text = said(examples.outcome("score", simple_share=0.3))
    assert "The stack predicts better than regression. Use the stack." in text
    assert "Did it beat regression? Yes." in text
    assert "The stack, in model.sequela." in text


def test_the_simple_model_and_its_file_are_named_when_the_stack_is_no_better(study):
    text = said(study["outcomes"][0])
    assert "The stack is not shown to beat regression. Use the short model." in text
    assert "The short model, in short.sequela." in text


def test_no_model_is_recommended_for_noise():
    text = said(examples.outcome("binary", signal=0))
    assert "is not shown to predict better than the average" in text
    assert "Which model should I use? None" in text
    assert "Use the" not in text


def test_the_verdict_quotes_the_last_horizon_that_could_be_estimated(study):
    outcome = copy.deepcopy(study["outcomes"][2])
    first, last = outcome["assessment"]["performance"]
    last.update(status="not followed to the horizon", models={})
    auc = first["models"]["prediction"]["measures"]["auc"]
    text = said(outcome)
    assert f"AUC by 2 years {auc['value']:.3f} ({auc['lower']:.3f} to {auc['upper']:.3f})" in text
    assert "by 5 years could not be estimated: not followed to the horizon" in text


@pytest.mark.parametrize(("needed", "answer"), [(600, "Yes"), (601, "No")])
def test_the_verdict_says_whether_the_sample_was_large_enough(study, needed, answer):
    outcome = copy.deepcopy(study["outcomes"][1])
    outcome["cohort"]["sample_size"].update(needed=needed, enough=needed <= 600)
    assert re.search(
        rf"large enough\? {answer}\. There were 600 patients.* at least {needed} ", said(outcome)
    )


def test_a_risk_is_stated_with_its_landmark_and_what_competes_with_it(study):
    text = said(study["outcomes"][2] | {"landmark": 1.0})
    assert "by 2 and 5 years after a landmark at 1 year, in those still at risk then, with 'death'" in text


@pytest.mark.parametrize(
    ("change", "answer"), [(-0.2, "Yes."), (0.0, "Not shown."), (0.2, "No, it did worse.")]
)
def test_an_update_says_whether_it_lowered_the_error(study, change, answer):
    outcome = copy.deepcopy(study["outcomes"][0])
    difference = {"value": change, "lower": change - 0.1, "upper": change + 0.1}
    outcome["assessment"]["performance"][0]["models"]["original"] = {"differences": {"rmse": difference}}
    assert f"Did recalibration help? {answer}" in said(outcome, purpose="update")


def test_a_frozen_model_is_not_judged_by_the_sample_size_for_building_one(study):
    text = said(study["outcomes"][1], purpose="validation")
    assert "Riley" not in text
    assert "at least 100 with it" in text


def test_warnings_assumptions_and_patient_rows_are_in_the_verdict(study):
    outcome = copy.deepcopy(study["outcomes"][0])
    outcome["stack"]["keeps_rows"] = ["Nearest neighbours"]
    text = said(outcome)
    assert outcome["warnings"][0] in text
    assert "holds patients' rows, in Nearest neighbours" in text
    assert "known at the time of prediction: age, dose and site" in text


def test_users_text_stays_text_in_a_terminal_and_a_notebook():
    results = examples.results(examples.outcome("time", examples.awkward))
    assert verdict_text(results).replace("\n", "").isprintable()
    assert "<script>" in verdict_text(results)
    assert "&lt;script&gt;" in verdict_html(results)
    assert not re.search("<script|<img", verdict_html(results))


def test_comparison_rows_hold_the_stored_numbers(study):
    rows = {
        (one["outcome"], one["horizon"], one["model"], one["measure"]): one for one in comparison_rows(study)
    }
    stored = study["outcomes"][2]["assessment"]["performance"][0]["models"]["regression"]["measures"]["brier"]
    found = rows["late time", 2, "regression", "brier"]
    assert (found["estimate"], found["lower"], found["upper"]) == tuple(stored.values())
    assert len(rows) == len(comparison_rows(study))


@pytest.mark.parametrize(
    ("measure", "change", "answer"),
    [("log_loss", -0.2, "Yes."), ("log_loss", 0.2, "No, it did worse."), ("auc", -0.2, "No, it did worse.")],
)
def test_the_verdict_says_whether_the_published_score_was_beaten(study, measure, change, answer):
    outcome = copy.deepcopy(study["outcomes"][1])
    difference = {"value": change, "lower": change - 0.1, "upper": change + 0.1}
    outcome["assessment"]["performance"][0]["models"]["published"] = {"differences": {measure: difference}}
    assert f"Did it beat the published score? {answer}" in said(outcome)


def test_a_small_held_out_part_is_not_hidden_by_a_large_cohort(study):
    outcome = copy.deepcopy(study["outcomes"][1])
    outcome["design"] = {"method": "test share", "folds": 1, "repeats": 1, "test_share": 0.1}
    outcome["assessment"]["performance"][0].update(rows=60, events=14)
    text = said(outcome)
    assert "The figures rest on 60 of the 600 rows." in text
    assert "The held-out part was small. Of 60 rows, 14 had the event." in text


def test_the_recommended_model_is_said_to_be_miscalibrated_if_it_is(study):
    outcome = copy.deepcopy(study["outcomes"][0])
    short = outcome["assessment"]["performance"][0]["models"]["short"]["measures"]
    short["calibration_slope"] = {"value": 0.6, "lower": 0.5, "upper": 0.7}
    assert re.search(r"Its own R² is [^?]*Its predictions are too extreme", said(outcome))


def test_a_doubt_about_the_measures_leads_the_warnings(study):
    outcome = copy.deepcopy(study["outcomes"][2])
    outcome["assessment"]["warnings"] = ["Follow-up depends on age."]
    assert "Warnings Follow-up depends on age." in said(outcome)
