from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from sequela.data.outcomes import Binary
from sequela.data.ranking import auc
from sequela.fitting.cart import CART
from sequela.fitting.ctree import CTree
from sequela.fitting.mars import MARS
from sequela.fitting.plain_logistic import PlainLogistic
from sequela.fitting.trees.forests import VotingForest
from sequela.model.forms.linear import logistic
from sequela.recipes.pruned_stack.options import PrunedStackOptions
from sequela.recipes.pruned_stack.recipe import fit
from sequela.runner.runner import Runner
from tests.samples import binary_sample, clinic, sample_from_frame

QUICK = PrunedStackOptions(settings=3, folds=4, repeats=1)


def noise(rows, seed):
    """20% events, unrelated to a 31-level code and two numbers."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "code": [f"C{k:02}" for k in np.arange(rows) % 31],
            "a": rng.normal(size=rows),
            "b": rng.normal(size=rows),
        }
    )
    return sample_from_frame(frame, Binary.of(rng.random(rows) < 0.2))


@pytest.fixture(scope="module")
def stack():
    return fit(binary_sample(1200), QUICK, Runner())


def test_risks_are_calibrated_and_rank_nearly_as_well_as_the_truth_in_spite_of_upsampling(stack):
    new, truth = binary_sample(20_000, seed=1), logistic(clinic(20_000, seed=1)[1])
    risks = stack.form.predict(new.x)[:, 0]

    assert not stack.dropped
    assert auc(risks, new.y, new.mass) > auc(truth, new.y, new.mass) - 0.05
    assert np.abs((risks - truth)[np.argsort(risks)].reshape(5, -1).mean(axis=1)).max() < 0.06
    # Upsampling alone would put each near 0.5. The margin is for a refit whose scale is not its folds'.
    for comparator in stack.comparators.values():
        assert comparator.form.predict(new.x).mean() == pytest.approx(truth.mean(), abs=0.08)


def test_the_members_are_what_removal_leaves(stack):
    steps = stack.details["removal"]
    final = np.array(steps[-1]["correlations"])

    assert len(steps[0]["names"]) == 10
    assert steps[-1]["names"] == list(stack.members)
    assert len(final) == 2 or final[np.triu_indices(len(final), 1)].max() <= 0.75


def test_importance_puts_planted_predictors_first_and_gives_numbers_their_direction(stack):
    ranked = {one["column"]: one["direction"] for one in stack.details["importance"]}

    assert next(iter(ranked)) == "age"
    assert (ranked["age"], ranked["bmi"], ranked["site"]) == ("higher risk", "lower risk", None)


def test_upsampled_noise_scores_one_half_on_new_patients():
    new = noise(5000, 1)
    risks = fit(noise(400, 0), QUICK, Runner()).form.predict(new.x)[:, 0]

    assert auc(risks, new.y, new.mass) == pytest.approx(0.5, abs=0.04)
    assert risks.mean() == pytest.approx(0.2, abs=0.06)


def test_the_forests_inner_auc_on_noise_shows_that_no_copy_crosses_a_fold():
    stacks = (fit(noise(300, seed), QUICK, Runner(seed), candidates=[VotingForest()]) for seed in range(6))
    assert 0.45 < np.mean([stack.details["candidates"][0]["inner_score"] for stack in stacks]) < 0.55


def test_a_classifier_that_predicts_a_constant_is_dropped_with_the_reason():
    stack = fit(binary_sample(200), QUICK, Runner(), candidates=[PlainLogistic(), CTree(min_split=10_000)])
    assert stack.dropped == {"Conditional inference tree": "it gave every patient the same prediction"}


def test_correlating_scores_compares_the_folds_aucs_and_not_the_predictions():
    learners, sample = [PlainLogistic(), MARS(), CART()], binary_sample(300)
    options = PrunedStackOptions(settings=2, folds=2, repeats=1, correlate="scores")
    matrix = fit(sample, options, Runner(), candidates=learners).details["removal"][0]["correlations"]
    np.testing.assert_allclose(np.abs(matrix), 1)  # Any two pairs of numbers lie on a line.


def test_fewer_events_than_folds_is_a_stated_adjustment():
    sample = replace(binary_sample(100), outcome=Binary.of(np.arange(100) < 6))
    stack = fit(sample, PrunedStackOptions(settings=1), Runner(), candidates=[PlainLogistic()])

    assert stack.details["inner_folds"] == 6
    assert "fewer than 10 inner folds" in stack.notes[0]
