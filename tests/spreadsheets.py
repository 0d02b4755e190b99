"""A simulated spreadsheet with all three kinds of outcome, and quick studies of it."""

import numpy as np

from sequela.model.forms.linear import logistic
from tests.samples import clinic

PREDICTORS = ["age", "bmi", "sex", "site", "noise", "ward"]
SCORE = {"column": "fatigue", "cutoff": 55}
BINARY = {"column": "relapse", "event": "yes"}
TIME = {
    "column": "status",
    "event": "second cancer",
    "censored": "alive",
    "competing": ["death"],
    "time": "years",
    "time_unit": "years",
    "horizon": [2, 5],
}
QUICK = {
    "auto": {"effort": "quick"},
    "stacknet": {"settings": 2, "folds": 3},
    "pruned-stack": {"settings": 2, "folds": 3, "repeats": 1},
}


def spreadsheet(rows=300, seed=0, shift=0.0):
    """`shift` moves every outcome, as in a sicker population."""
    frame, signal = clinic(rows, seed)
    rng, signal = np.random.default_rng([seed, 2]), signal + shift
    times = np.array(
        [rng.uniform(1, 14, rows), rng.exponential(6 * np.exp(-signal)), rng.exponential(20, rows)]
    )
    return frame.assign(
        patient=[f"P{seed}-{k:05}" for k in range(rows)],
        centre=rng.choice(["north", "south", "west"], rows),
        fatigue=(55 + 5 * signal + rng.normal(0, 4, rows)).round(),
        relapse=np.where(rng.random(rows) < logistic(signal), "yes", "no"),
        years=times.min(axis=0).round(2),
        status=np.array(["alive", "second cancer", "death"])[times.argmin(axis=0)],
    )


def study(*outcomes, recipe="auto", **keys):
    quick = {"recipe": recipe, recipe: QUICK[recipe], "validation": {"folds": 3}}
    return {"id": "patient", "predictors": PREDICTORS, "outcomes": list(outcomes)} | quick | keys
