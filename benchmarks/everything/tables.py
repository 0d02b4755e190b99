"""Simulated tables of any shape, and the studies of their outcomes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sequela.model.forms.linear import logistic
from tests.samples import clinic

OUTCOMES = {
    "score": {"column": "score"},
    "binary": {"column": "relapse", "event": "yes"},
    "time": {
        "column": "status",
        "event": "relapse",
        "censored": "alive",
        "competing": "died",
        "time": "years",
        "time_unit": "years",
        "horizon": 5,
    },
}
OUTCOME_COLUMNS = ["score", "relapse", "status", "years"]


@dataclass(frozen=True)
class Shape:
    rows: int
    columns: int
    levels: int = 0
    """Those of one further category, if there is one."""

    @classmethod
    def parse(cls, text):
        """ROWSxCOLUMNS, or ROWSxCOLUMNSxLEVELS."""
        return cls(*map(int, text.split("x")))

    def __str__(self):
        return f"{self.rows:,} × {self.columns:,}" + (f", {self.levels} levels" if self.levels else "")


def simulate(shape, seed=0):
    """The tests' clinic, widened with faint predictors of which every third is a category."""
    frame, signal = clinic(shape.rows, seed)
    rng, more = np.random.default_rng([seed, 3]), {}
    if shape.levels:
        hospital = rng.integers(shape.levels, size=shape.rows)
        more["hospital"] = np.array([f"H{k}" for k in range(shape.levels)], dtype=object)[hospital]
        signal = signal + rng.normal(0, 0.3, shape.levels)[hospital]
    for j in range(len(frame.columns) + len(more), shape.columns):
        values = rng.normal(size=shape.rows)
        signal = signal + 2 / j * np.tanh(values)
        grades = np.array(["low", "middle", "high"], dtype=object)
        more[f"x{j}"] = values.round(2) if j % 3 else grades[np.digitize(values, [-0.5, 0.7])]
    waits = rng.exponential(size=(shape.rows, 3)) * np.c_[np.full((shape.rows, 2), 12), 6 * np.exp(-signal)]
    more |= {
        "score": (50 + 5 * (signal + rng.normal(size=shape.rows))).round(1),
        "relapse": np.where(rng.random(shape.rows) < logistic(signal), "yes", "no"),
        "status": np.array(["alive", "died", "relapse"])[waits.argmin(axis=1)],
        "years": waits.min(axis=1).round(2) + 0.01,
    }
    return frame.join(pd.DataFrame(more))


def study_of(kind, recipe="auto"):
    outcome = OUTCOMES[kind]
    others = [name for name in OUTCOME_COLUMNS if name not in (outcome["column"], outcome.get("time"))]
    return {"recipe": recipe, "outcomes": [outcome], "ignore": others}
