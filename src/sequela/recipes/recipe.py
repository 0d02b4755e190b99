"""What every recipe is given and returns."""

from dataclasses import dataclass, field
from typing import Any

from sequela.core.archive import stored
from sequela.core.arrays import Floats
from sequela.model.forms.form import Form

REGRESSION, SHORT, CLINICAL = "regression", "short", "clinical"


@stored
@dataclass(frozen=True, eq=False)
class Comparator:
    """A model that is validated beside the recipe, on the same folds."""

    title: str
    form: Form
    cut: float | None = None
    """The risk from which it says "yes", where that is not the training rows' event rate."""


@stored
@dataclass(frozen=True, eq=False)
class Stack:
    """The result of `fit(sample, options, runner, always_keep=(), candidates=None)` in a recipe's module.

    Whatever shapes a prediction is learned from that sample alone, so validation cannot leak.
    """

    form: Form
    """From the sample's coded columns to n × h predictions. Each member is wrapped in a `Member`."""
    held_out: Floats | None
    """n × h: its predictions for the training rows from the inner folds, to learn intervals from.

    None if predictors were chosen on all the rows first, which makes those predictions look too good.
    """
    predictors: tuple[str, ...]
    """The columns on which the form depends."""
    members: dict[str, float]
    """Title → weight. A member that only feeds a higher layer has weight 0."""
    details: dict[str, Any]
    """JSON for the report, as the recipe's class in `details` lays it out."""
    comparators: dict[str, Comparator] = field(default_factory=dict)
    """The paper's own, by the name of their column of held-out predictions."""
    dropped: dict[str, str] = field(default_factory=dict)
    """Title → why that candidate failed."""
    notes: tuple[str, ...] = ()
    """Sentences for the report: caps that applied, adjustments, warnings."""


@stored
@dataclass(frozen=True, eq=False)
class SimpleModel:
    """A regression that a reader can compute by hand."""

    form: Form
    held_out: Floats | None
    predictors: tuple[str, ...]
    formula: dict[str, Any]
    """JSON, laid out as `details.Formula`."""
