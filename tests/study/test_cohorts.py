import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sequela.core.errors import InputError
from sequela.data.encoding import encode
from sequela.data.reading import read_cells
from sequela.study.cohorts import read_study
from sequela.study.study_file import study_toml
from tests.study.patients import OUTCOMES, PREDICTORS, cohort_of, patients


def with_cells(frame, name, value, rows=1):
    return frame.assign(**{name: frame[name].astype(object).mask(frame.index < rows, value)})


@pytest.mark.parametrize(
    ("kind", "change", "outcome", "message"),
    [
        ("score", lambda f: f.assign(y=3), {}, "'y' is constant"),
        ("score", lambda f: f.assign(y=f.age > 60), {}, "name the label that is the event"),
        ("score", lambda f: f.assign(y=(f.age > 60) + 1), {}, "two values, 1 and 2.*never guessed"),
        ("score", lambda f: f[:25], {}, "Too few rows.* 25 patients"),
        ("score", lambda f: with_cells(f, "y", None, 100), {}, r'blank in 100 of 400 rows.*"unknown"'),
        ("score", lambda f: with_cells(f, "bmi", "about 20"), {}, "'bmi', row 1: 'about 20' is not a number"),
        ("binary", lambda f: f.assign(y="yes"), {}, "'y' is constant"),
        ("binary", lambda f: with_cells(f, "y", "maybe"), {}, r"has 3: 'maybe' \(1\)"),
        ("binary", lambda f: f, {"event": "Y"}, "never has the event label 'Y'. Its labels are 'no'"),
        ("binary", lambda f: with_cells(f.assign(y="no"), "y", "yes", 3), {}, "Too few events.* 3 patients"),
        ("binary", lambda f: f[["y"]], {}, "No column is left"),
        ("time", lambda f: with_cells(f, "t", -1), {}, "'t' is negative in row 1"),
        ("time", lambda f: with_cells(f, "t", None, 2), {}, r"'t' is blank in 2 rows \(1 and 2\)"),
        ("time", lambda f: with_cells(f, "y", "moved"), {}, "does not declare: 'moved'"),
        ("time", lambda f: f, {"horizon": 50}, "horizon of 50 years lies beyond"),
        ("time", lambda f: f.assign(t=f.t + 1), {"horizon": [0.5, 3]}, "no events by the horizon of 0.5"),
        ("time", lambda f: f.assign(ward=f.t > 2.5), {"censoring_by": "ward"}, "no one was followed"),
    ],
)
def test_an_outcome_that_cannot_be_modelled_gets_its_cause(kind, change, outcome, message):
    with pytest.raises(InputError, match=message):
        cohort_of(change(patients(kind)), kind, outcome)


def test_the_flow_accounts_for_every_row_and_blanks_leave_only_their_outcome():
    frame = with_cells(patients(), "y", None, 30).assign(score=patients("score").y)
    rules = [{"column": "age", "below": 45}, {"column": "ward", "is": "c"}]
    study = {"outcomes": [OUTCOMES["binary"], {"column": "score"}], "exclude": rules}
    binary, score = read_study(study, frame).cohorts
    kept = (frame.age >= 45) & (frame.ward != "C")
    assert_array_equal(score.rows, np.flatnonzero(kept) + 1)
    assert_array_equal(binary.rows, np.flatnonzero(kept & frame.y.notna()) + 1)
    assert binary.excluded["y is blank"] == kept[:30].sum()
    assert len(binary.rows) + sum(binary.excluded.values()) == len(frame)
    assert "score" not in binary.sample.names and "y" not in score.sample.names


def test_a_study_says_what_a_blank_outcome_means():
    frame = patients()
    ticked = frame.assign(y=frame.y.where(frame.y == "yes"))
    assert_array_equal(cohort_of(ticked, columns={"y": {"blank": "No"}}).sample.y, frame.y == "yes")
    assert len(cohort_of(with_cells(frame, "y", None, 200), columns={"y": {"blank": "unknown"}}).rows) == 200


