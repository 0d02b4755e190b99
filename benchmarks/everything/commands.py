"""The commands, their Python functions and the calculator's API, each beside a plain baseline."""

import json
from functools import partial

import joblib
import pandas as pd
from fastapi import FastAPI
from fastapi.testclient import TestClient

import sequela
from benchmarks.everything.bench import (
    NO_PEER,
    PLAIN_STACK,
    Case,
    Side,
    command,
    python,
    side,
)
from sequela.calculator.app import create_app
from sequela.calculator.schema import MOST_EXPLAINED, MOST_PATIENTS, Request
from sequela.study.study_file import load_study

MOST_WORKBOOK_CELLS, MOST_REQUEST_CELLS = 200_000, 40_000
MANY_ROWS, MANY_CELLS = 100_000, 5_000_000
DESCRIBE = "import sys, pandas; print(pandas.read_csv(sys.argv[1]).describe(include='all'))"
PREDICT = (
    "import sys, joblib, pandas; model = joblib.load(sys.argv[1]); "
    "pandas.DataFrame(model.predict_proba(pandas.read_csv(sys.argv[2]))).to_csv(sys.stdout)"
)


def start_up(bench):
    yield Case("--help", side("command", command, "--help"), side("python alone", python, "-c", ""))
    ours = side("Python", python, "-c", "from sequela import run")
    yield Case(
        "import", ours, side("pandas and scikit-learn", python, "-c", "import pandas, sklearn.ensemble")
    )


def reading(bench):
    path = bench.csv()
    yield Case("read CSV", side("Python", sequela.read_table, path), side("pandas", pd.read_csv, path))
    if bench.frame.size <= MOST_WORKBOOK_CELLS:
        path = path.with_suffix(".xlsx")
        bench.frame.to_excel(path, index=False)
        yield Case(
            "read Excel", side("Python", sequela.read_table, path), side("pandas", pd.read_excel, path)
        )


def check(bench):
    baseline, path = "pandas, read and describe", bench.csv()
    in_process = side(baseline, lambda: pd.read_csv(path).describe(include="all"))
    yield Case("check", side("Python", sequela.check, bench.study), in_process)
    yield Case(
        "check", side("command", command, "check", bench.study), side(baseline, python, "-c", DESCRIBE, path)
    )


def run(bench):
    validation = load_study(bench.study).validation
    fits = 1 + (validation.folds or 1) * (validation.repeats or 1)
    baseline = Side(
        f"{bench.plain_stack_fit.name}, {fits} fits", lambda: fits * bench.plain_stack_fit.seconds()
    )
    yield Case("run", Side("Python", lambda: bench.run_seconds["run"]), baseline)
    flags = "--workers", "1", "--overwrite", "--out", bench.folder / "command"
    yield Case("run", side("command", command, "run", bench.study, *flags, most_cells=2e5), baseline)


def report(bench):
    fitting = Side("the run's fitting", lambda: bench.run_seconds["cross_validate"])
    yield Case("measures", Side("Python", lambda: bench.run_seconds["assess"]), fitting)
    feature = f"report ({(bench.results / 'report.html').stat().st_size / 1e6:.1f} MB)"
    yield Case(feature, side("Python", sequela.report, bench.results), fitting)
    yield Case(feature, side("command", command, "report", bench.results), fitting)


def _post(app, patients, explain=False):
    """A request to an application in this process. Writing it is the client's work, and is not timed."""
    client = TestClient(app, base_url="http://127.0.0.1", headers={"content-type": "application/json"})
    body = json.dumps({"patients": json.loads(patients.to_json(orient="records")), "explain": explain})
    return lambda: client.post("/api/predict", content=body).raise_for_status()


def _plain_app(stack):
    app = FastAPI()

    @app.post("/api/predict")
    def predict(request: Request) -> list[float]:
        return stack.predict_proba(pd.DataFrame(request.patients))[:, 1].tolist()

    return app


def _plain_prediction(bench, patients):
    return side(PLAIN_STACK, bench.fitted_plain_stack.predict_proba, patients)


def predict(bench):
    model, saved = sequela.load(bench.results), bench.folder / "stack.joblib"
    joblib.dump(bench.fitted_plain_stack, saved)
    for feature, rows in (("predict one", 1), ("predict all", None)):
        patients, path = bench.predictors[:rows], bench.csv(rows)
        yield Case(feature, side("Python", model.predict, patients), _plain_prediction(bench, patients))
        script = side(PLAIN_STACK, python, "-c", PREDICT, saved, path)
        yield Case(feature, side("command", command, "predict", bench.results, path), script)
    for rows in (1, min(MOST_PATIENTS, bench.shape.rows, MOST_REQUEST_CELLS // bench.shape.columns)):
        patients = bench.predictors[:rows]
        served = side(f"{PLAIN_STACK} behind FastAPI", _post(_plain_app(bench.fitted_plain_stack), patients))
        ours = side("API", _post(create_app(model), patients))
        yield Case(f"predict {rows:,}", ours, served)
    many = bench.predictors.sample(
        min(MANY_ROWS, MANY_CELLS // bench.shape.columns), replace=True, random_state=0
    )
    yield Case(f"predict {len(many):,}", side("Python", model.predict, many), _plain_prediction(bench, many))


def explain(bench):
    """The baseline only predicts the mixed rows that sampled Shapley values on the same background need."""
    model = sequela.load(bench.results)
    mixed = 2 * len(model.outcomes[0].background) * (bench.shape.columns + 1)

    def predict_mixed(rows):
        """Where they would not fit in memory, a part is timed and scaled."""
        part = min(rows * mixed, MANY_CELLS // bench.shape.columns)
        timed = _plain_prediction(bench, bench.predictors.sample(part, replace=True, random_state=0))
        return timed.seconds() * rows * mixed / part

    for rows in (1, min(MOST_EXPLAINED, MOST_REQUEST_CELLS // bench.shape.columns)):
        feature, patients = f"explain {rows}", bench.predictors[:rows]
        baseline = Side(PLAIN_STACK, partial(predict_mixed, rows))
        yield Case(feature, side("Python", partial(model.predict, patients, explain=True)), baseline)
        yield Case(feature, side("API", _post(create_app(model), patients, True)), baseline)
        ours = side("command", command, "predict", bench.results, bench.csv(rows), "--explain")
        yield Case(feature, ours, NO_PEER)
