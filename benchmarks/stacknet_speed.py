"""One fit of the stacknet recipe on four fifths of a cohort, each in a fresh process with one thread.

python -m benchmarks.stacknet_speed peer COHORT_FOLDER SURVIVORS_CSV [--splits 1] [--settings 30]
python -m benchmarks.stacknet_speed large [--shapes 30000x30 1000x5000]
"""

import argparse
import multiprocessing
import time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.cohorts import read_cohorts
from benchmarks.resources import peak_megabytes
from sequela.data.folds import stratified_folds
from sequela.data.outcomes import Score
from sequela.data.sample import Sample
from sequela.recipes.stacknet.options import StackNetOptions
from sequela.recipes.stacknet.recipe import fit
from sequela.runner.runner import Runner
from tests.samples import sample_from_frame, score_sample


def fit_and_predict(sample, new_x, options):
    return fit(sample, options, Runner()).form.predict(new_x)


def measure(side, train, test, options):
    function = fit_and_predict
    if side == "peer":
        from benchmarks.stacknet_peer import fit_and_predict as function
    with threadpool_limits(1):
        # Both sides load their compiled code before the clock starts.
        function(score_sample(60), score_sample(60).x, StackNetOptions(settings=1))
        start = time.process_time()
        predictions = function(train, test.x, options)
        seconds = time.process_time() - start
    return {
        "CPU s": seconds,
        "RMSE": np.sqrt(test.outcome.loss(predictions).mean()),
        "peak MB": peak_megabytes(),
    }


def compare(name, sample, sides, arguments):
    for fold in stratified_folds(sample, 5, np.random.default_rng(0))[: arguments.splits]:
        job = (
            sample.take(fold.train),
            sample.take(fold.held_out),
            StackNetOptions(settings=arguments.settings),
        )
        for side in sides:
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                yield {"cohort": name, "side": side, **pool.apply(measure, (side, *job))}


def beside_the_peer(arguments):
    survivors = pd.read_csv(arguments.survivors)
    [cohort] = read_cohorts(arguments.cohorts, names=["help_sf36"])
    tables = {
        "survivors": (survivors.iloc[:, :-6], survivors.iloc[:, -6]),
        cohort.name: (cohort.predictors, cohort.frame[cohort.facts["outcomes"][0]]),
    }
    for name, (predictors, scores) in tables.items():
        sample = sample_from_frame(predictors[scores.notna()], Score.of(scores.dropna().to_numpy(float)))
        yield from compare(name, sample, ["sequela", "peer"], arguments)


def on_large_tables(arguments):
    """The shape is that of the training rows. Five columns carry a signal, and the noise has RMSE 1."""
    for shape in arguments.shapes:
        rows, columns = map(int, shape.split("x"))
        rng = np.random.default_rng(0)
        x = rng.normal(size=(rows * 5 // 4, columns))
        y = x[:, 0] - x[:, 1] + (x[:, 2] > 0) + 0.5 * x[:, 3] * (1 + x[:, 4]) + rng.normal(size=len(x))
        x[rng.random(x.shape) < 0.01] = np.nan
        yield from compare(shape, Sample.of(x, Score.of(y)), ["sequela"], arguments)


def main():
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--splits", type=int, default=1, choices=range(1, 6))
    common.add_argument("--settings", type=int, default=30)
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    peer, large = (commands.add_parser(name, parents=[common]) for name in ("peer", "large"))
    peer.add_argument("cohorts")
    peer.add_argument("survivors")
    peer.set_defaults(run=beside_the_peer)
    large.add_argument("--shapes", nargs="+", default=["30000x30", "1000x5000"])
    large.set_defaults(run=on_large_tables)
    arguments = parser.parse_args()
    table = pd.DataFrame(arguments.run(arguments)).groupby(["cohort", "side"], sort=False).mean()
    table["CPU ratio"] = table["CPU s"] / table["CPU s"].groupby("cohort").transform("first")
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