def test_missing_codes_are_per_column_and_an_undeclared_one_is_pointed_out():
    frame = with_cells(patients(), "bmi", 999, 3).assign(platelets=np.resize([150, 999, 400, 700, 1100], 400))
    assert [warning[:8] for warning in cohort_of(frame).warnings] == ["In 'bmi'"]
    x = cohort_of(frame, columns={"bmi": {"missing": 999}}).sample.x
    assert np.isnan(x[:3, 1]).all() and x[1, -1] == 999


def test_a_training_value_outside_the_range_or_the_levels_stops_the_run():
    with pytest.raises(InputError, match="row 1: 270 is outside the declared range"):
        cohort_of(with_cells(patients(), "bmi", 270), columns={"bmi": {"range": [10, 70]}})
    with pytest.raises(InputError, match="'C' is not among its `levels`"):
        cohort_of(patients(), columns={"ward": {"levels": ["A", "B"]}})


def test_the_training_file_is_coded_identically_at_prediction(tmp_path):
    frame = with_cells(patients(), "site", "MOUTH ", 9).assign(lab=np.resize([1.234, 2.5, 0.75], 400))
    frame.to_csv(tmp_path / "data.csv", sep=";", decimal=",", na_rep="NA", index=False)
    sample = cohort_of(tmp_path / "data.csv", columns={"site": {"recode": {"nose": "mouth"}}}).sample
    assert_array_equal(sample.x[:, -1], frame.lab)
    for source in (tmp_path / "data.csv", frame):
        assert_array_equal(encode(read_cells(source), sample.columns).x, sample.x)


def test_a_frozen_dictionary_codes_another_cohort_and_its_refusals_are_counted():
    trained = cohort_of(patients(), columns={"bmi": {"range": [5, 70]}}).sample
    other = with_cells(patients(seed=1), "bmi", 270, 2).assign(ward="C")
    cohort = read_study({"outcomes": [OUTCOMES["binary"]]}, other, {"y": trained.columns}).cohorts[0]
    assert cohort.excluded == {"a value that the model refuses": 2}
    assert (cohort.sample.x[:, -1] == 2).all()


def test_a_landmark_keeps_those_at_risk_and_restarts_the_clock_and_time_zero_is_ordinary():
    frame = with_cells(patients("time"), "t", 0)
    assert cohort_of(frame, "time").sample.outcome.time[0] == 0
    cohort = cohort_of(frame, "time", {"landmark": 1, "censoring_by": "sex"})
    at_risk = frame[frame.t > 1]
    assert_allclose(cohort.sample.outcome.time, at_risk.t.astype(float) - 1)
    assert_array_equal(cohort.sample.outcome.observed, at_risk.y.map({"no": 0, "yes": 1, "died": 2}))
    assert_array_equal(cohort.sample.outcome.censoring_strata, at_risk.sex == "male")


DATED = {"column": "flag", "event": "Y", "start": "start", "event_date": "event", "competing_dates": "death",
         "last_seen": "seen", "time_unit": "days", "horizon": 300}  # fmt: skip


def dated(*rows):
    """Days from the start of the event, death and last visit, above enough ordinary patients."""
    ordinary = [("Y", 100, None, 400), (None, None, None, 500)] * 20
    frame = pd.DataFrame([*rows, *ordinary], columns=["flag", "event", "death", "seen"])
    start = pd.Timestamp("2010-01-01")
    dates = {
        name: start + pd.to_timedelta(frame[name].astype(float), "D") for name in ("event", "death", "seen")
    }
    return frame.assign(start=start, age=frame.index * 7 % 31 + 40.5, **dates)


def test_the_earliest_date_decides_and_a_tie_goes_to_the_event():
    frame = dated(
        ("Y", 50, 90, 90), ("Y", 90, 90, 90), ("Y", 95, 90, 90), (None, None, 70, 60), ("Y", 80, None, 60)
    )
    cohort = read_study({"outcomes": [DATED]}, frame).cohorts[0]
    assert cohort.sample.outcome.observed[:7].tolist() == [1, 1, 2, 2, 1, 1, 0]
    assert cohort.sample.outcome.time[:7].tolist() == [50, 90, 90, 70, 80, 100, 500]
    assert any("dated after 'seen'" in note for note in cohort.reading_notes)


