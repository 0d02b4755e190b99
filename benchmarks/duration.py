"""The run time that `check` expects, beside the wall time of the command. It needs an idle machine.

    python -m benchmarks.duration COHORTS [--study '{"recipe": "stacknet"}'] [--names NAME ...] [--workers N]

Run each recipe once beforehand, or the first line will include compiling.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import tomlkit

from benchmarks.cohorts import read_cohorts
from sequela.study.cohorts import read_study
from sequela.study.duration import expected_seconds

SUITED = {
    "auto": ("binary", "continuous", "survival"),
    "stacknet": ("continuous",),
    "pruned-stack": ("binary",),
}


def study_of(cohort):
    """Of its first outcome."""
    facts = cohort.facts
    if facts["task"] == "survival":
        outcome = {"column": facts["event"], "event": facts["event_of_interest"]}
        outcome |= {key: facts[key] for key in ("time", "censored", "competing", "horizon", "time_unit")}
    else:
        outcome = {"column": facts["outcomes"][0]} | (
            {"event": facts["positive"]} if "positive" in facts else {}
        )
    return {
        "data": os.fspath(cohort.path.absolute()),
        "predictors": list(cohort.predictors),
        "outcomes": [outcome],
        "columns": {name: {"type": "category"} for name in facts["coded_categories"]},
    }


def wall_seconds(study, workers):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "study.toml")
        path.write_text(tomlkit.dumps(study), encoding="utf-8")
        flags = ["--out", Path(folder, "results"), *(["--workers", str(workers)] if workers else [])]
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "sequela", "run", path, *flags], check=True, capture_output=True
        )
        return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cohorts", type=Path)
    parser.add_argument("--study", type=json.loads, default={}, help="further keys for the study, as JSON")
    parser.add_argument("--names", nargs="+", help="only these cohorts")
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    for cohort in read_cohorts(arguments.cohorts, names=arguments.names):
        if cohort.facts["task"] in SUITED[arguments.study.get("recipe", "auto")]:
            study = study_of(cohort) | arguments.study
            read = read_study(study)
            expected = expected_seconds(read.study, read.cohorts, arguments.workers)
            taken = wall_seconds(study, arguments.workers)
            print(f"{cohort.name}: {expected:.1f} s / {taken:.1f} s = {expected / taken:.2f}", flush=True)


if __name__ == "__main__":
    main()
