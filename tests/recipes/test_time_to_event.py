import math
import re
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sequela.data.outcomes import EVENT, TimeToEvent
from sequela.recipes.auto.options import AutoOptions
from sequela.recipes.auto.recipe import fit
from sequela.recipes.auto.time_portfolio import time_portfolio
from sequela.recipes.cox_regression import fit_cox_regression
from sequela.runner.runner import Runner
from tests.time_samples import time_sample


@pytest.mark.parametrize("censoring_by_age", [False, True])
def test_auto_finds_the_true_incidence_in_each_fifth_of_predicted_risk(censoring_by_age):
    sample, _ = time_sample(10_000, 1, (5.0,), censoring_by_age)
    new, truth = time_sample(5000, 2, (5.0,))
    risks = fit(sample, AutoOptions(effort="quick"), Runner()).form.predict(new.x)[:, 0]
    errors = risks - truth[:, 0]
    # The stated 0.02 is for twice these rows.
    assert max(abs(errors[fifth].mean()) for fifth in np.array_split(risks.argsort(), 5)) < 0.02 * 2**0.5
    assert np.abs(errors).mean() < np.abs(truth - truth.mean()).mean() / 2


def test_learners_that_rest_on_weights_are_left_out_when_censoring_depends_on_a_predictor():
    def names(censoring_by_age):
        sample, _ = time_sample(1000, censoring_by_age=censoring_by_age)
        return {learner.name for learner, _ in time_portfolio(sample, "thorough")}

    assert names(False) - names(True) == {"fine_gray", "weighted_additive"}


def by_hand(formula, patient):
    """The risk until each line of the table, from the formula's own words and numbers."""
    for line in formula["preparation"]:
        if held := re.match(r"Hold (\w+) between (\S+) and (\S+);", line):
            patient[held[1]] = min(max(patient[held[1]], float(held[2])), float(held[3]))
    sums = np.array(formula["intercepts"])
    for term in formula["terms"]:
        name, _, level = term["term"].partition(" is ")
        sums += np.array(term["coefficients"]) * (patient[name] == level if level else patient[name])
    risk, free, risks = 0, 1, {}
    for line in formula["baseline"]:
        hazards = [
            line[f"{name} hazard"] * math.exp(value)
            for name, value in zip(formula["sums"], sums, strict=True)
        ]
        risk += free * (1 - math.exp(-sum(hazards))) * hazards[0] / sum(hazards)
        free *= math.exp(-sum(hazards))
        risks[line["until"]] = risk
    return risks


@pytest.mark.parametrize("competing", [True, False])
def test_the_cox_formula_can_be_computed_by_hand_and_holds_no_patients_time(competing):
    sample, _ = time_sample(500)
    outcome = sample.outcome
    if not competing:
        sample = replace(
            sample, outcome=TimeToEvent.of(outcome.observed == EVENT, outcome.time, outcome.horizons)
        )
    model = fit_cox_regression(sample, Runner())
    assert model.predictors == tuple(sample.names)
    for row in sample.x[:5]:
        cells = zip(sample.columns, row, strict=True)
        risks = by_hand(
            model.formula, {c.name: c.label(int(value)) if c.codes else value for c, value in cells}
        )
        assert_allclose([risks[2.0], risks[5.0]], model.form.predict(row[None])[0])
    assert all(until == round(until, 1) for until in risks)
