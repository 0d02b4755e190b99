import numpy as np
import pandas as pd
import pytest
import tomlkit
from pandas.testing import assert_frame_equal
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score, root_mean_squared_error

import sequela
from tests.spreadsheets import BINARY, TIME, spreadsheet, study


def measure(results, outcome, name, model="prediction"):
    facts = next(one for one in results.facts["outcomes"] if one["name"] == outcome)
    return facts["assessment"]["performance"][-1]["models"][model]["measures"][name]["value"]


def test_validation_measures_exactly_what_the_frozen_model_predicts(finished_run, tmp_path):
    other = spreadsheet(300, seed=5)
    results = sequela.validate(finished_run, other, out=tmp_path)
    predicted = sequela.predict(finished_run, other)

    rmse = root_mean_squared_error(other.fatigue, predicted.fatigue_predicted)
    assert measure(results, "fatigue", "rmse") == pytest.approx(rmse, rel=1e-4)
    auc = roc_auc_score(other.relapse, predicted.relapse_predicted)
    assert measure(results, "relapse", "auc") == pytest.approx(auc, rel=1e-4)
    assert results.facts["outcomes"][0]["development_cohort"]["flow"]["rows"] == 400
    assert (tmp_path / "report.html").exists()


@pytest.mark.parametrize("command", [sequela.validate, sequela.update])
def test_the_development_data_is_refused_even_when_shuffled_and_trimmed(finished_run, command):
    with pytest.raises(sequela.InputError, match="own development data"):
        command(finished_run, spreadsheet(400).sample(350, random_state=0))


def test_a_study_file_describes_a_cohort_that_records_its_outcome_differently(finished_run, tmp_path):
    other = spreadsheet(200, seed=5)
    other.assign(relapse=other.relapse.map({"yes": 1, "no": 2})).to_csv(tmp_path / "other.csv", index=False)
    keys = {"data": "other.csv", "outcomes": [{"column": "relapse", "event": 1}]}
    (tmp_path / "other.toml").write_text(tomlkit.dumps(keys))

    described, plain = (sequela.validate(finished_run, data) for data in (tmp_path / "other.toml", other))
    assert measure(described, "relapse", "auc") == measure(plain, "relapse", "auc")


def test_an_update_is_the_logistic_recalibration_and_mends_a_shifted_cohort(finished_run, tmp_path):
    sicker, fresh = spreadsheet(1500, seed=6, shift=1.0), spreadsheet(4000, seed=7, shift=1.0)
    sequela.update(finished_run, sicker, out=tmp_path / "updated.sequela")
    old, new = (sequela.predict(model, sicker) for model in (finished_run, tmp_path / "updated.sequela"))

    logits = logit(old[["relapse_predicted"]].to_numpy())
    expected = LogisticRegression(C=1e6).fit(logits, sicker.relapse).predict_proba(logits)[:, 1]
    np.testing.assert_allclose(new.relapse_predicted, expected, atol=2e-3)
    before, after = (sequela.validate(model, fresh) for model in (finished_run, tmp_path / "updated.sequela"))
    for outcome in ("relapse", "status"):
        assert measure(before, outcome, "observed_expected") > 1.3
        assert measure(after, outcome, "observed_expected") == pytest.approx(1, abs=0.1)
    assert abs(measure(after, "fatigue", "calibration_in_the_large")) < 0.5


def test_an_update_reports_predictions_from_lines_fitted_on_other_patients(finished_run):
    lines = sequela.update(finished_run, spreadsheet(100, seed=6)).predictions.query("outcome == 'fatigue'")
    others, held_out = lines[lines.fold != "1"], lines[lines.fold == "1"]
    expected = np.polyval(np.polyfit(others.original, others.observed, 1), held_out.original)
    np.testing.assert_allclose(held_out.prediction, expected)


