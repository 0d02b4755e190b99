"""A whole run of a recipe on every cohort that it suits, beside regression and the best single model.

    python -m benchmarks.every_cohort COHORTS --recipe stacknet [--baselines DIR] [--survivors CSV]

With `--baselines`, its recorded folds are used, and each cohort's first outcome is also given as a ratio to
the recorded penalised regression. The best single model is picked with hindsight, which flatters it.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, root_mean_squared_error

import sequela
from benchmarks.cohorts import read_cohorts

TASKS = {"stacknet": "continuous", "pruned-stack": "binary"}
NOT_SINGLE = {"prediction", "regression", "mean", "without_removal", "typical_stacknet"}


def studies(arguments):
    """Each cohort's name, study, rows, and the recorded regression's predictions if there are any."""
    for cohort in read_cohorts(arguments.cohorts, TASKS[arguments.recipe], arguments.names):
        event = {"event": cohort.facts["positive"]} if "positive" in cohort.facts else {}
        study = {
            "predictors": list(cohort.predictors),
            "outcomes": [{"column": name, **event} for name in cohort.facts["outcomes"]],
            "columns": {name: {"type": "category"} for name in cohort.facts["coded_categories"]},
        }
        if arguments.baselines is None:
            yield cohort.name, study, cohort.frame, None
            continue
        folds, peers = (
            pd.read_csv(arguments.baselines / part / f"{cohort.name}.csv")
            for part in ("folds", "predictions")
        )
        yield cohort.name, study | {"validation": {"by": "fold"}}, cohort.frame.join(folds), peers.penalised
    if arguments.survivors:
        frame = pd.read_csv(arguments.survivors)
        yield "survivors", {"outcomes": [{"column": name} for name in frame.columns[-6:]]}, frame, None


def summarise(facts, lines, recorded):
    loss = root_mean_squared_error if facts["kind"] == "score" else log_loss
    losses = {
        model: loss(lines.observed, lines[model])
        for model in facts["assessment"]["titles"]
        if lines[model].notna().all()
    }
    best = min(losses.keys() - NOT_SINGLE, key=losses.get)
    row = {name: losses[name] for name in ("prediction", "regression", "without_removal") if name in losses}
    row |= {"best single": losses[best], "which": best, "verdict": facts["assessment"]["verdict"]["code"]}
    ratio = (
        np.nan if recorded is None else losses["prediction"] / loss(lines.observed, recorded[lines.row - 1])
    )
    return row | {"ratio to recorded": ratio}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cohorts", type=Path)
    parser.add_argument("--recipe", choices=TASKS, required=True)
    parser.add_argument("--options", type=json.loads, default={}, help="the recipe's options, as JSON")
    parser.add_argument("--baselines", type=Path)
    parser.add_argument("--survivors", type=Path, help="a simulated table whose last six columns are scores")
    parser.add_argument("--names", nargs="+", help="only these cohorts")
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    recipe = {"recipe": arguments.recipe, arguments.recipe: arguments.options}
    for name, study, frame, recorded in studies(arguments):
        start = time.process_time()
        results = sequela.run(study | recipe, frame, workers=arguments.workers)
        lines = results.predictions
        rows = {
            facts["name"]: summarise(
                facts, lines[lines.outcome == facts["name"]], None if number else recorded
            )
            for number, facts in enumerate(results.facts["outcomes"])
        }
        print(f"\n{name}: {time.process_time() - start:.0f} CPU s")
        print(pd.DataFrame.from_dict(rows, orient="index").round(4).to_string(na_rep=""), flush=True)


if __name__ == "__main__":
    main()
