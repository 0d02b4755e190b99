"""Running the classifiers' R packages on the same rows as Sequela's learners."""

import hashlib
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd


def _as_csv(train, test):
    """Repeated rows are written out, and names and labels are made plain enough for any R formula."""
    rows = np.repeat(np.arange(len(train)), train.counts)
    x = np.vstack([train.x[rows], test.x])
    columns = {
        f"x{j}": [f"level{int(code):03}" for code in cells] if codes else cells
        for j, (cells, codes) in enumerate(zip(x.T, train.codes, strict=True))
        if np.ptp(cells) > 0
    }
    y = np.where(np.concatenate([train.y[rows], test.y]) == 1, "yes", "no")
    held_out = (np.arange(len(x)) >= len(rows)).astype(int)
    return pd.DataFrame({**columns, "y": y, "held_out": held_out}).to_csv(index=False)


def fit_in_r(rscript, learner, fits, cache=None):
    """Each fit is (train, test, setting, seed), without blanks. Returns (risks, CPU seconds) for each."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, digest, jobs = Path(scratch), hashlib.sha256(learner.encode()), []
        for number, (train, test, setting, seed) in enumerate(fits):
            text = _as_csv(train, test)
            digest.update(f"{text}{setting}{seed}".encode())
            (folder / f"{number}.csv").write_text(text)
            jobs.append({"data": str(folder / f"{number}.csv"), "setting": setting, "seed": seed})
        out = Path(cache or folder) / f"{digest.hexdigest()[:20]}.json"
        if not out.exists():
            (folder / "job.json").write_text(json.dumps({"learner": learner, "fits": jobs, "out": str(out)}))
            subprocess.run(
                [rscript, Path(__file__).with_name("classifiers.R"), folder / "job.json"], check=True
            )
        return [(np.array(fit["risk"], dtype=float), fit["seconds"]) for fit in json.loads(out.read_text())]
