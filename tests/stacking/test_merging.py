import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sequela.fitting.trees.boosting import Boosting
from sequela.model.forms.basis import Scale
from sequela.model.forms.form import Member, WeightedSum, chain
from sequela.model.forms.linear import Linear, Link, line, logistic, logit
from sequela.stacking.merging import folds_worth_keeping, merge_folds, merge_members
from tests.samples import binary_sample

X = np.random.default_rng(0).normal(size=(20, 4))
SCALE = Scale(np.arange(4) / 4, np.full(4, 0.5))


def regression(rng):
    return chain(copy.deepcopy(SCALE), line(rng.normal(size=4), rng.normal()), Link("logistic"))


def network(rng):
    layers = (Linear(rng.normal(size=shape), rng.normal(size=shape[1])) for shape in ((4, 6), (6, 2)))
    return chain(SCALE, *layers, Link("tanh"), line(rng.normal(size=2), 0))


def count(form, kind):
    return sum(isinstance(part, kind) for part in form.walk())


def test_fold_models_are_averaged_before_their_link_and_their_lines_become_one():
    rng = np.random.default_rng(1)
    parts = [(chain(regression(rng), Link("logit")), network(rng)) for _ in range(3)]
    folds = [chain(WeightedSum(pair, np.array([1.0, 0.5])), Link("logistic")) for pair in parts]

    merged = merge_folds(folds)

    assert_allclose(merged(X), logistic(np.mean([logit(fold(X)) for fold in folds], axis=0)))
    assert (merged.width(4), count(merged, Scale), count(merged, Linear)) == (1, 1, 1 + 3 * 2)


def test_members_share_their_first_steps_and_keep_their_names():
    rng = np.random.default_rng(2)
    members = [("a", regression(rng), 0.5), ("b", line(np.ones(4), 0), 0.2), ("c", network(rng), 0.3)]

    merged = merge_members(members)

    assert_allclose(merged(X), sum(weight * form(X) for _, form, weight in members))
    assert count(merged, Scale) == 1
    assert {part.name for part in merged.walk() if isinstance(part, Member)} == {"a", "b", "c"}


@pytest.mark.parametrize(("weight", "kept"), [(0.02, 1), (0.1, 3), (0.2, 5), (1.0, 5)])
def test_only_a_light_member_of_trees_loses_fold_models(weight, kept):
    boosted = [Boosting().fit(binary_sample(60), {"n_estimators": 2}, seed).form for seed in range(5)]
    lines = [regression(np.random.default_rng(seed)) for seed in range(5)]

    assert folds_worth_keeping(boosted, weight) == boosted[:kept]
    assert folds_worth_keeping(lines, weight) == lines
