"""A recipe's held-out loss beside the recorded peers', on the peers' own folds.

    python -m benchmarks.accuracy COHORTS BASELINES [--recipe auto] [--options '{"effort": "quick"}']

BASELINES holds `folds/NAME.csv` and `predictions/NAME.csv`, each with a line for every row of the cohort.
Losses (log loss or RMSE) are ratios to the recorded penalised regression's, so lower is better.
"""

import argparse
import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cohorts import read_cohorts
from benchmarks.resources import peak_megabytes
from sequela.data.outcomes import Binary, Score
from sequela.recipes.auto.options import AutoOptions
from sequela.recipes.develop import Procedure, develop_stack
from sequela.recipes.pruned_stack.options import PrunedStackOptions
from sequela.recipes.stacknet.options import StackNetOptions
from sequela.runner.runner import open_runner
from tests.samples import sample_from_frame

RECIPES = {
    "auto": (AutoOptions, ("binary", "continuous")),
    "stacknet": (StackNetOptions, ("continuous",)),
    "pruned-stack": (PrunedStackOptions, ("binary",)),
}
REFERENCE, RIVAL = "penalised", "autogluon"


def first_outcome(cohort):
    """The cohort as a sample. Of two labels, the one that sorts last ("yes", 1) is the event."""
    observed = cohort.frame[cohort.facts["outcomes"][0]]
    is_binary = cohort.facts["task"] == "binary"
    outcome = Binary.of(observed == observed.max()) if is_binary else Score.of(observed)
    return sample_from_frame(cohort.predictors, outcome)


def fit_and_predict(sample, new_x, procedure, seed):
    """Predictions for the new rows, and the CPU seconds of the fit."""
    with open_runner(seed, workers=1) as runner:
        start = time.process_time()
        developed = develop_stack(sample, procedure, runner)
        seconds = time.process_time() - start
        return developed.stack.form.predict(developed.relabel(new_x))[:, 0], seconds


def held_out(sample, folds, procedure, seed):
    """Every row's prediction, and the median seconds of a fit, which leaves out any compiling."""
    predictions, seconds = np.empty(len(sample)), []
    for fold in np.unique(folds):
        train, test = sample.take(np.flatnonzero(folds != fold)), folds == fold
        predictions[test], spent = fit_and_predict(train, sample.x[test], procedure, seed + int(fold))
        seconds.append(spent)
    return predictions, np.median(seconds)


def compare(outcome, predictions, name):
    """Each model's ratio, and the paired standard error of this one's against two of the peers."""
    losses = {model: outcome.loss(values.to_numpy()[:, None]) for model, values in predictions.items()}
    power, reference = 1 if outcome.is_risk else 0.5, losses[REFERENCE].mean()
    row = {model: (values.mean() / reference) ** power for model, values in losses.items()}
    for peer in (REFERENCE, RIVAL):
        gaps = losses[name] - losses[peer]
        row[f"SE v {peer}"] = power * gaps.std(ddof=1) / np.sqrt(len(gaps)) / reference
    return row


def summarise(table, name, peers):
    means = np.exp(np.log(table[[*peers, name]]).mean())
    print(pd.concat([table, means.to_frame("geometric mean").T]).round(4).to_string(na_rep=""))
    for peer in peers:
        wins = (table[name] < table[peer]).sum()
        print(f"against {peer}: {means[name] / means[peer] - 1:+.2%}, lower on {wins} of {len(table)}")
    clearly_worse = table[name] - 1 > np.maximum(0.01, 2 * table[f"SE v {REFERENCE}"])
    print(f"worse than {REFERENCE} by both 1% and two SE: {', '.join(table.index[clearly_worse]) or 'none'}")
    print(f"CPU seconds a fit: median {table.seconds.median():.2f}, most {table.seconds.max():.2f}")
    print(f"peak memory: {peak_megabytes():.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cohorts", type=Path)
    parser.add_argument("baselines", type=Path)
    parser.add_argument("--recipe", choices=RECIPES, default="auto")
    parser.add_argument("--options", type=json.loads, default={}, help="the recipe's options, as JSON")
    parser.add_argument("--names", nargs="*", help="only these cohorts")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    name, (options, tasks) = arguments.recipe, RECIPES[arguments.recipe]
    procedure, rows = Procedure(name, options(**arguments.options)), {}
    for cohort in read_cohorts(arguments.cohorts, names=arguments.names):
        if cohort.facts["task"] not in tasks:
            continue
        sample = first_outcome(cohort)
        folds = pd.read_csv(arguments.baselines / "folds" / f"{cohort.name}.csv").fold.to_numpy()
        peers = pd.read_csv(arguments.baselines / "predictions" / f"{cohort.name}.csv")
        ours, seconds = held_out(sample, folds, procedure, arguments.seed)
        rows[cohort.name] = compare(sample.outcome, peers.assign(**{name: ours}), name) | {"seconds": seconds}
        print(f"{cohort.name}: {rows[cohort.name][name]:.4f}, {seconds:.2f} s a fit", file=sys.stderr)
    summarise(pd.DataFrame(rows).T, name, list(peers))


if __name__ == "__main__":
    main()
