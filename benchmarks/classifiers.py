"""The second-cancer scheme's classifiers beside their R packages.

python -m benchmarks.classifiers agreement COHORT_FOLDER [--learners cart c50]
python -m benchmarks.classifiers speed REGISTRY_CSV [--learners cart c50]
"""

import argparse
import importlib
import json
import time
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.cohorts import read_cohorts
from benchmarks.r_peer import fit_in_r
from sequela import learners
from sequela.data.folds import deal_patients
from sequela.data.outcomes import Binary
from sequela.data.ranking import auc
from sequela.fitting.preparation import fill
from sequela.stacking.contest import upsample
from tests.samples import sample_from_frame

# Name → class, the setting compared, and whether R's answer changes with the seed alone.
CLASSIFIERS = {
    "logistic": ("plain_logistic.PlainLogistic", {}, False),
    "mars": ("mars.MARS", {"degree": 2, "nprune": 20}, False),
    "cart": ("cart.CART", {"cp": 0.001}, False),
    "ctree": ("ctree.CTree", {"mincriterion": 0.5}, False),
    "c50": ("c50.C50", {"trials": 50, "rules": False, "winnow": False}, False),
    "lmt": ("lmt.LMT", {"iterations": 50}, False),
    "forest": ("trees.forests.VotingForest", {"mtry": 4}, True),
    "network": ("network.NeuralNetwork", {"units": 10, "decay": 0.01}, True),
    "svm": ("svm.RadialSVM", {"sigma": 0.04, "cost": 4.0}, False),
}
ESTIMATORS = {
    "mars": learners.MARSClassifier,
    "cart": learners.CARTClassifier,
    "ctree": learners.CTreeClassifier,
    "c50": learners.C50Classifier,
    "lmt": learners.LMTClassifier,
}
# A fit that takes R under a second is too noisy to time once, so each side gives its median of these.
QUICK_REPEATS = 7
AGREEMENT_COHORTS = [
    "thyroid_recurrence",
    "colon_recurrence",
    "radcure_second_cancer",
    "nhanes_survivors_second_cancer",
]


def make_learner(name):
    module, cls = CLASSIFIERS[name][0].rsplit(".", 1)
    return getattr(importlib.import_module(f"sequela.fitting.{module}"), cls)()


def few_levels(cells):
    """partykit and randomForest cannot split a category of many levels, so both sides get at most 16."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells
    return cells.mask(cells.isin(cells.value_counts().index[15:]), "rare")


def binary_sample(predictors, events):
    predictors = predictors.apply(few_levels)
    return fill(sample_from_frame(predictors, Binary.of(events.to_numpy(float)))).sample


def read_registry(path):
    frame = pd.read_csv(path)
    return binary_sample(frame.iloc[:, :-1], frame.iloc[:, -1] == "yes")


def split(sample, seed):
    tenth = deal_patients(sample, np.random.default_rng(seed)) % 10
    return sample.take(np.flatnonzero(tenth < 6)), sample.take(np.flatnonzero(tenth >= 6))


def capped(train, learner):
    """Both sides get the same rows where a learner caps them."""
    return train.at_most(getattr(learner, "most_rows", len(train)), np.random.default_rng(0))


def fit_here(learner, train, test, setting):
    start = time.process_time()
    # A copy, because a sample remembers the work that learners share.
    risks = learner.fit(replace(train), setting, 1).form.predict(test.x)[:, 0]
    return risks, time.process_time() - start


def as_frame(sample):
    """Predictors and outcome as a user has them, and as R gets them: with text, and with rows repeated."""
    rows = sample.take(np.arange(len(sample)).repeat(sample.counts))
    predictors = {
        column.name: np.take(column.levels, cells.astype(int)) if column.levels else cells
        for column, cells in zip(rows.columns, rows.x.T, strict=True)
    }
    return pd.DataFrame(predictors), pd.Series(np.where(rows.y, "yes", "no"))


def fit_estimator(estimator, x, y, new_x):
    start = time.process_time()
    risks = estimator.fit(x, y).predict_proba(new_x)[:, 1]
    return risks, time.process_time() - start


def correlation(a, b):
    return pd.Series(a).corr(pd.Series(b), method="spearman")


def agreement(name, setting, arguments):
    """Rank correlation with R, beside R's with itself under another seed or another upsampling."""
    learner, seeded = make_learner(name), CLASSIFIERS[name][2]
    for cohort in read_cohorts(arguments.data, "binary", arguments.cohorts):
        events = cohort.frame[cohort.facts["outcomes"][0]] == cohort.facts["positive"]
        fits = []
        for seed in range(arguments.splits):
            train, test = split(binary_sample(cohort.predictors, events), seed)
            first = second = capped(train, learner)
            if not arguments.no_upsampling:
                first, second = (upsample(first, np.random.default_rng([seed, k])) for k in (0, 1))
            fits += [(first, test, setting, 1), (first if seeded else second, test, setting, 2)]
        answers = [risks for risks, _ in fit_in_r(arguments.rscript, name, fits, arguments.cache)]
        for (train, test, *_), theirs, again in zip(fits[::2], answers[::2], answers[1::2], strict=True):
            ours, _ = fit_here(learner, train, test, setting)
            yield {
                "learner": name,
                "cohort": cohort.name,
                "with R": correlation(ours, theirs),
                "R with itself": correlation(again, theirs),
                "AUC": auc(ours, test.y, test.mass),
                "AUC in R": auc(theirs, test.y, test.mass),
            }


