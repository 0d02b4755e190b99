"""k-nearest neighbours. One search for each metric serves every count and weighting."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from sequela.core.arrays import Floats
from sequela.data.sample import Sample
from sequela.fitting.learner import Fitted, Learner, Search, Setting
from sequela.fitting.preparation import fill, one_hot, prepare, unit_range
from sequela.fitting.weighed import weighed_rows
from sequela.model.forms.form import Form, chain
from sequela.model.forms.neighbours import Neighbours

MOST_NEIGHBOURS = 100


@dataclass(frozen=True)
class NearestNeighbours(Learner):
    """On columns scaled from 0 to 1. A setting has scikit-learn's "n_neighbors", "weights" and "metric"."""

    name = "knn"
    title = "k-nearest neighbours"

    def settings(self, sample: Sample, count: int, rng: np.random.Generator) -> list[Setting]:
        most = min(MOST_NEIGHBOURS, max(int(sample.counts.sum()) // 2, 2))
        return [
            {
                "n_neighbors": round(np.exp(rng.uniform(np.log(2), np.log(most)))),
                "weights": str(rng.choice(["uniform", "distance"])),
                "metric": str(rng.choice(["euclidean", "manhattan"])),
            }
            for _ in range(count)
        ]

    def shared_work(self, setting: Setting) -> Hashable:
        return setting["metric"]

    def fit(self, sample: Sample, setting: Setting, seed: int) -> Fitted:
        preparation, [form] = _forms(sample, [setting], seed)
        return Fitted(chain(preparation, form))

    def search(self, sample: Sample, settings: list[Setting], new_x: Floats, seed: int) -> Search:
        preparation, forms = _forms(sample, settings, seed)
        x = preparation(new_x)
        widest = max(forms, key=lambda form: form.count)
        found = {metric: replace(widest, metric=metric).nearest(x) for metric in {f.metric for f in forms}}
        predictions = np.stack([form.mean_of(*found[form.metric]) for form in forms])
        return Search(predictions, lambda k: chain(preparation, forms[k]))


def _forms(sample: Sample, settings: list[Setting], seed: int) -> tuple[Form, list[Neighbours]]:
    sample = weighed_rows(sample)
    design = prepare(sample, fill, one_hot, unit_range)
    copies = np.repeat(np.arange(len(sample)), sample.counts)
    # Ties go to the earlier row, which would bias a file that is sorted by its outcome.
    rows = np.random.default_rng(seed).permutation(copies)
    kept = design.sample.x[rows].T.copy(), sample.y[rows], sample.weights[rows]
    return design.form, [
        Neighbours(*kept, min(one["n_neighbors"], len(rows)), one["metric"], one["weights"] == "distance")
        for one in settings
    ]
