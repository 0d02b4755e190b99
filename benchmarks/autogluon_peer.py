"""`auto` beside AutoGluon on one cohort: fitting, predicting one patient and 100,000, and size on disk.

    python -m benchmarks.autogluon_peer COHORTS NAME --peer-python PYTHON_WITH_AUTOGLUON

Both get one core, and a frame of raw values to predict. AutoGluon runs `best_quality` with bagging and
no stacked layers; its size is taken after it has been stripped for deployment.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.cohorts import read_cohorts
from benchmarks.resources import ONE_THREAD, cpu_seconds

MANY_ROWS = 100_000


def time_predictions(predict, predictors):
    one, many = predictors.head(1), predictors.sample(MANY_ROWS, replace=True, random_state=1)
    return {
        "one patient (ms)": 1000 * statistics.median(cpu_seconds(lambda: predict(one)) for _ in range(21)),
        "100,000 rows (s)": cpu_seconds(lambda: predict(many.reset_index(drop=True))),
    }


def measure_autogluon(cohort, folder, time_limit):
    from autogluon.tabular import TabularPredictor

    label, is_binary = cohort.facts["outcomes"][0], cohort.facts["task"] == "binary"
    kind, metric = ("binary", "log_loss") if is_binary else ("regression", "root_mean_squared_error")
    predictor = TabularPredictor(label, kind, metric, path=str(folder / "fitted"), verbosity=0)
    fit = cpu_seconds(
        lambda: predictor.fit(
            cohort.predictors.join(cohort.frame[label]),
            presets="best_quality",
            time_limit=time_limit,
            num_cpus=1,
            num_stack_levels=0,
            dynamic_stacking=False,
            ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
        )
    )
    deployed = predictor.clone_for_deployment(str(folder / "deployed"), return_clone=True)
    deployed.persist()
    size = sum(path.stat().st_size for path in (folder / "deployed").rglob("*") if path.is_file())
    predict = deployed.predict_proba if is_binary else deployed.predict
    return {"fit (s)": fit, **time_predictions(predict, cohort.predictors), "size (kB)": size / 1000}


def measure_sequela(cohort, folder):
    import sequela
    from benchmarks.accuracy import first_outcome, fit_and_predict
    from sequela.recipes.auto.options import AutoOptions
    from sequela.recipes.develop import Procedure

    label = cohort.facts["outcomes"][0]
    event = {"event": str(cohort.frame[label].max())} if cohort.facts["task"] == "binary" else {}
    study = {
        "data": str(cohort.path.resolve()),
        "predictors": list(cohort.predictors),
        "outcomes": [{"column": label, **event}],
        "columns": {name: {"type": "category"} for name in cohort.facts["coded_categories"]},
        "validation": {"test_share": 0.2},
    }
    sequela.run(study, out=folder, workers=1)
    sample, path = first_outcome(cohort), folder / "model.sequela"
    _, fit = fit_and_predict(sample, sample.x[:1], Procedure("auto", AutoOptions()), 1)
    timings = time_predictions(sequela.load(path).predict, cohort.predictors)
    return {"fit (s)": fit, **timings, "size (kB)": path.stat().st_size / 1000}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cohorts", type=Path)
    parser.add_argument("name")
    parser.add_argument("--peer-python", required=True)
    parser.add_argument("--time-limit", type=float, default=60, help="AutoGluon's, in seconds")
    parser.add_argument("--side", choices=("auto", "AutoGluon"), help=argparse.SUPPRESS)
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.side:
        (cohort,) = read_cohorts(arguments.cohorts, names=[arguments.name])
        folder = arguments.folder / arguments.side
        if arguments.side == "auto":
            figures = measure_sequela(cohort, folder)
        else:
            figures = measure_autogluon(cohort, folder, arguments.time_limit)
        folder.with_suffix(".json").write_text(json.dumps(figures))
        return
    table = pd.DataFrame()
    with tempfile.TemporaryDirectory() as folder:
        for side, python in (("auto", sys.executable), ("AutoGluon", arguments.peer_python)):
            command = [python, "-m", __spec__.name, *sys.argv[1:], "--side", side, "--folder", folder]
            subprocess.run(command, env=os.environ | ONE_THREAD, check=True)
            table[side] = pd.Series(json.loads(Path(folder, f"{side}.json").read_text()))
    print(table.assign(ratio=table.AutoGluon / table.auto).round(2))


if __name__ == "__main__":
    main()
