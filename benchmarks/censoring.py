"""Measures and fits when follow-up depends on the predictors, against a simulated truth.

    python -m benchmarks.censoring measures [--rows 500 3000] [--replicates 400] [--noise 3]
    python -m benchmarks.censoring fits [--rows 3000]

`measures` judges the true risks, so nothing is fitted. It gives each measure's bias and the coverage of its
95% interval, for the patients measured, with plain Kaplan–Meier weights and with the default ones. The
difference is in Brier score, from a rival whose risks are too high for those who are lost soonest.
`fits` gives each recipe's mean predicted less true risk, among those measured and among those left out.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.accuracy import fit_and_predict
from sequela.recipes.auto.options import AutoOptions
from sequela.recipes.develop import Procedure
from sequela.recipes.pruned_stack.options import PrunedStackOptions
from sequela.validation.discrimination import auc
from sequela.validation.estimates import interval
from sequela.validation.follow_up import dependent_follow_up
from sequela.validation.measures import proper_score
from tests.validation.lost_patients import WAYS, lost_patients
from tests.validation.studies import cohort_of, observations

PROCEDURES = (
    Procedure("auto", AutoOptions()),
    Procedure("pruned-stack", PrunedStackOptions(settings=3, folds=3, repeats=1)),
)


def _scores(sample):
    return next((found.scores for found in dependent_follow_up(cohort_of(sample))), None)


def _replicate(patients):
    sample = patients.sample()
    for weights, scores in (("Kaplan–Meier", None), ("default", _scores(sample))):
        seen = replace(observations(sample.outcome), censoring_scores=scores).where(patients.time >= 0)
        risk, rival, truth = patients.risk[seen.rows], patients.rival[seen.rows], patients.truth(seen.rows)
        found = {
            "brier": proper_score(seen, risk),
            "auc": auc(seen, risk),
            "observed_expected": seen.mean(seen.y) / seen.plain_mean(risk),
            "difference": proper_score(seen, risk) - proper_score(seen, rival),
        }
        line = {"weights": weights, "measured": len(seen) / len(sample)}
        for name, statistic in found.items():
            bounds = interval(name, statistic)
            line[f"{name} bias"] = statistic.value - truth[name]
            line[f"{name} covered"] = bounds["lower"] <= truth[name] <= bounds["upper"]
        yield line


def measures(arguments):
    lines = [
        {"rows": rows, "censored": way, **line}
        for rows in arguments.rows
        for way in WAYS
        for seed in range(arguments.replicates)
        for line in _replicate(lost_patients(rows, way, seed, arguments.noise))
    ]
    print(pd.DataFrame(lines).groupby(["rows", "censored", "weights"]).mean().round(4).to_string())


def fits(arguments):
    for way in WAYS:
        patients = lost_patients(arguments.rows, way)
        sample = patients.sample()
        is_out = np.zeros(len(sample), bool) if (scores := _scores(sample)) is None else np.isnan(scores)
        for procedure in PROCEDURES:
            errors = fit_and_predict(sample, sample.x, procedure, 1)[0] - patients.risk
            left_out = (
                f", {errors[is_out].mean():+.3f} in the {is_out.mean():.0%} left out" if any(is_out) else ""
            )
            print(
                f"{way}, {procedure.recipe}: {errors[~is_out].mean():+.3f} in those measured{left_out}; "
                f"mean absolute error {np.abs(errors).mean():.3f}"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("measures")
    command.add_argument("--rows", type=int, nargs="+", default=[500, 3000])
    command.add_argument("--replicates", type=int, default=400)
    command.add_argument("--noise", type=int, default=3, help="further predictors that mean nothing")
    command.set_defaults(run=measures)
    command = commands.add_parser("fits")
    command.add_argument("--rows", type=int, default=3000)
    command.set_defaults(run=fits)
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
