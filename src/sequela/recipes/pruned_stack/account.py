"""The account of a fitted pruned stack that the report gives: removal step by step, and importance."""

import numpy as np

from sequela.core.arrays import Floats
from sequela.core.errors import LearnerError
from sequela.data.sample import Sample
from sequela.fitting.plain_logistic import directions
from sequela.recipes.details import RankedPredictor, RemovalStep
from sequela.stacking.importance import aggregate_ranks, aggregate_scores, filter_importance, knee
from sequela.stacking.removal import Removal
from sequela.stacking.tuning import Tuned


def removal_steps(
    names: list[str], matrix: Floats, steps: list[Removal], kept: list[int]
) -> list[RemovalStep]:
    def heat_map(remaining: list[int], pair: tuple[int, ...], removed: str | None) -> RemovalStep:
        return {
            "names": [names[k] for k in remaining],
            "correlations": matrix[np.ix_(remaining, remaining)].round(4).tolist(),
            "pair": [names[k] for k in pair],
            "removed": removed,
        }

    return [*(heat_map(s.remaining, s.pair, names[s.removed]) for s in steps), heat_map(kept, (), None)]


def own_importance(member: Tuned) -> Floats | None:
    return member.fitted.importance if member.fitted else None


def ranked_predictors(
    members: list[Tuned], coefficients: Floats, sample: Sample, aggregate: str
) -> list[RankedPredictor]:
    model_free = filter_importance(sample)
    importances = np.array([model_free if (own := own_importance(one)) is None else own for one in members])
    combined = (aggregate_ranks if aggregate == "ranks" else aggregate_scores)(importances, coefficients)
    order = np.argsort(-combined, kind="stable")
    up_to_knee = knee(combined[order])
    try:
        signs = directions(sample)
    except LearnerError:
        signs = np.zeros(len(order))
    return [
        {
            "column": sample.columns[j].name,
            "importance": float(combined[j]),
            "direction": "higher risk" if signs[j] > 0 else "lower risk" if signs[j] < 0 else None,
            "within_knee": place < up_to_knee,
        }
        for place, j in enumerate(order)
    ]
