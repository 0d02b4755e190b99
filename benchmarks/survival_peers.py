"""The peers of `benchmarks.time_to_event`, for a Python that has scikit-survival, hazardous and lifelines.

    python -m benchmarks.survival_peers JOB.npz OUT.json

scikit-survival is GPL, so this runs in a process of its own and imports nothing from Sequela.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from hazardous import SurvivalBoost
from lifelines import CoxPHFitter
from sksurv.ensemble import RandomSurvivalForest
from sksurv.util import Surv


def cause_specific_cox(x, status, times):
    """lifelines, with a light ridge that keeps rare levels from diverging."""
    varied = x.std(axis=0) > 0
    frame = pd.DataFrame(x[:, varied]).assign(time=times)
    models = [
        CoxPHFitter(penalizer=0.01).fit(frame.assign(event=status == cause), "time", "event")
        for cause in np.unique(status[status > 0])
    ]

    def predict(new_x, horizon):
        hazards = [model.predict_cumulative_hazard(pd.DataFrame(new_x[:, varied])) for model in models]
        steps = np.diff(np.stack([hazard.loc[:horizon].T for hazard in hazards]), prepend=0)
        before = np.cumsum(steps.sum(axis=0), axis=1) - steps.sum(axis=0)
        return (np.exp(-before) * steps[0]).sum(axis=1).clip(0, 1)

    return predict


def survival_boost(x, status, times):
    model = SurvivalBoost(show_progressbar=False, random_state=1)
    model.fit(x, pd.DataFrame({"event": status, "duration": times}))
    return lambda new_x, horizon: model.predict_cumulative_incidence(new_x, times=np.array([horizon]))[
        :, 1, 0
    ]


def survival_forest(x, status, times):
    """Leaves of 15, as in the package's guide; its default of 3 is slower and takes gigabytes."""
    model = RandomSurvivalForest(500, min_samples_leaf=15, random_state=1)
    model.fit(x, Surv.from_arrays(status == 1, times))

    def predict(new_x, horizon):
        last = np.searchsorted(model.unique_times_, horizon, side="right") - 1
        return 1 - model.predict_survival_function(new_x, return_array=True)[:, last]

    return predict


def main():
    job = np.load(sys.argv[1])
    x, status, times, folds = job["x"], job["status"].astype(int), job["time"], job["folds"]
    peers = {"Cox": cause_specific_cox, "SurvivalBoost": survival_boost}
    if status.max() == 1:
        peers["forest"] = survival_forest
    results = {}
    for name, fit in peers.items():
        risks, seconds = np.empty(len(x)), []
        for fold in np.unique(folds):
            train = folds != fold
            filled = np.where(np.isnan(x), np.nanmedian(x[train], axis=0), x)
            scaled = (filled - filled[train].mean(axis=0)) / np.maximum(filled[train].std(axis=0), 0.1)
            start = time.process_time()
            predict = fit(scaled[train], status[train], times[train])
            seconds.append(time.process_time() - start)
            risks[~train] = predict(scaled[~train], float(job["horizon"]))
        print(f"{name}: {sum(seconds):.0f} CPU s", file=sys.stderr)
        results[name] = {"risks": risks.tolist(), "seconds": np.median(seconds)}
    Path(sys.argv[2]).write_text(json.dumps(results))


if __name__ == "__main__":
    main()
