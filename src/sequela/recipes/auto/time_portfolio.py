"""The candidates for time to event. Their settings follow from the table's shape alone."""

from sequela.data.outcomes import COMPETING
from sequela.data.sample import Sample
from sequela.fitting.bases import Basis
from sequela.fitting.bayesian.additive import AdditiveModel
from sequela.fitting.splines import spline_basis
from sequela.fitting.survival.boosted_hazards import BoostedHazards
from sequela.fitting.survival.censoring import censoring_scores
from sequela.fitting.survival.cox import AdditiveCox, CauseSpecificCox, FineGray
from sequela.fitting.survival.forest import CompetingRisksForest
from sequela.fitting.survival.weighted import CensoringWeighted
from sequela.recipes.auto.portfolio import ROWS_IN_A_FOREST_TREE, WORK, boosting_settings, column_share
from sequela.stacking.tuning import Candidate

SWEEPS = 160
LEAST_SPLITS = (25, 60, 150)


def time_portfolio(sample: Sample, effort: str) -> list[Candidate]:
    basis, work = spline_basis(sample), WORK[effort]
    shallow = boosting_settings(sample, work, depth=3, rate=0.08, trees=300, random_cuts=True)
    additive, sweeps = AdditiveCox(basis), {"sweeps": int(SWEEPS * work)}
    candidates: list[Candidate] = [(BoostedHazards(), shallow), (additive, [sweeps]), _forest(sample, work)]
    if effort != "quick":
        corrected = BoostedHazards(
            "additive_boosted_hazards", "Boosting from the additive Cox model", start=(additive, sweeps)
        )
        deeper = boosting_settings(sample, work, depth=4, rate=0.04, trees=150, random_cuts=False)
        ridge = CauseSpecificCox(basis, "spline_cox", "Cause-specific Cox regression on splines")
        candidates = [(corrected, deeper), (ridge, [{}]), *candidates]
    if effort == "thorough":
        candidates += _on_the_incidence(sample, basis)
    return candidates


def _forest(sample: Sample, work: float) -> Candidate:
    forest = {
        "n_estimators": int(60 * work),
        "max_features": min(column_share(sample, 0.34), 0.5),
        "max_samples": round(min(ROWS_IN_A_FOREST_TREE / len(sample), 0.7), 4),
        "min_samples_leaf": 10,
    }
    return CompetingRisksForest(), [forest | {"min_samples_split": size} for size in LEAST_SPLITS]


def _on_the_incidence(sample: Sample, basis: Basis) -> list[Candidate]:
    """Learners that rest on censoring weights, if censoring seems unrelated to the predictors.

    Otherwise they learn who was followed for long. Of patients too recent to reach the horizon only those
    with an event have any weight, so their risk seems to be 100%, and the weighted score rewards saying so.
    """
    if censoring_scores(sample) is not None:
        return []
    candidates: list[Candidate] = [(CensoringWeighted(AdditiveModel(basis)), [{"sweeps": SWEEPS}])]
    if (sample.outcome.observed == COMPETING).any():
        candidates.append((FineGray(basis), [{}]))
    return candidates
