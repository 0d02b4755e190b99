"""The candidates for a score or a yes/no outcome. Their settings follow from the table's shape alone."""

import numpy as np

from sequela.data.sample import Sample
from sequela.fitting.bases import CURVE, Basis
from sequela.fitting.bayesian.additive import GUIDE_SWEEPS, AdditiveModel
from sequela.fitting.bayesian.guided_network import DECAYS, GuidedNetwork
from sequela.fitting.bayesian.interactions import KernelModel, PairwiseModel
from sequela.fitting.learner import Setting
from sequela.fitting.penalised import PenalisedRegression
from sequela.fitting.splines import spline_basis
from sequela.fitting.trees.boosting import Boosting
from sequela.fitting.trees.forests import ExtraTrees
from sequela.recipes.auto.size import MOST_INTERACTING_COLUMNS, is_large
from sequela.stacking.tuning import Candidate

# A factor on sweeps, features and trees. Boosting takes that many more steps, each that much shorter.
WORK = {"quick": 0.5, "normal": 1.0, "thorough": 2.0}
PENALTIES = 14
# With fewer rows, greedy deep trees only add noise to the blend.
ROWS_FOR_DEEP_TREES = 3000
ROWS_IN_A_FOREST_TREE = 6000
COLUMNS_IN_A_TREE = 100


def portfolio(sample: Sample, effort: str) -> list[Candidate]:
    basis, work = spline_basis(sample), WORK[effort]
    ridge = PenalisedRegression(basis, (0.0,), "spline_ridge", "Ridge regression on splines")
    shallow = Boosting("shallow_boosting", "Boosting with random cuts")
    candidates: list[Candidate] = [
        (ridge, ridge.settings(sample, PENALTIES, np.random.default_rng(0))),
        (shallow, boosting_settings(sample, work, depth=3, rate=0.08, trees=500, random_cuts=True)),
        *_bayesian(sample, basis, work)[: 1 if effort == "quick" else None],
    ]
    if effort != "quick":
        candidates += _further_trees(sample, basis, work)
    # The slowest start first, so that no worker is left with a long task at the end.
    return candidates[::-1]


def _bayesian(sample: Sample, basis: Basis, work: float) -> list[Candidate]:
    if _is_wide(basis):
        return [_scaled(AdditiveModel(basis), work)]
    network = GuidedNetwork(basis, units=int(work * np.clip(len(sample) ** 0.3, 8, 24)))
    decays = [{"decay": decay} for decay in (DECAYS[1::2] if is_large(sample) else DECAYS)]
    return [_scaled(PairwiseModel(basis), work), _scaled(KernelModel(basis), work), (network, decays)]


def _is_wide(basis: Basis) -> bool:
    return bool((basis.roles < CURVE).sum() > MOST_INTERACTING_COLUMNS)


def _scaled(model: AdditiveModel, work: float) -> Candidate:
    return model, [{key: int(work * size) for key, size in model.usual.items()}]


def _further_trees(sample: Sample, basis: Basis, work: float) -> list[Candidate]:
    forest = {
        "n_estimators": int(50 * work),
        "max_features": column_share(sample, 0.6),
        "max_samples": round(min(ROWS_IN_A_FOREST_TREE / len(sample), 1), 4),
        "min_samples_leaf": 3,
        # In a large cohort deep boosting finds the detail, and fine forests would double the model's size.
        "min_samples_split": int(max(np.clip(len(sample) // 10, 6, 20), min(len(sample) // 200, 150))),
    }
    # Either way, another candidate has fitted this very model.
    additive, (whole,) = _scaled(AdditiveModel(basis), work)
    start = (additive, whole if _is_wide(basis) else {"sweeps": GUIDE_SWEEPS})
    corrected = Boosting("additive_boosting", "Boosting from the additive model", start=start)
    candidates: list[Candidate] = [
        (ExtraTrees(), [forest]),
        (corrected, boosting_settings(sample, work, depth=5, rate=0.05, trees=300, random_cuts=True)),
    ]
    if len(sample) >= ROWS_FOR_DEEP_TREES:
        deep = boosting_settings(sample, work, depth=6, rate=0.05, trees=350, random_cuts=False)
        candidates.append((Boosting("deep_boosting", "Deep boosting"), deep))
    return candidates


def boosting_settings(
    sample: Sample, work: float, *, depth: int, rate: float, trees: int, random_cuts: bool
) -> list[Setting]:
    """One run, read at eight lengths. Many rows can bear longer steps."""
    run = {
        "learning_rate": round(rate / work * float(np.clip(len(sample) / 20_000, 1, 9)) ** 0.5, 3),
        "max_depth": depth,
        "random_cuts": random_cuts,
        "subsample": 0.6,
        "colsample_bytree": column_share(sample, 0.5),
        "reg_lambda": 10,
        "min_child_weight": 0,
        "min_samples_leaf": int(np.clip(len(sample) // 20, 2, 10)),
    }
    return [{"n_estimators": round(length), **run} for length in np.geomspace(1 / 30, 1, 8) * trees * work]


def column_share(sample: Sample, share: float) -> float:
    """With a few columns a tree needs them all to find an interaction; with thousands, a sample will do."""
    columns = len(sample.columns)
    return round(min(max(share, 4.01 / columns), COLUMNS_IN_A_TREE / columns, 1), 4)
