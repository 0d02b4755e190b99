import json
import tomllib

import pytest

from sequela.study.check import check
from sequela.study.cohorts import read_study
from sequela.study.draft import draft_study
from sequela.study.init import init
from tests.spreadsheets import SCORE, spreadsheet
from tests.study.patients import OUTCOMES, PREDICTORS, patients

ODD_HEADERS = ["年齡", "dose [cGy]", 'BMI, "kg/m²"', "=1+1"]


def drafted(folder, frame, outcome):
    frame.to_csv(folder / "data.csv", index=False)
    text = draft_study(folder / "data.csv", [outcome], relative_to=folder)
    (folder / "study.toml").write_text(text, encoding="utf-8")
    return text


@pytest.mark.parametrize("kind", OUTCOMES)
def test_a_draft_runs_where_it_lies_with_suspects_commented_out_and_codes_declared(tmp_path, kind):
    frame = patients(kind)
    frame = frame.assign(patient_id=range(400), twin=frame.y, bmi=frame.bmi.fillna(999))
    frame[ODD_HEADERS] = patients(seed=1)[PREDICTORS[:4]]
    text = drafted(tmp_path, frame, OUTCOMES[kind])
    keys = tomllib.loads(text)
    assert (keys["data"], keys["id"], keys["columns"]["bmi"]["missing"]) == ("data.csv", "patient_id", [999])
    assert '# "twin", # left out: it ' in text
    cohort = read_study(tmp_path / "study.toml").cohorts[0]
    assert (cohort.sample.names, cohort.warnings) == (PREDICTORS + ODD_HEADERS, ())
    assert "listed" not in cohort.left_out["twin"]


def test_a_draft_lists_no_predictors_that_it_could_not_screen(tmp_path):
    text = drafted(tmp_path, patients(), {"column": "y"})
    assert "predictors" not in tomllib.loads(text)
    assert "# TO SETTLE: The outcome 'y' holds the labels 'no'" in text


def test_check_shows_the_data_as_read():
    frame = patients().assign(id=[f"P{max(n, 1)}" for n in range(400)])
    frame["bmi"] = frame.bmi.fillna(999)
    checked = check(
        {"id": "id", "outcomes": [OUTCOMES["binary"]], "columns": {"bmi": {"missing": 999}}}, frame
    )
    facts = json.loads(json.dumps(checked.facts, allow_nan=False))
    assert (checked.problems, facts["rows"], list(facts["columns"])) == ([], 400, list(frame))
    assert facts["columns"]["bmi"]["missing"] == (frame.bmi == 999).sum()
    assert facts["columns"]["sex"]["levels"] == frame.sex.value_counts().to_dict()
    assert facts["outcomes"][0]["counts"]["events"] == (frame.y == "yes").sum()
    assert "Repeated ids whose rows differ (1 id): 'P1'" in checked.text()


def test_check_reports_every_problem_beside_what_it_could_read(tmp_path):
    frame = patients().astype({"age": object, "bmi": object})
    frame.loc[4, "age"], frame.loc[6, "bmi"] = "old", "thin"
    checked = check({"outcomes": [OUTCOMES["binary"]]}, frame)
    assert [problem.split(":")[0] for problem in checked.problems] == [
        "Column 'age', row 5",
        "Column 'bmi', row 7",
    ]
    assert checked.facts["columns"]["age"]["type"] == "number"
    assert check({"outcomes": [{"column": "absent"}]}, frame).facts["rows"] == 400
    assert "cannot be opened" in check(tmp_path / "absent.toml").text()


def test_the_text_shows_a_numbers_range_and_a_categorys_levels():
    frame = spreadsheet(60)
    lines = {
        line.split()[0]: line for line in check({"outcomes": [SCORE]}, frame).text().splitlines() if line
    }

    assert lines["age"].endswith(f"{frame.age.min():g} to {frame.age.max():g}")
    assert f"'male' {(frame.sex == 'male').sum()}" in lines["sex"]


@pytest.mark.parametrize("outcome", ["Died on", "died_on"])
def test_an_outcome_known_by_its_date_alone_is_drafted(tmp_path, outcome):
    rows = [f"{40 + k % 37},2010-01-01,{f'{2011 + k % 9}-06-01' * (k % 2)},2020-01-01" for k in range(60)]
    (tmp_path / "dates.csv").write_text("\n".join(["age,start,Died on,seen", *rows]))
    keys = {"start": "start", "event_date": "Died on", "last_seen": "seen", "time_unit": "years"}
    path = init(tmp_path / "dates.csv", outcome, out=tmp_path / "study.toml", horizon=[5], **keys)
    assert tomllib.loads(path.read_text())["outcomes"] == [keys | {"horizon": [5]}]
