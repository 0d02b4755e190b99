"""A simulated table with an outcome of each type, for the tests of reading a study."""

import numpy as np

from sequela.study.cohorts import read_study
from tests.samples import clinic

PREDICTORS = ["age", "bmi", "sex", "site", "noise", "ward"]
OUTCOMES = {
    "score": {"column": "y"},
    "binary": {"column": "y", "event": "yes"},
    "time": {"column": "y", "event": "yes", "censored": "no", "competing": "died", "time": "t",
             "time_unit": "years", "horizon": 3},
}  # fmt: skip


def patients(kind="binary", rows=400, seed=0):
    frame, signal = clinic(rows, seed)
    rng = np.random.default_rng([seed, 1])
    if kind == "score":
        return frame.assign(y=(50 + 5 * signal + rng.normal(0, 5, rows)).round(1))
    if kind == "binary":
        return frame.assign(y=np.where(signal + rng.logistic(size=rows) > 0.5, "yes", "no"))
    times = np.array(
        [rng.exponential(8 * np.exp(-signal)), rng.exponential(15, rows), rng.uniform(1, 9, rows)]
    )
    return frame.assign(y=np.array(["yes", "died", "no"])[times.argmin(axis=0)], t=times.min(axis=0).round(2))


def cohort_of(frame, kind="binary", outcome=None, **keys):
    return read_study({"outcomes": [OUTCOMES[kind] | (outcome or {})], **keys}, frame).cohorts[0]