@pytest.mark.parametrize(
    ("row", "kind"), [(("Y", None, None, 90), "undated"), (("Y", 0, None, 90), "earlier")]
)
def test_undated_and_earlier_events_stop_the_run_until_excluded(row, kind):
    with pytest.raises(InputError, match=f'row 1.*"{kind}"'):
        read_study({"outcomes": [DATED]}, dated(row))
    assert read_study({"outcomes": [DATED | {"exclude_events": kind}]}, dated(row)).cohorts[0].rows[0] == 2


def test_the_raw_radcure_sheet_gives_the_prepared_cohort(shared):
    outcome = {"column": "2nd Ca", "event": "Y", "start": "RT Start", "event_date": "Date 2nd Ca",
               "competing_dates": "Date of Death", "last_seen": "Last FU", "time_unit": "years", "horizon": 5,
               "exclude_events": ["undated", "earlier"]}  # fmt: skip
    study = {
        "data": shared / "files/RADCURE_Clinical_v04_20241219.xlsx",
        "id": "patient_id",
        "exclude": [{"column": "2nd Ca", "is": "S (suspicious)"}],
        # One patient's second cancer is dated after death; the prepared cohort believes the cancer.
        "outcomes": [outcome | {"trust_event_date": True}],
    }
    cohort = read_study(study).cohorts[0]
    prepared = pd.read_csv(shared / "cohorts/radcure_second_cancer_time.csv")
    assert cohort.ids == prepared.patient_id.tolist()
    assert np.bincount(cohort.sample.outcome.observed.astype(int)).tolist() == [2067, 331, 838]
    assert_allclose(cohort.sample.outcome.time, prepared.years, atol=1e-5)
    assert {"Status", "Length FU", "Cause of Death", "Local", "Regional", "Distant"} <= cohort.left_out.keys()


def test_a_yes_no_outcome_beside_a_follow_up_column_is_no_risk_over_a_fixed_period():
    cohort = cohort_of(patients().assign(follow_up_years=patients("time").t))
    assert "not a risk over a fixed period" in cohort.warnings[0]
    assert cohort.sample.names == PREDICTORS


def test_by_a_date_means_its_year_and_columns_with_a_role_are_no_predictors():
    seen = np.resize(["2016-12-31", "2017-01-01", "2018-06-01"], 400)
    frame = patients().assign(seen=seen, risk=np.linspace(0, 1, 400))
    study = {"outcomes": [OUTCOMES["binary"] | {"published_score": "risk"}], "ignore": "noise"}
    read = read_study(study | {"validation": {"by": "seen", "test": 2018.0}}, frame)
    cohort = read.cohorts[0]
    assert (cohort.by.labels, read.study.validation.test) == (("2016", "2017", "2018"), ("2018",))
    assert cohort.left_out.keys() == {"seen", "risk", "noise"}
    assert_array_equal(cohort.published_score, frame.risk)


def test_numeric_subgroups_use_bands_or_else_quartiles():
    frame = patients()
    age, bmi = cohort_of(frame, subgroups=["age", "bmi"], columns={"age": {"bands": [50, 65]}}).subgroups
    assert age.labels == ("under 50", "50 to under 65", "65 or more")
    assert_array_equal(age.codes, np.digitize(frame.age, [50, 65]))
    assert bmi.labels[-1] == "(blank)"
    assert_allclose(np.bincount(bmi.codes)[:4], frame.bmi.count() / 4, rtol=0.1)


def test_ids_group_as_written_and_blank_ids_never_do():
    ids = ["007", "7", "7", "", "", "NA", "NA", *(f"P{n}" for n in range(393))]
    frame = patients().assign(code=ids)
    assert cohort_of(frame, id="code").sample.groups[:8].tolist() == [0, 1, 1, 2, 3, 4, 5, 6]
    with pytest.raises(InputError, match="id spans more than one value of 'ward': '7'"):
        cohort_of(frame.assign(ward=np.resize(["A", "B"], 400)), id="code", validation={"by": "ward"})


@pytest.mark.parametrize("kind", OUTCOMES)
@pytest.mark.parametrize("copied", [400, 60])
def test_patients_entered_twice_are_one_patient_even_under_new_record_numbers(kind, copied):
    frame = pd.concat([patients(kind), patients(kind)[:copied]]).assign(record=range(400 + copied))
    assert_array_equal(cohort_of(frame, kind).sample.groups, np.arange(400 + copied) % 400)