def speed(name, setting, arguments):
    """One warm fit and its held-out predictions, on one upsampled fold of a 60% split.

    A learner gets coded rows and their counts, as in the recipe. An estimator gets a frame with text.
    """
    learner = make_learner(name)
    train, _ = split(read_registry(arguments.data), 0)
    tenth = deal_patients(train, np.random.default_rng(1)) % 10
    fold = upsample(capped(train.take(np.flatnonzero(tenth > 0)), learner), np.random.default_rng(2))
    test = train.take(np.flatnonzero(tenth == 0))
    ways = {"learner": partial(fit_here, learner, fold, test, setting)}
    if name in ESTIMATORS:
        ways["estimator"] = partial(
            fit_estimator, ESTIMATORS[name](**setting), *as_frame(fold), as_frame(test)[0]
        )
    in_r = fit_in_r(arguments.rscript, name, [(fold, test, setting, 1)], arguments.cache)
    if in_r[0][1] < 1:
        in_r = fit_in_r(arguments.rscript, name, [(fold, test, setting, 1)] * QUICK_REPEATS, arguments.cache)
    r_seconds = np.median([spent for _, spent in in_r])
    for way, fit in ways.items():
        risks, _ = fit()
        seconds = np.median([fit()[1] for _ in in_r])
        yield {
            "learner": name,
            "through": way,
            "CPU s": seconds,
            "CPU s in R": r_seconds,
            "times faster": r_seconds / seconds,
            "AUC": auc(risks, test.y, test.mass),
            "AUC in R": auc(in_r[0][0], test.y, test.mass),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["agreement", "speed"])
    parser.add_argument("data")
    parser.add_argument("--learners", nargs="+", choices=CLASSIFIERS, default=list(CLASSIFIERS))
    parser.add_argument(
        "--setting", type=json.loads, default={}, help="JSON that overrides the usual setting"
    )
    parser.add_argument("--cohorts", nargs="+", default=AGREEMENT_COHORTS)
    parser.add_argument(
        "--no-upsampling", action="store_true", help="R then differs from itself by seed alone"
    )
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--cache", help="a folder in which to keep R's answers between runs")
    arguments = parser.parse_args()
    measure = agreement if arguments.measure == "agreement" else speed
    with threadpool_limits(1):
        rows = pd.DataFrame(
            row
            for name in arguments.learners
            for row in measure(name, CLASSIFIERS[name][1] | arguments.setting, arguments)
        )
    print(rows.groupby(list(rows.columns[:2]), sort=False).mean().round(3).to_string())
    if measure is agreement:
        print(rows.drop(columns="cohort").groupby("learner", sort=False).mean().round(3).to_string())


if __name__ == "__main__":
    main()
