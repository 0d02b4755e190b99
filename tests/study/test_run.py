import json

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.metrics import log_loss, root_mean_squared_error

import sequela
from tests.spreadsheets import BINARY, PREDICTORS, SCORE, TIME, spreadsheet, study

EVERY_RECIPE = pytest.mark.parametrize(
    ("recipe", "outcome"),
    [
        ("auto", SCORE),
        ("auto", BINARY),
        ("auto", TIME),
        ("stacknet", SCORE),
        ("pruned-stack", BINARY),
        ("pruned-stack", TIME | {"horizon": 5}),
    ],
    ids=lambda value: value if isinstance(value, str) else value["column"],
)
ONE_CENTRE = {"by": "centre", "test": ["north"]}


@EVERY_RECIPE
def test_held_out_rows_and_the_number_of_workers_leave_a_folds_model_unchanged(recipe, outcome):
    data, strangers = spreadsheet(150), spreadsheet(150, seed=1).assign(site="tongue", age=95.0)
    held_out = np.flatnonzero(data.centre == "north")
    altered, witnesses = data.copy(), held_out[:5]
    altered.loc[held_out[5:], PREDICTORS] = strangers.loc[held_out[5:], PREDICTORS]
    answers = ["fatigue", "relapse", "years", "status"]
    altered.loc[held_out, answers] = strangers.loc[held_out, answers]

    before, after = (
        sequela.run(study(outcome, recipe=recipe, validation=ONE_CENTRE), rows, workers=workers).predictions
        for rows, workers in ((data, 1), (altered, 2))
    )

    before, after = (one[one.row.isin(witnesses + 1)].loc[:, "prediction":] for one in (before, after))
    assert len(before) >= 5
    assert_frame_equal(before, after, rtol=1e-12, atol=0)


@EVERY_RECIPE
def test_a_reloaded_model_one_row_alone_and_reordered_columns_all_predict_the_same(recipe, outcome, tmp_path):
    model = sequela.run(study(outcome, recipe=recipe, validation=ONE_CENTRE), spreadsheet(150)).model
    model.save(tmp_path / "model.sequela")
    reloaded, new = sequela.load(tmp_path / "model.sequela"), spreadsheet(40, seed=1)
    expected = model.predict(new, explain=True)

    assert_frame_equal(reloaded.predict(new[new.columns[::-1]], explain=True), expected)
    assert_frame_equal(reloaded.predict(new[7:8], explain=True), expected[7:8], rtol=1e-6)
    parts = expected.filter(regex="_contribution_|_baseline").sum(axis=1)
    np.testing.assert_allclose(parts, expected[f"{outcome['column']}_predicted"], atol=1e-9)


def test_the_reported_errors_are_those_of_the_held_out_predictions(finished_run):
    lines = pd.read_csv(finished_run / "private" / "predictions.csv")
    facts = {one["name"]: one for one in json.loads((finished_run / "results.json").read_text())["outcomes"]}
    for name, measure, formula in [
        ("fatigue", "rmse", root_mean_squared_error),
        ("relapse", "log_loss", log_loss),
    ]:
        rows, models = lines[lines.outcome == name], facts[name]["assessment"]["performance"][0]["models"]
        for model in ("prediction", "regression", "short", "mean"):
            reported = models[model]["measures"][measure]["value"]
            assert reported == pytest.approx(formula(rows.observed, rows[model]), rel=1e-4)


def test_held_out_lines_point_at_their_rows_of_the_file(finished_run):
    lines, data = pd.read_csv(finished_run / "private" / "predictions.csv"), spreadsheet(400)
    times = lines[lines.outcome == "status"]

    assert (lines.patient.to_numpy() == data.patient.to_numpy()[lines.row - 1]).all()
    assert lines.groupby("outcome").size().to_dict() == {"fatigue": 400, "relapse": 400, "status": 800}
    np.testing.assert_array_equal(times.time, data.years.to_numpy()[times.row - 1])
    assert (times.pivot(index="row", columns="horizon", values="prediction").diff(axis=1)[5] >= 0).all()


def test_repeats_give_each_patient_one_line_each_and_keep_a_patients_rows_in_one_fold():
    data = pd.concat([spreadsheet(80), spreadsheet(80)], ignore_index=True)
    lines = sequela.run(study(SCORE, validation={"folds": 3, "repeats": 2}), data).predictions

    assert sorted(lines[lines.repeat == 2].row) == list(range(1, 161))
    assert (lines.groupby(["repeat", "patient"]).fold.nunique() == 1).all()


def test_the_pruned_stack_holds_out_a_stratified_forty_percent_by_default():
    data, keys = spreadsheet(200), study(BINARY, recipe="pruned-stack")
    del keys["validation"]
    lines = sequela.run(keys, data).predictions

    assert len(lines) == 80
    assert abs(lines.observed.sum() - 0.4 * (data.relapse == "yes").sum()) <= 1
    assert {"without_removal", "logistic", "forest", "svm"} <= set(lines)


def test_a_bootstrap_and_a_clinical_model_reach_the_results():
    keys = study(BINARY | {"clinical_model": ["age", "sex"]}, bootstrap=3, validation=ONE_CENTRE)
    results = sequela.run(keys, spreadsheet(200))
    stability = results.facts["outcomes"][0]["assessment"]["stability"][-1]

    assert (stability["source"], stability["refits"]) == ("bootstrap", 3)
    lines = results.predictions.merge(spreadsheet(200), on="patient")
    assert (lines.groupby(["age", "sex"]).clinical.agg(np.ptp) < 1e-12).all()


def test_a_model_limited_to_two_predictors_asks_for_no_others():
    keys = study(
        SCORE, always_keep=["ward"], auto={"effort": "quick", "max_predictors": 2}, validation=ONE_CENTRE
    )
    model = sequela.run(keys, spreadsheet(300)).model
    new = spreadsheet(20, seed=1)

    assert [column.name for column in model.columns] == ["age", "ward"]
    assert_frame_equal(model.predict(new[["age", "ward", "patient"]]), model.predict(new))


def test_a_fold_that_leaves_nothing_to_learn_from_is_named():
    data = spreadsheet(200)
    data.loc[data.centre != "west", "relapse"] = "no"
    with pytest.raises(
        sequela.InputError, match="in fold 'west', every patient left to learn from has the same"
    ):
        sequela.run(study(BINARY, validation={"by": "centre"}), data)
