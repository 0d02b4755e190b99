import io
import json
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest

import sequela
from sequela.cli import main
from tests.spreadsheets import PREDICTORS, SCORE, spreadsheet, study

SEQUELA = [sys.executable, "-m", "sequela"]


@pytest.fixture(autouse=True)
def in_a_folder_with_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    spreadsheet(120)[["patient", *PREDICTORS, "relapse", "fatigue"]].assign(same=1).to_csv(
        "data.csv", index=False
    )


def test_help_imports_no_numerical_library():
    code = "import sys; from sequela.cli import parser; parser().format_help(); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"numpy", "pandas", "scipy", "numba", "pyarrow", "pydantic"} & set(modules)


def test_a_data_file_runs_without_a_study_file_and_its_model_predicts(capfd):
    assert main(["run", "data.csv", "--outcome", "relapse", "--event", "yes", "--id", "patient"]) == 0
    printed, events = capfd.readouterr(), (spreadsheet(120).relapse == "yes").sum()
    assert "Did it beat" in printed.out
    assert f"{events} events" in printed.err
    assert "the same for every patient: 'same'" in printed.err
    assert main(["predict", "results", "data.csv"]) == 0

    predicted = pd.read_csv(io.StringIO(capfd.readouterr().out))
    assert list(predicted) == ["patient", "relapse_predicted", "relapse_percentile", "notes"]
    assert predicted.patient.tolist() == spreadsheet(120).patient.tolist()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('data = "absent.csv"\n[[outcomes]]\ncolumn = "fatigue"', "absent.csv"),
        ('data = "data.csv"\n[[outcomes]]\ncolumn = "fatige"', "Did you mean 'fatigue'"),
        ('data = "data.csv"\nrecepe = "auto"\n[[outcomes]]\ncolumn = "fatigue"', "recipe"),
        ('data = "data.csv"\n[[outcomes]]\ncolumn = "same"', "same"),
        ('data = "data.csv"\n[[outcomes]]\ncolumn = "relapse"', "event"),
        (
            'data = "data.csv"\nexclude = [{column = "age", above = 42}]\n[[outcomes]]\ncolumn = "fatigue"',
            "patients",
        ),
    ],
)
def test_a_problem_in_the_input_gets_status_two_and_a_message_and_writes_nothing(
    text, cause, tmp_path, capsys
):
    (tmp_path / "study.toml").write_text(text)
    assert main(["run", "study.toml"]) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "results").exists()
    assert main(["check", "study.toml", "--json"]) == 2
    assert "rows" in json.loads(capsys.readouterr().out)


def test_no_command_replaces_a_file_unasked_or_its_input_at_all(finished_run, tmp_path):
    before = (tmp_path / "data.csv").read_bytes()
    assert main(["init", "data.csv", "--outcome", "fatigue"]) == 0
    assert main(["init", "data.csv", "--outcome", "fatigue"]) == 2
    assert main(["init", "data.csv", "--outcome", "fatigue", "--overwrite"]) == 0
    assert main(["predict", str(finished_run), "data.csv", "--out", "data.csv", "--overwrite"]) == 2
    assert (tmp_path / "data.csv").read_bytes() == before


def test_ids_stay_text_in_predictions_and_a_refused_row_keeps_its_place(finished_run):
    spreadsheet(3).assign(patient=["007", "=1+1", "7"], bmi=[25, 25, 270]).to_csv("new.csv", index=False)
    assert main(["predict", str(finished_run), "new.csv", "--out", "out.csv"]) == 0
    predicted = pd.read_csv("out.csv", dtype={"patient": str})

    assert predicted.patient.tolist() == ["007", "'=1+1", "7"]
    assert predicted.status_predicted.isna().tolist() == [False, False, True]
    assert predicted.status_predicted[:2].tolist() == predicted.status_risk_5[:2].tolist()


def test_an_absent_predictor_is_named(finished_run, capsys):
    spreadsheet(3).drop(columns="age").to_csv("new.csv", index=False)
    assert main(["predict", str(finished_run), "new.csv"]) == 2
    assert "no column 'age'" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_ends_a_long_run_without_a_traceback(tmp_path):
    (tmp_path / "study.toml").write_text(
        'data = "data.csv"\nbootstrap = 2000\n[[outcomes]]\ncolumn = "fatigue"'
    )
    restore = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    with subprocess.Popen(
        [*SEQUELA, "run", "study.toml"], stderr=subprocess.PIPE, text=True, preexec_fn=restore
    ) as run:
        while run.poll() is None and not list(tmp_path.glob("results/private/checkpoints/*/*.zip")):
            time.sleep(0.1)
        run.send_signal(signal.SIGINT)
        errors = run.communicate(timeout=60)[1]
    assert run.returncode == 130
    assert "Traceback" not in errors


def test_predicting_with_a_model_that_did_not_beat_the_average_says_so(finished_run, capsys):
    sequela.run(study(SCORE, predictors=["noise", "ward"]), spreadsheet(100)).model.save("noise.sequela")
    main(["predict", str(finished_run), "data.csv", "--out", "good.csv"])
    assert "not shown" not in capsys.readouterr().err
    main(["predict", "noise.sequela", "data.csv", "--out", "noise.csv"])
    assert "not shown to predict 'fatigue'" in capsys.readouterr().err
