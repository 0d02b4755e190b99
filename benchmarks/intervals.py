"""How often held-out patients' scores fall in their 90% prediction intervals, over the continuous cohorts.

    python -m benchmarks.intervals COHORTS [--effort normal]

Each outcome's cut-off is its 85th percentile. The gap is the largest, over thirds of the predicted chance,
between the mean chance and the share who reached the cut-off, in standard errors.
"""

import argparse

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold

from benchmarks.cohorts import read_cohorts
from sequela.data.cohort import Cohort
from sequela.data.outcomes import Score
from sequela.recipes.auto.options import AutoOptions
from sequela.recipes.deliver import deliver
from sequela.recipes.develop import Procedure, develop_stack
from sequela.runner.runner import open_runner
from tests.samples import sample_from_frame


def held_out_results(sample, cutoff, procedure, runner):
    parts = []
    for train, test in KFold(5, shuffle=True, random_state=0).split(sample.x):
        cohort = Cohort("score", sample.take(train), train, cutoff=cutoff)
        developed = develop_stack(cohort.sample, procedure, runner)
        model = deliver(cohort, developed, developed.stack, runner)
        needed = [sample.names.index(column.name) for column in model.columns]
        results = model.results(developed.relabel(sample.x[test]).take(needed, axis=1))
        parts.append(pd.DataFrame(results).assign(observed=sample.y[test]))
    return pd.concat(parts, ignore_index=True)


def judge(rows, cutoff):
    def thirds(values):
        return pd.qcut(values.rank(method="first"), 3, labels=False)

    covered = rows.observed.between(rows.lower, rows.upper)
    excess = ((rows.observed >= cutoff) - rows.chance).groupby(thirds(rows.chance)).sum()
    variance = (rows.chance * (1 - rows.chance)).groupby(thirds(rows.chance)).sum()
    return {
        "covered": covered.mean(),
        "SEs from 90%": (covered.mean() - 0.9) / np.sqrt(0.09 / len(rows)),
        **{f"third {k + 1}": share for k, share in covered.groupby(thirds(rows.predicted)).mean().items()},
        "chance gap (SEs)": (excess / np.sqrt(variance)).abs().max(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cohorts")
    parser.add_argument("--effort", default="normal")
    arguments = parser.parse_args()
    procedure, table = Procedure("auto", AutoOptions(effort=arguments.effort)), {}
    with open_runner(1) as runner:
        for cohort in read_cohorts(arguments.cohorts, "continuous"):
            for name in cohort.facts["outcomes"]:
                sample = sample_from_frame(cohort.predictors, Score.of(cohort.frame[name]))
                cutoff = float(np.quantile(sample.y, 0.85))
                table[name] = judge(held_out_results(sample, cutoff, procedure, runner), cutoff)
    table = pd.DataFrame(table).T
    print(pd.concat([table, table.mean().to_frame("mean").T]).round(3).to_string())


if __name__ == "__main__":
    main()
