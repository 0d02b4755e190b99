"""`auto` for time to event: beside its peers, against a simulated truth, and at size.

    python -m benchmarks.time_to_event peers COHORTS --peer-python PYTHON_WITH_SKSURV [--cache FOLDER]
    python -m benchmarks.time_to_event truth [--rows 20000]
    python -m benchmarks.time_to_event size [--rows 100000]

`peers` gives the censoring-weighted Brier score at each cohort's horizon on five shared folds, and the
median CPU seconds of a fit. The forest cannot take competing events, so it runs only where there are none.
"""

import argparse
import hashlib
import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.accuracy import fit_and_predict, held_out
from benchmarks.cohorts import read_cohorts
from benchmarks.resources import ONE_THREAD, peak_megabytes
from sequela.data.folds import deal_patients
from sequela.data.outcomes import CENSORED, COMPETING, EVENT, TimeToEvent
from sequela.recipes.auto.options import AutoOptions
from sequela.recipes.develop import Procedure
from tests.samples import sample_from_frame
from tests.time_samples import time_sample

AUTO = Procedure("auto", AutoOptions())


def follow_up(cohort):
    """The cohort as a sample, and each row's fold."""
    facts, labels = cohort.facts, cohort.frame[cohort.facts["event"]]
    status = np.select(
        [labels == facts["event_of_interest"], labels == facts["censored"]], [EVENT, CENSORED], COMPETING
    )
    outcome = TimeToEvent.of(status, cohort.frame[facts["time"]], [facts["horizon"]])
    sample = sample_from_frame(cohort.predictors, outcome)
    return sample, deal_patients(sample, np.random.default_rng(1)) % 5


def run_peers(cohort, outcome, folds, python, cache):
    """Each peer's held-out risks and seconds, on one-hot columns with a marker for each column's blanks."""
    blanks = cohort.predictors.isna().add_suffix(" is blank")
    x = pd.get_dummies(cohort.predictors).join(blanks.loc[:, blanks.any()]).to_numpy(float)
    job = {
        "x": x,
        "status": outcome.observed,
        "time": outcome.time,
        "folds": folds,
        "horizon": outcome.horizons[0],
    }
    digest = hashlib.sha256(b"".join(part.tobytes() for part in job.values())).hexdigest()[:20]
    with tempfile.TemporaryDirectory() as scratch:
        out, given = Path(cache or scratch, f"{digest}.json"), Path(scratch, "job.npz")
        if not out.exists():
            np.savez(given, **job)
            command = [python, "-m", "benchmarks.survival_peers", given, out]
            subprocess.run(command, env=os.environ | ONE_THREAD, check=True)
        return {
            name: (np.array(peer["risks"]), peer["seconds"])
            for name, peer in json.loads(out.read_text()).items()
        }


def beside_peers(arguments):
    briers, seconds = {}, {}
    for cohort in read_cohorts(arguments.cohorts, "survival"):
        sample, folds = follow_up(cohort)
        results = run_peers(cohort, sample.outcome, folds, arguments.peer_python, arguments.cache)
        results["auto"] = held_out(sample, folds, AUTO, 1)
        briers[cohort.name] = {
            name: sample.outcome.loss(risks[:, None]).mean() for name, (risks, _) in results.items()
        }
        seconds[cohort.name] = {name: spent for name, (_, spent) in results.items()}
    table = pd.DataFrame(briers).T
    print(f"Brier score\n{table.round(5)}\n\nCPU seconds a fit\n{pd.DataFrame(seconds).T.round(2)}\n")
    for peer in table.columns.drop("auto"):
        print(f"against {peer}: {np.exp(np.log(table.auto / table[peer]).mean()) - 1:+.2%}")


def against_truth(arguments):
    for by_age in (False, True):
        sample, _ = time_sample(arguments.rows, 11, (5.0,), by_age)
        new, truth = time_sample(20_000, 12, (5.0,))
        risks, seconds = fit_and_predict(sample, new.x, AUTO, 1)
        gaps = [(risks - truth[:, 0])[fifth].mean() for fifth in np.array_split(risks.argsort(), 5)]
        error = np.abs(risks - truth[:, 0]).mean() / np.abs(sample.outcome.mean() - truth).mean()
        censored = (sample.outcome.observed == CENSORED).mean()
        print(
            f"{censored:.0%} censored, {'by age' if by_age else 'at random'}: "
            f"predicted less true by fifth {np.round(gaps, 4)}; "
            f"mean absolute error {error:.3f} of the null model's; {seconds:.1f} CPU s"
        )


def at_size(arguments):
    fit_and_predict(time_sample(500)[0], np.zeros((1, 6)), AUTO, 1)
    for rows in (arguments.rows // 10, arguments.rows):
        sample, _ = time_sample(rows)
        _, seconds = fit_and_predict(sample, sample.x[:1], AUTO, 1)
        print(f"{rows:,} rows: {seconds:.1f} CPU s, peak memory {peak_megabytes():.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    peers = commands.add_parser("peers")
    peers.add_argument("cohorts", type=Path)
    peers.add_argument("--peer-python", required=True)
    peers.add_argument("--cache", type=Path, help="a folder in which to keep the peers' answers")
    peers.set_defaults(run=beside_peers)
    for name, run, rows in (("truth", against_truth, 20_000), ("size", at_size, 100_000)):
        command = commands.add_parser(name)
        command.add_argument("--rows", type=int, default=rows)
        command.set_defaults(run=run)
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
