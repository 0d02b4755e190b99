import math
import re
from dataclasses import replace

import numpy as np
import pytest

from sequela.core.errors import InputError
from sequela.data.outcomes import Score
from sequela.data.sample import Sample
from sequela.recipes.regression import fit_regression
from sequela.recipes.short_model import fit_short_model
from sequela.runner.runner import Runner
from tests.samples import binary_sample, score_sample


def by_hand(formula, patient):
    """Follow the printed words alone. A patient maps a name to a number, a label or None."""
    held = {}
    for sentence in formula["preparation"]:
        if found := re.fullmatch(r"Hold (.+) between (\S+) and (\S+); a blank counts as (\S+)\.", sentence):
            name, (low, high, fill) = found[1], map(float, found.groups()[1:])
            held[name] = fill if patient[name] is None else min(max(patient[name], low), high)
    total = formula["intercepts"][0]
    for term in formula["terms"]:
        name, _, label = term["term"].partition(" is ")
        value = patient[name] == (None if label == "blank" else label) if label else held[name]
        total += term["coefficients"][0] * value
    return 1 / (1 + math.exp(-total)) if "exp" in formula["result"][0] else total


@pytest.mark.parametrize("fit", [fit_regression, fit_short_model])
@pytest.mark.parametrize("make", [score_sample, binary_sample])
def test_the_formula_computed_by_hand_gives_the_models_prediction(fit, make):
    sample = make(600, blanks=0.1)
    model = fit(sample, Runner())

    for row in np.vstack([sample.x[:60], [[200, 1, 2, 4, 0, 3], [np.nan] * 6]]):
        patient = {
            column.name: None if np.isnan(cell) else column.label(int(cell)) if column.codes else cell
            for column, cell in zip(sample.columns, row, strict=True)
            if column.name in model.predictors
        }
        assert by_hand(model.formula, patient) == pytest.approx(model.form(row[None])[0, 0], abs=1e-9)


def test_the_regression_recovers_known_coefficients_in_the_columns_own_units():
    rng = np.random.default_rng(0)
    x = rng.normal([60, 0.5], [10, 0.01], (5000, 2))
    sample = Sample.of(x, Score.of(x @ [0.1, -100] + rng.normal(size=5000)))

    terms = fit_regression(sample, Runner()).formula["terms"]

    assert [term["coefficients"][0] for term in terms] == pytest.approx([0.1, -100], rel=0.05)


def test_one_mistyped_value_hardly_moves_the_regression():
    sample = score_sample(300)
    x = sample.x.copy()
    x[0, 0] = 6000
    clean, mistyped = (fit_regression(rows, Runner()).form(x[1:]) for rows in (sample, replace(sample, x=x)))

    assert np.abs(clean - mistyped).mean() < 0.1 * clean.std()


def test_the_short_model_keeps_the_true_predictors_and_those_it_is_told_to():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 30))
    sample = Sample.of(x, Score.of(x[:, :3] @ [1, -0.8, 0.7] + rng.normal(size=400)))

    free = fit_short_model(sample, Runner()).predictors

    assert {"x0", "x1", "x2"} <= set(free)
    assert len(free) <= 5
    assert fit_short_model(sample, Runner(), ("x9",), most=2).predictors == ("x0", "x9")
    with pytest.raises(InputError, match="always_keep names 2 predictors, but max_predictors is 1"):
        fit_short_model(sample, Runner(), ("x8", "x9"), most=1)