def test_rows_that_agree_by_chance_are_not_grouped_unless_the_whole_file_is_doubled():
    frame = patients()[["sex", "ward", "site", "y"]]
    assert len(set(cohort_of(frame).sample.groups)) == 400
    assert set(np.bincount(cohort_of(pd.concat([frame, frame])).sample.groups)) == {2}


def test_what_reaches_the_report_names_no_patient():
    frame = with_cells(patients(), "site", "Mrs Doe's ear").assign(id=[f"MRN{n // 2}" for n in range(400)])
    cohort = cohort_of(with_cells(frame, "bmi", ">61.7"), id="id", exclude=[{"column": "id", "is": "MRN77"}])
    shared_text = str([cohort.warnings, cohort.reading_notes, cohort.left_out, list(cohort.excluded)])
    assert "bounds" in shared_text
    assert not any(private in shared_text for private in ("MRN", "Doe", "61.7"))


@pytest.mark.parametrize("beside_a_record_id", [False, True])
@pytest.mark.parametrize(
    ("header", "spelling"),
    [
        ("patient", "{}"),
        ("Medical Record Number", "{}"),
        ("病歷號", "{}"),
        ("Nummer", "{}"),
        ("who", "Doe {}"),
    ],
)
def test_a_second_visit_is_the_same_patient_whatever_the_id_is_called(header, spelling, beside_a_record_id):
    first = patients().assign(**{header: [spelling.format(n) for n in range(400)]})
    frame = pd.concat([first, first.assign(noise=first.noise + 0.01)])
    if beside_a_record_id:
        frame.insert(0, "ID", range(800))
    assert_array_equal(cohort_of(frame).sample.groups, np.arange(800) % 400)


def test_patients_who_share_only_a_diagnosis_or_a_number_within_their_centre_stay_apart():
    frame = patients(rows=120)[["age", "sex", "site", "y"]].assign(usubjid=range(120))
    frame["subjid"] = frame.groupby("sex").cumcount()
    frame["subsite"] = frame.site + np.random.default_rng(0).choice(list("abcdefghij"), 120)
    assert len(set(cohort_of(frame).sample.groups)) == 120


@pytest.mark.parametrize("never", ["9999-12-31", "01/01/1900", "0000-00-00"])
def test_a_databases_stand_in_for_no_date_is_no_death(never):
    cohort = read_study({"outcomes": [DATED]}, dated().assign(death=never)).cohorts[0]
    assert cohort.sample.outcome.observed[:2].tolist() == [1, 0]
    assert cohort.sample.outcome.time[:2].tolist() == [100, 500]


def test_an_error_cell_of_a_workbook_is_unknown_whatever_an_empty_cell_means(tmp_path):
    frame = patients()
    with_cells(frame.assign(y=frame.y.where(frame.y == "yes")), "y", "#N/A", 20).to_excel(tmp_path / "a.xlsx")
    assert_array_equal(cohort_of(tmp_path / "a.xlsx", columns={"y": {"blank": "no"}}).rows, range(21, 401))


def test_a_missing_code_is_found_in_single_precision():
    frame = patients().assign(bmi=lambda frame: frame.bmi.fillna(99.9).astype(np.float32))
    assert "99.9 lies far" in cohort_of(frame).warnings[0]
    x = cohort_of(frame, columns={"bmi": {"missing": 99.9}}).sample.x
    assert_array_equal(np.isnan(x[:, 1]), patients().bmi.isna())


def test_the_study_as_run_lists_the_default_predictors_and_is_the_same_study(tmp_path):
    frame = patients().assign(twin=lambda frame: frame.y, row=range(400))
    first = read_study({"outcomes": [OUTCOMES["binary"]], "always_keep": "row", "ignore": "ward"}, frame)
    (tmp_path / "study.toml").write_text(study_toml(first.study), encoding="utf-8")
    again = read_study(tmp_path / "study.toml", frame)
    assert again.study == first.study
    assert again.study.predictors == ("age", "bmi", "sex", "site", "noise", "row")
    assert again.cohorts[0].left_out == first.cohorts[0].left_out
    assert again.cohorts[0].warnings == first.cohorts[0].warnings != ()
