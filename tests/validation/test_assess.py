import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given as for_all
from hypothesis import strategies as st
from pytest import approx

from sequela.data.outcomes import Binary, Score, TimeToEvent
from sequela.data.sample import Sample
from sequela.model.forms.linear import logistic, logit
from sequela.runner.runner import Runner, open_runner
from sequela.validation.assess import assess
from sequela.validation.calibration import in_the_large
from sequela.validation.describe import describe_cohort
from sequela.validation.held_out import HeldOut, HeldOutFold
from sequela.validation.predictors import _Edits, _predict_edited
from tests.samples import binary_sample, score_sample
from tests.validation.studies import (
    cohort_of,
    cross_validated,
    given,
    grouping,
    observations,
    ridge,
    time_sample,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
every_type = pytest.mark.parametrize("make", [score_sample, binary_sample, time_sample])


def recipe(found, horizon=-1):
    return found["performance"][horizon]["models"]["prediction"]["measures"]


def close_to(measures):
    return {name: approx(estimate) for name, estimate in measures.items()}


def width(estimate):
    return estimate["upper"] - estimate["lower"]


def risks(rows, seed=0):
    rng = np.random.default_rng(seed)
    risk = logistic(rng.normal(-1, 1.2, rows))
    return risk, Binary.of(rng.random(rows) < risk)


@every_type
def test_repeating_the_same_folds_changes_no_interval(make):
    sample = make(300)
    once = cross_validated(sample)
    plain = [replace(fold, form=None) for fold in once.folds]
    thrice = [replace(fold, repeat=repeat) for repeat in (1, 2, 3) for fold in plain]
    first, second = (assess(cohort_of(sample), HeldOut(f, once.titles), Runner()) for f in (plain, thrice))
    assert second["performance"][-1]["rows"] == 300
    for name, estimate in recipe(first).items():
        assert recipe(second)[name] == approx(estimate, rel=0.02 if name == "calibration_error" else 1e-5)


def test_copies_of_a_patient_are_one_patient():
    risk, outcome = risks(150)
    rows = np.tile(np.arange(150), 3)
    once = recipe(given(cohort_of(outcome), prediction=risk))
    thrice = recipe(given(cohort_of(outcome.take(rows), groups=rows), prediction=risk[rows]))
    for name in ("auc", "brier", "log_loss", "calibration_slope", "observed_expected"):
        assert thrice[name] == approx(once[name], rel=1e-5)


@every_type
def test_folds_that_share_training_rows_widen_intervals_but_at_most_by_root_two(make):
    sample = make(150)
    held_out = cross_validated(sample)
    without_models = HeldOut([replace(fold, form=None) for fold in held_out.folds], held_out.titles)
    wide, plain = (recipe(assess(cohort_of(sample), h, Runner())) for h in (held_out, without_models))
    name = "auc" if sample.outcome.is_risk else "rmse"
    assert wide[name]["value"] == plain[name]["value"]
    assert 1.01 < width(wide[name]) / width(plain[name]) < 2**0.5 + 1e-9


def test_a_prediction_that_differs_only_between_folds_ranks_no_one():
    sample, folds = time_sample(200, horizons=[5]), np.arange(200) % 5
    found = recipe(given(cohort_of(sample), folds, prediction=0.1 + folds / 10))
    assert found["auc"]["value"] == found["concordance"]["value"] == 0.5
    assert found["calibration_slope"]["value"] is None


def test_the_roc_curve_encloses_the_auc():
    risk, outcome = risks(1000)
    model = given(cohort_of(outcome), np.arange(1000) % 4, prediction=risk)["performance"][0]["models"]
    roc, measures = model["prediction"]["roc"], model["prediction"]["measures"]
    assert np.trapezoid(roc["y"], roc["x"]) == approx(measures["auc"]["value"], abs=0.003)


def test_net_benefit_is_true_less_weighted_false_positives():
    risk, outcome = risks(500)
    y, rival = outcome.observed, risk**2
    found = given(cohort_of(outcome, thresholds=(0.2,)), prediction=risk, regression=rival)["performance"][0]
    curves = [found["models"][name]["net_benefit"] for name in ("prediction", "regression")]
    for curve, predicted in zip([*curves, found["treat_all"]], (risk, rival, np.ones(500)), strict=True):
        flags = [(t, predicted >= t) for t in curve["x"]]
        expected = [(y[f].sum() - (1 - y[f]).sum() * t / (1 - t)) / 500 for t, f in flags]
        assert curve["y"] == approx(expected, rel=1e-4, abs=1e-9)
    at = curves[0]["y"][curves[0]["x"].index(0.2)]
    assert found["thresholds"][0]["measures"]["net_benefit"]["value"] == approx(at, rel=1e-4)


def test_each_fold_is_cut_at_its_own_risk():
    risk, outcome = risks(200)
    cuts, y = np.repeat([0.2, 0.4], 100), outcome.observed == 1
    folds = [
        HeldOutFold(1, "", rows, {"prediction": risk[rows, None]}, cuts={"prediction": cuts[rows[0]]})
        for rows in np.split(np.arange(200), 2)
    ]
    found = recipe(assess(cohort_of(outcome), HeldOut(folds, {}), Runner()))
    rates = [(risk >= cuts)[y].mean(), (risk < cuts)[~y].mean()]
    assert [found[name]["value"] for name in ("sensitivity", "specificity")] == approx(rates)
    assert found["balanced_accuracy"]["value"] == approx(np.mean(rates))
    assert found["accuracy"]["value"] == approx(((risk >= cuts) == y).mean())


def test_only_held_out_rows_with_a_prediction_are_measured():
    risk, outcome = risks(300)
    partial = np.where(np.arange(300) < 120, risk, np.nan)[:200, None]
    fold = HeldOutFold(1, "1", np.arange(200), {"prediction": partial}, training_rows=100)
    found = assess(cohort_of(outcome), HeldOut([fold], {}), Runner())
    alone = given(cohort_of(outcome.take(np.arange(120))), prediction=risk[:120])
    assert recipe(found) == close_to(recipe(alone))


def test_a_published_risk_with_blanks_is_paired_on_its_own_rows():
    risk, outcome = risks(400)
    published = np.where(np.arange(400) < 250, np.sqrt(risk), np.nan)
    found = given(cohort_of(outcome, published_score=published), prediction=risk)
    model = found["performance"][0]["models"]["published"]
    losses = (np.array([risk, published]) - outcome.observed)[:, :250] ** 2
    assert (model["rows"], model["ranking_only"]) == (250, False)
    assert model["differences"]["brier"]["value"] == approx(losses[0].mean() - losses[1].mean())


def test_a_score_in_points_is_only_ranked():
    risk, outcome = risks(400)
    found = given(cohort_of(outcome, published_score=40 * risk), prediction=risk)
    assert found["performance"][0]["models"]["published"]["measures"] == {"auc": recipe(found)["auc"]}
    alone = given(cohort_of(outcome), prediction=40 * risk)
    assert list(recipe(alone)) == ["auc"]
    assert alone["verdict"]["code"] == "not estimable"


def test_centres_without_events_or_with_three_patients_are_shown_as_such():
    risk, outcome = risks(400)
    centre = np.array(["A", "B", "C"])[np.arange(400) % 3].astype("U6")
    centre[np.flatnonzero(outcome.observed == 0)[:30]] = "Lucky"
    centre[-3:] = "Hamlet"
    by = grouping("centre", centre)
    found = given(cohort_of(outcome, by=by, subgroups=(by,)), by.codes, prediction=risk)
    performance = found["performance"][0]
    for table in (performance["centres"], performance["subgroups"][0]):
        lucky, small = table["groups"][3:]
        assert [lucky[key] for key in ("label", "rows", "events", "status")] == ["Lucky", 30, 0, "no events"]
        assert [small[key] for key in ("rows", "status", "measures")] == ["<5", "too few patients", {}]
    assert performance["centres"]["pooled"]["auc"]["centres"] == 3
    assert "Hamlet" not in json.dumps(found)


def test_a_period_not_followed_to_the_horizon_is_not_estimable_and_left_out():
    outcome = time_sample(600).outcome
    recent = np.arange(600) >= 400
    cut = recent & (outcome.time > 3)
    outcome = TimeToEvent.of(np.where(cut, 0, outcome.observed), np.where(cut, 3, outcome.time), [2, 5])
    risk = np.random.default_rng(0).uniform(0.05, 0.3, (600, 1)) * [1, 2]
    by = grouping("period", np.where(recent, "late", "early"))
    found = given(cohort_of(outcome, by=by), by.codes, prediction=risk)
    statuses = [at["centres"]["groups"][1]["status"] for at in found["performance"]]
    assert statuses == ["estimated", "not followed to the horizon"]
    assert [at["rows"] for at in found["performance"]] == [600, 400]
    alone = given(cohort_of(outcome.take(np.arange(400))), prediction=risk[:400])
    assert recipe(found) == close_to(recipe(alone))
    assert any("followed for 5" in note for note in found["notes"])


def test_one_patient_who_reaches_the_horizon_does_not_stand_for_a_whole_period():
    outcome = time_sample(600).outcome
    recent = np.arange(600) >= 400
    cut = recent & (outcome.time > 3)
    cut[400 + outcome.time[400:].argmax()] = False
    outcome = TimeToEvent.of(np.where(cut, 0, outcome.observed), np.where(cut, 3, outcome.time), [5])
    by = grouping("period", recent)
    found = given(cohort_of(outcome, by=by), by.codes, prediction=np.linspace(0.1, 0.6, 600))
    assert found["performance"][0]["rows"] == 400


def test_centres_with_few_events_still_count_in_the_pooled_calibration():
    rng = np.random.default_rng(0)
    risk, by = rng.uniform(0, 0.2, 2000), grouping("centre", np.arange(2000) // 40)
    found = given(cohort_of(Binary.of(rng.random(2000) < risk), by=by), by.codes, prediction=risk)
    [at] = found["performance"]
    assert sum(centre["status"] == "estimated" for centre in at["centres"]["groups"]) < 25
    for measure in ("observed_expected", "brier"):
        pooled = at["centres"]["pooled"][measure]["mean"]["value"]
        assert pooled == approx(recipe(found)[measure]["value"], rel=0.1)


def test_a_horizon_that_only_two_patients_reach_is_not_estimable():
    outcome = time_sample(300).outcome
    outcome = TimeToEvent.of(outcome.observed, outcome.time, [2, np.sort(outcome.time)[-2]])
    found = given(cohort_of(outcome), prediction=np.tile([0.1, 0.3], (300, 1)))
    assert [at["status"] for at in found["performance"]] == ["estimated", "not followed to the horizon"]
    assert found["verdict"]["loss"] == recipe(found, 0)["brier"]


def test_a_fold_with_short_follow_up_keeps_its_rows():
    outcome = time_sample(300, horizons=[5]).outcome
    risk = np.random.default_rng(0).uniform(0.1, 0.5, 300)
    folds = np.where(outcome.time < 1, 0, 1 + np.arange(300) % 2)
    split, whole = (recipe(given(cohort_of(outcome), f, prediction=risk)) for f in (folds, None))
    assert split["brier"] == approx(whole["brier"])


def test_true_risks_look_calibrated_under_censoring_and_competing_events():
    rng = np.random.default_rng(0)
    rate = 0.1 * np.exp(rng.normal(size=20_000))
    latent = rng.exponential(1 / np.column_stack([np.full(20_000, 0.15), rate, np.full(20_000, 0.1)]))
    risk = rate / (rate + 0.1) * (1 - np.exp(-5 * (rate + 0.1)))
    found = given(cohort_of(TimeToEvent.of(latent.argmin(axis=1), latent.min(axis=1), [5])), prediction=risk)
    for name, ideal in {"observed_expected": 1, "calibration_slope": 1, "calibration_error": 0}.items():
        assert recipe(found)[name]["lower"] <= ideal <= recipe(found)[name]["upper"] < ideal + 0.1
    for group in found["risk_groups"]:
        assert group["incidence"]["y"][-1] == approx(group["predicted"], abs=0.02)


@every_type
def test_importance_and_effects_find_the_planted_predictors(make):
    sample = make(1500)
    found = assess(cohort_of(sample), cross_validated(sample), Runner())
    assert found["importance"][0]["column"] == "age"
    assert found["importance"][0]["loss_increase"]["lower"] > 0
    assert {one["column"] for one in found["importance"][-2:]} == {"noise", "ward"}
    effects = {effect["column"]: effect for effect in found["effects"]}
    assert (np.diff(effects["age"]["curve"]["y"]) > 0).all()
    assert effects["site"]["labels"][np.argmin(effects["site"]["curve"]["y"])] == "nose"


def test_importance_in_a_wide_table_is_capped_and_says_so():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 150))
    sample = Sample.of(x, Score.of(x[:, 140] + rng.normal(size=400)))
    found = assess(cohort_of(sample), cross_validated(sample), Runner())
    assert (found["importance"][0]["column"], len(found["importance"])) == ("x140", 60)
    assert "60 predictors" in found["notes"][0]


