"""How far predictions, predictors and members change when the recipe is given other patients."""

from collections import Counter
from typing import Literal

import numpy as np

from sequela.core.arrays import Floats
from sequela.core.privacy import FEWEST_SHOWN
from sequela.data.sample import Sample
from sequela.model.forms.form import Form
from sequela.model.plan import plan_of
from sequela.runner.runner import Runner
from sequela.validation.disclosure import bands, curve
from sequela.validation.facts import Chosen, Curve, Stability
from sequela.validation.held_out import RECIPE, HeldOutFold

MOST_PREDICTIONS = 10_000
FEWEST_ROWS = 100
GROUPS = 20


def refit_predictions(sample: Sample, folds: list[HeldOutFold], runner: Runner) -> Floats | None:
    """folds × rows × h: each fold's model on the same random rows. None without several models."""
    forms = {str(k): fold.form for k, fold in enumerate(folds) if fold.form and fold.training_rows}
    if len(forms) < 2:
        return None
    x = sample.at_most(max(MOST_PREDICTIONS // len(forms), FEWEST_ROWS), runner.rng("rows")).x
    return np.array(list(runner.map(_predict, x, forms).values()))


def _predict(x: Floats, form: Form, seed: int) -> Floats:
    return plan_of(form)(x)


def fold_stability(folds: list[HeldOutFold], refits: Floats, thresholds: tuple[float, ...]) -> Stability:
    return _stability("folds", folds, refits[..., -1], refits[..., -1].mean(axis=0), thresholds)


def bootstrap_stability(bootstrap: list[HeldOutFold], thresholds: tuple[float, ...]) -> Stability:
    """Riley and Collins's instability. The first entry is the final model, and all hold the same rows."""
    predicted = np.array([refit.predictions[RECIPE][:, -1] for refit in bootstrap])
    return _stability("bootstrap", bootstrap[1:], predicted[1:], predicted[0], thresholds)


def _stability(
    source: Literal["folds", "bootstrap"],
    fits: list[HeldOutFold],
    predicted: Floats,
    reference: Floats,
    thresholds: tuple[float, ...],
) -> Stability:
    shifts = np.abs(predicted - reference).mean(axis=0)
    members = _how_often([tuple(fit.members) for fit in fits])
    for member in members:
        member["weight"] = float(np.mean([fit.members.get(member["name"], 0.0) for fit in fits]))
    return {
        "source": source,
        "refits": len(predicted),
        "mean_shift": float(shifts.mean()),
        "large_shift": float(np.quantile(shifts, 0.95)),
        "spread": _spread(predicted, reference),
        "reclassified": [
            {"threshold": t, "share": float(((predicted >= t) != (reference >= t)).mean())}
            for t in thresholds
        ],
        "predictors": _how_often([fit.predictors for fit in fits]),
        "members": members,
    }


def _spread(predicted: Floats, reference: Floats) -> Curve:
    cuts = np.quantile(reference, np.arange(1, GROUPS) / GROUPS)
    groups = bands(reference, cuts, lambda group: int(group.sum()) >= 2 * FEWEST_SHOWN)
    centres = np.array([reference[group].mean() for group in groups])
    # Shifts, and not the predictions themselves, so that the width of a group is not taken for instability.
    shifts = np.array([np.quantile(predicted[:, g] - reference[g], [0.5, 0.025, 0.975]) for g in groups])
    band, are_risks = centres + shifts.T, predicted.min() >= 0 and predicted.max() <= 1
    return curve(centres, *(band.clip(0, 1) if are_risks else band))


def _how_often(choices: list[tuple[str, ...]]) -> list[Chosen]:
    counts = Counter(name for chosen in choices for name in chosen)
    return [{"name": name, "share": n / len(choices), "weight": None} for name, n in counts.most_common()]
