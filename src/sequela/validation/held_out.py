"""What outer validation produces, and all that the measures are computed from."""

from dataclasses import dataclass, field, replace

import numpy as np

from sequela.core.archive import stored
from sequela.core.arrays import Floats, Ints
from sequela.model.forms.form import Form

RECIPE, MEAN, PUBLISHED = "prediction", "mean", "published"


@stored
@dataclass(frozen=True, eq=False)
class HeldOutFold:
    """Predictions for rows that had no part in the fit."""

    repeat: int
    """From 1."""
    label: str
    """The fold's number from 1, or its value of `by`."""
    rows: Ints
    """Positions in the cohort's sample."""
    predictions: dict[str, Floats]
    """Model → rows × h. `RECIPE` comes first; a comparator that failed in this fold is absent."""
    training_rows: int = 0
    """0 for a model that was made elsewhere."""
    form: Form | None = None
    """This fold's model, on the cohort's coded columns; None for someone else's predictions."""
    predictors: tuple[str, ...] = ()
    members: dict[str, float] = field(default_factory=dict)
    cuts: dict[str, float] = field(default_factory=dict)
    """Model → the risk from which it says "yes" in the pruned stack's table of accuracies."""


@dataclass(frozen=True, eq=False)
class HeldOut:
    folds: list[HeldOutFold]
    titles: dict[str, str]
    """Model → what the report calls it."""

    def for_every_row(self, model: str, rows: int) -> Floats | None:
        """The first repeat's predictions in the cohort's order, if it held out all the rows."""
        folds = [fold for fold in self.folds if fold.repeat == 1]
        order = np.argsort(np.concatenate([fold.rows for fold in folds]))
        return (
            np.concatenate([fold.predictions[model] for fold in folds])[order] if len(order) == rows else None
        )

    def without_forms(self) -> "HeldOut":
        """Once they are assessed, the folds' models only take up memory."""
        return replace(self, folds=[replace(fold, form=None) for fold in self.folds])
