"""The models that the paper compares with its own. All see the same selected columns."""

import numpy as np

from sequela.data.sample import Sample
from sequela.fitting.moments import Moments
from sequela.fitting.preparation import Design
from sequela.model.forms.form import Form, chain
from sequela.recipes.recipe import Comparator
from sequela.recipes.stacknet.regressors import RandomSearch
from sequela.stacking.layers import Layer, connect, without


def comparators(selected: Design, first: Layer, search: RandomSearch, top: str) -> dict[str, Comparator]:
    """Linear regression, each regressor alone, and the typical StackNet: `top` above all the others."""
    models = {
        "linear_regression": ("Linear regression", _least_squares(selected.sample)),
        **{name: (tuned.title, tuned.form) for name, tuned in first.items()},
    }
    base = without(first, [top])
    if base and (upper := search.above([top], base)):
        models["typical_stacknet"] = "Typical StackNet", connect([base, upper], selected.sample).form
    return {name: Comparator(title, chain(selected.form, form)) for name, (title, form) in models.items()}


def _least_squares(sample: Sample) -> Form:
    moments = Moments.of(sample)
    return moments.form(moments.ridge(np.zeros(1)))
