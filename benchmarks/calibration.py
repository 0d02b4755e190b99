"""The calibration slope of `auto` on simulated cohorts with large test sets, and its spread on pure noise.

python -m benchmarks.calibration [--rows 500 5000] [--repeats 4] [--effort normal]
"""

import argparse
import itertools

import numpy as np
import pandas as pd

from benchmarks.accuracy import fit_and_predict
from sequela.data.outcomes import Binary, Score
from sequela.fitting.logistic import fit_logistic
from sequela.model.forms.linear import logistic, logit
from sequela.recipes.auto.options import AutoOptions
from sequela.recipes.develop import Procedure
from tests.samples import sample_from_frame

TEST_ROWS = 20_000
NUMBERS = 15
# The truth, from correlated standard normal values z and a site's code.
SIGNALS = {
    "sparse": lambda z, site: z[:, 0] - 0.6 * z[:, 1] + 0.5 * (site == 0),
    "dense, weak": lambda z, site: 0.15 * z @ np.cos(np.arange(NUMBERS) / 3),
    "curved": lambda z, site: np.sin(1.5 * z[:, 0]) + 0.4 * z[:, 1] ** 2 + 0.8 * (z[:, 2] > 0.5) - 0.6,
    "interacting": lambda z, site: 0.6 * z[:, 0] + 0.5 * z[:, 1] * (1 + z[:, 0]) + z[:, 2] * (site < 2),
    "noise": lambda z, site: np.zeros(len(z)),
}


def simulate(signal, kind, rows, rng):
    """Five of the measurements are skewed, and 5% of the cells are blank."""
    z = np.sqrt(0.7) * rng.normal(size=(rows, NUMBERS)) + np.sqrt(0.3) * rng.normal(size=(rows, 1))
    site = rng.integers(6, size=rows)
    frame = pd.DataFrame(np.where(np.arange(NUMBERS) % 3 == 1, np.exp(z / 2), z)).add_prefix("x")
    frame = frame.assign(site=site.astype(str)).mask(rng.random((rows, NUMBERS + 1)) < 0.05)
    truth = SIGNALS[signal](z, site)
    if kind == "score":
        return sample_from_frame(frame, Score.of(truth + 1.5 * rng.normal(size=rows)))
    return sample_from_frame(frame, Binary.of(rng.random(rows) < logistic(truth - 1.5)))


def measure(signal, kind, rows, procedure, seed):
    sample = simulate(signal, kind, rows + TEST_ROWS, np.random.default_rng([seed, rows]))
    train, test = sample.take(np.arange(rows)), sample.take(np.arange(rows, len(sample)))
    predictions, _ = fit_and_predict(train, test.x, procedure, seed)
    if signal == "noise":
        return predictions.std() / test.y.std()
    if kind == "score":
        return np.polyfit(predictions, test.y, 1)[0]
    return fit_logistic(logit(predictions)[:, None], test.y, test.mass)[0][1]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, nargs="+", default=[500, 5000])
    parser.add_argument("--repeats", type=int, default=4)
    parser.add_argument("--effort", default="normal")
    arguments = parser.parse_args()
    procedure = Procedure("auto", AutoOptions(effort=arguments.effort))
    cases = itertools.product(SIGNALS, ("binary", "score"), arguments.rows, range(arguments.repeats))
    results = pd.DataFrame(
        [(*case, measure(*case, procedure, seed)) for seed, (*case, _) in enumerate(cases)],
        columns=["signal", "kind", "rows", "value"],
    ).pivot_table("value", "signal", ["kind", "rows"])
    slopes = results.drop("noise")
    slopes.loc["mean"] = slopes.mean()
    print(f"Calibration slope\n{slopes.round(3)}\n")
    print(
        f"Deviation of predictions on noise, as a share of the outcome's\n{results.loc[['noise']].round(3)}"
    )


if __name__ == "__main__":
    main()
