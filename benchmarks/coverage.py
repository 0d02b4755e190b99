"""Whether intervals cover the saved model's true performance, and how often the verdict claims a gain.

    python -m benchmarks.coverage [--replicates 200] [--rows 200 2000] [--truths linear] [--kinds binary]

Each replicate draws a cohort, validates `auto` at quick effort on 5 folds, and scores the model fitted on all
rows against 20,000 new patients. Coverage should be 90% to 99%. A gain over regression should be claimed at
most 5% of the time where the truth is linear, and at least 80% for the interaction at 2,000 rows.
"""

import argparse
import itertools
import time

import numpy as np
import pandas as pd

from sequela.data.cohort import Cohort
from sequela.data.outcomes import Binary, Score
from sequela.data.ranking import auc
from sequela.data.sample import Sample
from sequela.model.forms.linear import logistic
from sequela.recipes.auto.options import AutoOptions
from sequela.recipes.develop import Procedure
from sequela.runner.runner import open_runner
from sequela.validation.assess import assess
from sequela.validation.cross_validation import cross_validate
from sequela.validation.held_out import RECIPE
from sequela.validation.splits import outer_splits

COEFFICIENTS = np.array([0.7, -0.5, 0.4, 0.3, -0.2, 0, 0, 0, 0, 0])
# The slopes as a multiple of COEFFICIENTS, and the size of the interaction between the first two columns.
TRUTHS = {"linear": (1.0, 0.0), "weak": (0.4, 0.0), "interaction": (1.0, 1.0)}
MEASURES = {"binary": "auc", "score": "rmse"}
NEW_PATIENTS = 20_000


def patients(rows, truth, rng):
    """Ten predictors that correlate by 0.2, and the true mean or logit."""
    x = np.sqrt(0.8) * rng.normal(size=(rows, len(COEFFICIENTS))) + np.sqrt(0.2) * rng.normal(size=(rows, 1))
    strength, interaction = TRUTHS[truth]
    return x, strength * x @ COEFFICIENTS + interaction * x[:, 0] * x[:, 1] - 1


def true_performance(kind, predicted, signal):
    """Averaged over the outcomes that these patients could have, which leaves little chance in it."""
    if kind == "score":
        return np.sqrt(1 + np.mean((predicted - signal) ** 2))
    risk = logistic(signal)
    return auc(np.tile(predicted, 2), np.repeat([1.0, 0.0], len(risk)), np.concatenate([risk, 1 - risk]))


def replicate(kind, truth, rows, runner):
    rng = runner.rng("patients")
    x, signal = patients(rows, truth, rng)
    if kind == "score":
        outcome = Score.of(signal + rng.normal(size=rows))
    else:
        outcome = Binary.of(rng.random(rows) < logistic(signal))
    cohort = Cohort("outcome", Sample.of(x, outcome), np.arange(rows) + 1)
    procedure = Procedure("auto", AutoOptions(effort="quick"))
    validated = cross_validate(cohort, procedure, outer_splits(cohort, rng), runner)
    new_x, new_signal = patients(NEW_PATIENTS, truth, rng)
    predicted = validated.final.stack.form.predict(validated.final.relabel(new_x))[:, 0]
    return cohort, validated.held_out, true_performance(kind, predicted, new_signal)


def judge(cohort, held_out, true, runner):
    found = assess(cohort, held_out, runner)
    estimate = found["performance"][0]["models"][RECIPE]["measures"][MEASURES[cohort.sample.outcome.kind]]
    return {
        "true": true,
        "estimate": estimate["value"],
        "width": estimate["upper"] - estimate["lower"],
        "covered": estimate["lower"] <= true <= estimate["upper"],
        "gain claimed": found["verdict"]["code"] == "gain shown",
        "beats average": found["verdict"]["code"] != "no better than average",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--replicates", type=int, default=200)
    parser.add_argument("--rows", type=int, nargs="+", default=[200, 2000])
    parser.add_argument("--truths", nargs="+", choices=TRUTHS, default=list(TRUTHS))
    parser.add_argument("--kinds", nargs="+", choices=MEASURES, default=list(MEASURES))
    parser.add_argument("--workers", type=int)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with open_runner(options.seed, options.workers) as runner:
        for rows, truth, kind in itertools.product(options.rows, options.truths, options.kinds):
            start = time.process_time()
            scopes = [runner.scope(f"{rows}/{truth}/{kind}/{k}") for k in range(options.replicates)]
            table = pd.DataFrame([judge(*replicate(kind, truth, rows, scope), scope) for scope in scopes])
            means = ", ".join(f"{name} {value:.3f}" for name, value in table.mean().items())
            seconds = time.process_time() - start
            print(f"{rows} rows, {truth}, {MEASURES[kind]}: {means} ({seconds:.0f} CPU s)", flush=True)


if __name__ == "__main__":
    main()