def test_bootstrap_stability_is_measured_from_the_final_model():
    risk, outcome = risks(200)
    rows = np.arange(200)
    final, *refits = [
        HeldOutFold(1, "", rows, {"prediction": risk[:, None] + shift}, 200, None, used, {used[0]: 1.0})
        for shift, used in [(0, ("c",)), (0.01, ("a", "b")), (0.03, ("b",))]
    ]
    cohort = cohort_of(outcome, thresholds=(0.3,))
    (found,) = assess(cohort, HeldOut([final], {}), Runner(), [final, *refits])["stability"]
    crossing = np.mean([(risk < 0.3) & (risk + shift >= 0.3) for shift in (0.01, 0.03)])
    assert (found["refits"], found["mean_shift"]) == (2, approx(0.02))
    assert found["reclassified"] == [{"threshold": 0.3, "share": approx(crossing)}]
    assert [(one["name"], one["share"]) for one in found["predictors"]] == [("b", 1), ("a", 0.5)]
    assert [one["weight"] for one in found["members"]] == [0.5, 0.5]


def test_any_number_of_workers_gives_the_same_facts():
    sample = binary_sample(200)
    held_out = cross_validated(sample, repeats=2)
    with open_runner(1, workers=2) as runner:
        assert assess(cohort_of(sample), held_out, runner) == assess(cohort_of(sample), held_out, Runner())


