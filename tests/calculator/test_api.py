import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

import sequela
from sequela.calculator.patients import table_of
from sequela.calculator.schema import Answer
from sequela.data.reading import Table
from tests.spreadsheets import PREDICTORS, spreadsheet

PATIENTS = json.loads(spreadsheet(50, seed=3)[["patient", *PREDICTORS]].to_json(orient="records"))


@pytest.fixture(scope="module")
def client(server):
    with httpx.Client(base_url=server, trust_env=False, timeout=120) as client:
        yield client


def test_fifty_clients_at_once_each_get_what_predict_gives(client, finished_run):
    expected = sequela.predict(finished_run, spreadsheet(50, seed=3))
    with ThreadPoolExecutor(50) as clients:
        answers = list(
            clients.map(lambda one: client.post("/api/predict", json={"patients": [one]}), PATIENTS)
        )

    for answer, row in zip(answers, expected.itertuples(), strict=True):
        [found] = answer.json()["predictions"]
        assert (found["id"], found["notes"]) == (row.patient, row.notes)
        assert found["outcomes"]["fatigue"]["upper"] == pytest.approx(row.fatigue_upper)
        assert found["outcomes"]["status"]["risks"] == pytest.approx([row.status_risk_2, row.status_risk_5])


def test_an_answer_has_just_the_fields_that_the_api_describes(client, finished_run):
    answer = client.post("/api/predict", json={"patients": PATIENTS[:2], "explain": True}).json()
    expected = sequela.predict(finished_run, spreadsheet(50, seed=3)[:2], explain=True)

    assert Answer.model_validate(answer).model_dump(exclude_none=True) == answer
    parts = [one["outcomes"]["status"]["contributions"]["age"] for one in answer["predictions"]]
    assert parts == pytest.approx(expected.status_contribution_age.tolist())


@pytest.mark.parametrize(
    "values",
    [
        [1, None, 2.5],
        [None],
        [2**60 + 1, 3],
        [10**400],
        [1, True],
        [" a  b", None, "7"],
        ["\ud800"],
        [1e999, 2],
    ],
)
def test_cells_read_together_are_those_read_one_by_one(values):
    patients = [{"x": value} for value in values]
    assert table_of(patients, ["x"]).text("x") == Table.from_records(patients).text("x")


def test_a_long_whole_number_comes_back_whole_as_an_id(client):
    answer = client.post("/api/predict", json={"patients": [PATIENTS[0] | {"patient": 2**60 + 1}]})
    assert answer.json()["predictions"][0]["id"] == str(2**60 + 1)


def test_a_bad_value_is_explained_by_field_and_spares_the_other_patients(client):
    patients = [PATIENTS[0] | {"bmi": 270, "age": "old"}, PATIENTS[1]]
    refused, fine = client.post("/api/predict", json={"patients": patients}).json()["predictions"]

    assert (set(refused["problems"]), refused["outcomes"]) == ({"age", "bmi"}, {})
    assert len(fine["outcomes"]) == 3


def test_a_predictor_that_one_patient_lacks_is_named_and_not_taken_for_a_blank(client):
    lacking = {key: value for key, value in PATIENTS[1].items() if key != "age"}
    answer = client.post("/api/predict", json={"patients": [PATIENTS[0], lacking]})
    assert (answer.status_code, "'age'" in answer.text) == (422, True)


def test_patients_in_one_request_may_spell_a_key_differently(client):
    shouting = {key.upper() if key == "age" else key: value for key, value in PATIENTS[0].items()}
    answer = client.post("/api/predict", json={"patients": [PATIENTS[0], shouting]})
    first, second = answer.json()["predictions"]
    assert second == first


@pytest.mark.parametrize(
    "body", ["", "[1", '{"patients": []}', '{"patients": NaN}', '{"patients": [{"age": [1]}]}']
)
def test_a_malformed_request_is_refused(client, body):
    assert (
        client.post("/api/predict", content=body, headers={"content-type": "application/json"}).status_code
        == 422
    )


def test_another_host_name_is_refused(client):
    assert client.get("/api/model", headers={"host": "clinic.example"}).status_code == 400


def test_an_oversized_request_is_refused_even_without_a_declared_length(client):
    chunks = (b" " * 100_000 for _ in range(11))
    assert (
        client.post("/api/predict", content=chunks, headers={"content-type": "application/json"}).status_code
        == 413
    )


def test_the_api_describes_itself_and_its_predictors(client):
    assert set(client.get("/openapi.json").json()["paths"]) == {"/api/model", "/api/predict"}
    bmi = next(one for one in client.get("/api/model").json()["predictors"] if one["name"] == "bmi")
    assert (bmi["unit"], bmi["range"]) == ("kg/m2", [10, 70])