def test_anyones_risks_and_points_scores_are_evaluated():
    data = spreadsheet(300).assign(risk=lambda rows: rows.age / 120, points=lambda rows: rows.age // 10)
    results = sequela.evaluate(data, outcome="relapse", event="yes", prediction="risk", compare=["points"])

    assert measure(results, "relapse", "brier") == pytest.approx(
        ((data.risk - (data.relapse == "yes")) ** 2).mean(), rel=1e-4
    )
    assert measure(results, "relapse", "auc", "compared_1") == pytest.approx(
        roc_auc_score(data.relapse, data.points), rel=1e-4
    )
    assert results.facts["outcomes"][0]["assessment"]["performance"][0]["models"]["compared_1"][
        "ranking_only"
    ]


def test_an_exported_model_passes_its_self_test_and_its_card_has_the_formula(finished_run, tmp_path):
    sequela.export(finished_run / "regression.sequela", tmp_path)
    expected = pd.read_csv(tmp_path / "self-test-expected.csv").drop(columns="notes")

    assert expected.notna().all(axis=None)
    found = sequela.predict(tmp_path, tmp_path / "self-test.csv").drop(columns="notes")
    assert_frame_equal(found, expected, check_dtype=False)
    card = (tmp_path / "model-card.html").read_text(encoding="utf-8")
    assert card.count(">Coefficients of the regression") == 3


def test_evaluating_a_mixture_of_outcomes_is_refused(finished_run):
    with pytest.raises(sequela.InputError, match="more than one outcome"):
        sequela.evaluate(finished_run / "private" / "predictions.csv")


def test_rows_without_a_prediction_are_counted_as_excluded():
    data = spreadsheet(100).assign(guess=lambda rows: rows.age.mask(rows.index < 40))
    flow = sequela.evaluate(data, outcome="fatigue", prediction="guess").facts["outcomes"][0]["cohort"][
        "flow"
    ]
    assert (flow["rows"], flow["excluded"][0]["rows"]) == (60, 40)


def test_a_study_on_another_clock_than_the_models_is_refused(finished_run, tmp_path):
    spreadsheet(300, seed=5).to_csv(tmp_path / "other.csv", index=False)
    keys = {"data": "other.csv", "outcomes": [TIME | {"landmark": 1}]}
    (tmp_path / "other.toml").write_text(tomlkit.dumps(keys))
    with pytest.raises(sequela.InputError, match="landmark"):
        sequela.validate(finished_run, tmp_path / "other.toml")


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        (
            {"sex": lambda rows: rows.sex.str[0] + "."},
            "In 'sex', 100% of the values are labels that the model",
        ),
        ({"age": lambda rows: rows.age * 12}, "In 'age', 100% of the values lie far outside"),
        ({"site": None}, "'site' is blank in 100% of the rows"),
    ],
)
def test_a_column_that_another_cohort_records_differently_is_warned_of(finished_run, change, warning):
    other = spreadsheet(200, seed=5)
    assert not sequela.validate(finished_run, other).facts["outcomes"][0]["warnings"]

    assert warning in " ".join(str(sequela.validate(finished_run, other.assign(**change))).split())
    with pytest.warns(UserWarning, match=warning):
        sequela.predict(finished_run, other.assign(**change))


def test_an_exclusion_applies_elsewhere_even_if_a_label_was_rare_but_an_excluded_patient_stays_unnamed():
    data, other = spreadsheet(200), spreadsheet(200, seed=5)
    data.loc[:1, "centre"] = other.loc[:29, "centre"] = "abroad"
    data["record"] = other["record"] = [f"MRN{k}" for k in range(200)]
    rules = [{"column": "centre", "is": ["north", "abroad"]}, {"column": "record", "is": ["MRN77"]}]
    model = sequela.run(study(BINARY, exclude=rules), data).model

    flow = sequela.validate(model, other).facts["outcomes"][0]["cohort"]["flow"]
    assert flow["rows"] == other.centre.isin(["south", "west"]).sum()
    assert "MRN77" not in f"{model.study} {model.account}"


def test_a_model_from_a_decimal_comma_file_reads_another_files_decimal_points(tmp_path):
    data, other = (spreadsheet(200, seed).assign(age=lambda r: (r.age / 37).round(3)) for seed in (0, 5))
    other["years"] = (other.years * 1.01).round(3)
    data.to_csv(tmp_path / "commas.csv", sep=";", decimal=",", index=False)
    other.to_csv(tmp_path / "points.csv", index=False)
    model = sequela.run(study(TIME, decimal=","), tmp_path / "commas.csv").model

    assert_frame_equal(model.predict(tmp_path / "points.csv"), model.predict(other))
    from_file, from_frame = (sequela.validate(model, one) for one in (tmp_path / "points.csv", other))
    assert_frame_equal(from_file.performance, from_frame.performance)


def test_predictions_with_decimal_commas_are_all_evaluated_and_a_word_is_refused(tmp_path):
    data = spreadsheet(100).assign(guess=lambda rows: (rows.fatigue + rows.age / 37).round(3))
    data.to_csv(tmp_path / "commas.csv", sep=";", decimal=",", index=False)
    results = sequela.evaluate(tmp_path / "commas.csv", outcome="fatigue", prediction="guess")

    rmse = root_mean_squared_error(data.fatigue, data.guess)
    assert measure(results, "fatigue", "rmse") == pytest.approx(rmse, rel=1e-4)
    with pytest.raises(sequela.InputError, match="'guess', row 4: 'high'"):
        words = data.guess.astype(object).mask(data.index == 3, "high")
        sequela.evaluate(data.assign(guess=words), outcome="fatigue", prediction="guess")


def test_evaluating_a_runs_own_predictions_gives_the_runs_auc():
    run = sequela.run(study(BINARY, validation={"folds": 3, "repeats": 2}), spreadsheet(150))
    again = sequela.evaluate(run.predictions, event=1)
    assert measure(again, "observed", "auc") == pytest.approx(measure(run, "relapse", "auc"), rel=1e-4)
