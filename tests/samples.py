"""Simulated and bundled samples for tests that start below the reader."""

import numpy as np
import pandas as pd

from sequela.data.columns import Column
from sequela.data.outcomes import Binary, Score
from sequela.data.sample import Sample
from sequela.model.forms.linear import logistic


def sample_from_frame(frame, outcome):
    """Text columns become categories with sorted levels; the rest are numbers."""
    columns, cells = [], []
    for name, values in frame.items():
        if pd.api.types.is_numeric_dtype(values):
            columns.append(Column(name))
            cells.append(values.to_numpy(float))
        else:
            codes, levels = pd.factorize(values, sort=True)
            columns.append(Column(name, "category", tuple(levels)))
            cells.append(np.where(codes < 0, np.nan, codes))
    return Sample.of(np.column_stack(cells), outcome, tuple(columns))


def clinic(rows, seed=0, blanks=0.05):
    """A small untidy table, and the signal (a mean or a logit) that its first four columns carry."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.normal(60, 10, rows).round(),
            "bmi": rng.normal(26, 4, rows).round(1),
            "sex": rng.choice(["female", "male"], rows),
            "site": rng.choice(["larynx", "mouth", "nose", "pharynx"], rows),
            "noise": rng.normal(size=rows).round(2),
            "ward": rng.choice(["A", "B", "C"], rows),
        }
    )
    signal = (
        0.07 * (frame.age - 60)
        + 1.2 * (frame.bmi < 23)
        + 0.6 * (frame.sex == "male")
        - 1.0 * (frame.site == "nose")
    ).to_numpy() - 1
    for name in ("bmi", "site"):
        frame[name] = frame[name].mask(rng.random(rows) < blanks)
    return frame, signal


def score_sample(rows, seed=0, blanks=0.05):
    frame, signal = clinic(rows, seed, blanks)
    return sample_from_frame(frame, Score.of(signal + np.random.default_rng([seed, 1]).normal(size=rows)))


def binary_sample(rows, seed=0, blanks=0.05):
    frame, signal = clinic(rows, seed, blanks)
    return sample_from_frame(
        frame, Binary.of(np.random.default_rng([seed, 1]).random(rows) < logistic(signal))
    )
