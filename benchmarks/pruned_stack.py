"""The whole second-cancer search.

python -m benchmarks.pruned_stack search REGISTRY_CSV TRUTH_CSV   CPU beside caret's, AUC beside the truth's
python -m benchmarks.pruned_stack estimate REGISTRY_CSV           a real caret search beside its estimate
python -m benchmarks.pruned_stack race COHORTS                    the default search beside the exhaustive one
"""

import argparse
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import classifiers
from benchmarks.cohorts import read_cohorts
from benchmarks.resources import peak_megabytes
from sequela.data.ranking import auc
from sequela.fitting.learner import Learner
from sequela.recipes.pruned_stack.classifiers import ten_classifiers
from sequela.recipes.pruned_stack.options import PrunedStackOptions
from sequela.recipes.pruned_stack.recipe import fit
from sequela.runner.runner import open_runner

# What caret fits in each of the 30 folds for 30 random settings, after dropping duplicates and sharing fits.
CARET_FITS = {
    "logistic": 1, "mars": 2, "cart": 1, "ctree": 30, "c50": 4, "evtree": 30, "lmt": 26, "forest": 16,
    "network": 30, "svm": 30,
}  # fmt: skip


class Timed(Learner):
    """Another learner, with the CPU seconds of each call added to a list."""

    def __init__(self, learner, seconds):
        self.name, self.title, self.learner, self.seconds = learner.name, learner.title, learner, seconds
        self.shared_work, self.calibration = learner.shared_work, learner.calibration

    def _timed(self, method, arguments):
        start = time.thread_time()
        result = method(*arguments)
        self.seconds.append(time.thread_time() - start)
        return result

    def settings(self, *arguments):
        return self._timed(self.learner.settings, arguments)

    def fit(self, *arguments):
        return self._timed(self.learner.fit, arguments)

    def search(self, *arguments):
        return self._timed(self.learner.search, arguments)


def fit_and_test(train, test, options, workers):
    """Each model's test AUC, and each classifier's CPU seconds with the whole fit's under "all"."""
    calls, start = defaultdict(list), time.process_time()
    with open_runner(1, workers) as runner:
        stack = fit(
            train, options, runner, candidates=[Timed(one, calls[one.name]) for one in ten_classifiers()]
        )
    seconds = {name: sum(spent) for name, spent in calls.items()} | {"all": time.process_time() - start}
    forms = {"all": stack.form} | {name: one.form for name, one in stack.comparators.items()}
    areas = {name: auc(form.predict(test.x)[:, 0], test.y, test.mass) for name, form in forms.items()}
    return pd.DataFrame({"CPU s": seconds, "AUC": areas}), stack


def warm_up(sample, workers):
    few = sample.at_most(300, np.random.default_rng(0))
    fit_and_test(few, few, PrunedStackOptions(settings=4, folds=2, repeats=1), workers)


def search(arguments):
    sample = classifiers.read_registry(arguments.data)
    train, test = classifiers.split(sample, 0)
    warm_up(train, arguments.workers)
    table, stack = fit_and_test(train, test, PrunedStackOptions(), arguments.workers)
    truth = pd.read_csv(arguments.truth).iloc[test.groups, 0].to_numpy()
    print(f"AUC of the true risks: {auc(truth, test.y, test.mass):.4f}; members: {list(stack.members)}")
    print(f"peak memory: {peak_megabytes():.0f} MB", flush=True)
    one_fit = {"evtree": arguments.evtree_seconds}
    for name, (_, setting, _) in classifiers.CLASSIFIERS.items():
        one_fit[name] = next(classifiers.speed(name, setting, arguments))["CPU s in R"]
    table["caret CPU s"] = pd.Series(one_fit) * pd.Series(CARET_FITS) * 30
    table.loc["all", "caret CPU s"] = table["caret CPU s"].sum()
    print(table.assign(ratio=table["caret CPU s"] / table["CPU s"]).round(4).to_string(na_rep=""))


def estimate(arguments):
    with tempfile.TemporaryDirectory() as folder:
        pd.read_csv(arguments.data).head(1500).to_csv(Path(folder, "rows.csv"), index=False)
        script = Path(__file__).with_name("caret_search.R")
        subprocess.run([arguments.rscript, script, Path(folder, "rows.csv")], check=True)


def race(arguments):
    for cohort in read_cohorts(arguments.data, "binary", arguments.cohorts):
        events = cohort.frame[cohort.facts["outcomes"][0]] == cohort.facts["positive"]
        train, test = classifiers.split(classifiers.binary_sample(cohort.predictors, events), 0)
        warm_up(train, arguments.workers)
        tables = {
            kind: fit_and_test(train, test, PrunedStackOptions(search=kind), arguments.workers)[0]
            for kind in ("race", "exhaustive")
        }
        print(f"{cohort.name}\n{pd.concat(tables, axis=1).round(4).to_string(na_rep='')}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    measures = {measure.__name__: measure for measure in (search, estimate, race)}
    parser.add_argument("measure", choices=measures)
    parser.add_argument("data")
    parser.add_argument("truth", nargs="?")
    parser.add_argument("--cohorts", nargs="+", default=classifiers.AGREEMENT_COHORTS[:3])
    parser.add_argument("--workers", type=int)
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--cache", help="a folder in which to keep R's answers between runs")
    parser.add_argument(
        "--evtree-seconds", type=float, default=np.nan, help="R's evtree on one fold, timed elsewhere"
    )
    arguments = parser.parse_args()
    measures[arguments.measure](arguments)


if __name__ == "__main__":
    main()