@pytest.mark.parametrize("kind", ["score", "binary", "time"])
@for_all(rows=st.integers(1, 80), levels=st.sampled_from([1, 2, 3, 100]), seed=st.integers(0, 10**6))
def test_any_small_or_degenerate_cohort_gives_plain_json(kind, rows, levels, seed):
    rng = np.random.default_rng(seed)
    status = (rng.random(rows) < rng.random()) * rng.integers(1, 3, rows)
    outcome = {
        "score": Score.of(rng.integers(levels, size=rows)),
        "binary": Binary.of(status > 0),
        "time": TimeToEvent.of(status, rng.integers(8, size=rows), [1, 5], rng.integers(2, size=rows)),
    }[kind]
    x = np.where(rng.random((rows, 2)) < rng.random(), np.nan, rng.integers(levels, size=(rows, 2)))
    by, group = (grouping(name, rng.integers(rng.integers(1, 4), size=rows)) for name in ("centre", "sex"))
    cohort = cohort_of(
        Sample.of(x, outcome, groups=rng.integers(2 * rows, size=rows)),
        by=by,
        subgroups=(group,),
        thresholds=(0.2,),
        cutoff=1.0,
        published_score=x[:, 0] / 2,
    )
    guesses = rng.integers(levels, size=(2, *outcome.weights.shape)) / max(levels - 1, 1)
    guesses[0] = np.where(rng.random() < 0.3, 0.1 + 0.8 * (outcome.targets > 0), guesses[0])
    facts = [describe_cohort(cohort), given(cohort, by.codes, prediction=guesses[0], regression=guesses[1])]
    assert json.loads(json.dumps(facts, allow_nan=False)) == facts


def test_edits_that_repeat_or_change_nothing_are_predicted_as_if_one_by_one():
    sample = binary_sample(300)
    form, rng = ridge(sample, 1.0), np.random.default_rng(0)
    rows, columns = rng.integers(300, size=80), np.repeat(np.arange(6), 4)
    values = sample.x[rng.integers(300, size=(24, 80)), columns[:, None]]
    assert np.isnan(values).any()
    found = _predict_edited(sample.x, _Edits(form, rows, columns, values), 0)
    for column, new, predicted in zip(columns, values, found, strict=True):
        edited = sample.x[rows]
        edited[:, column] = new
        assert predicted == approx(form(edited))


def test_calibration_in_the_large_is_found_where_nearly_all_risks_are_0_or_1():
    outcome, risk = Binary.of(np.arange(200) % 5 == 0), np.where(np.arange(200) < 190, 1.0, 0.0)
    shift = in_the_large(observations(outcome), risk).value
    assert logistic(logit(risk.clip(1e-5, 1 - 1e-5)) + shift).mean() == approx(0.2)
