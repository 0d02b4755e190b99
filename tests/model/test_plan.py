"""Plans and walks are quicker ways to a form's own numbers, so the form is their oracle."""

import copy
import gc
import weakref
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sequela
from sequela.model.forms.basis import Scale
from sequela.model.forms.bins import Bins
from sequela.model.forms.columns import Widen
from sequela.model.forms.exponential import tanh
from sequela.model.forms.form import Chain, Form, Join, average, chain
from sequela.model.forms.linear import Linear
from sequela.model.forms.trees import Trees, subset_bytes
from sequela.model.plan import Plan, plan_of
from sequela.model.plan.sieve import MOST_LEAVES
from sequela.model.walks import Walks

STORED = sorted((Path(__file__).parents[1] / "formats").glob("format-*/*/"))
CODES = np.array([0, 3, 0, 70, 0])


def random_trees(rng, leaves_in_each, outputs=1):
    """Any shape, and any set of bins at a split. The cuts of two forms partly coincide."""
    cuts = [np.unique(rng.integers(-20, 20, 0 if codes else rng.integers(30))) / 8 for codes in CODES]
    bins = Bins(np.arange(len(CODES)), CODES, np.array([len(one) for one in cuts]), np.concatenate(cuts))
    splits = []
    for leaves in leaves_in_each:
        level_by_level = [leaves]
        for below in level_by_level:
            splits.append(rng.integers(1, len(CODES) + 1) if below > 1 else 0)
            if below > 1:
                level_by_level += [left := rng.integers(1, below), below - left]
    splits = np.array(splits, dtype=np.uint16)
    subsets = rng.integers(256, size=subset_bytes(bins)[splits[splits > 0] - 1].sum(), dtype=np.uint8)
    form = Trees(
        bins, splits, subsets, rng.normal(size=(sum(leaves_in_each), outputs)).astype("f4"), 0.5, 3.0
    )
    assert form.width(len(CODES)) == outputs
    return form


def untidy_rows(rng, rows):
    """Values on the cuts, blanks, and codes that no level has."""
    x = np.where(CODES, rng.integers(-1, CODES + 2, (rows, 5)), rng.integers(-44, 44, (rows, 5)) / 16)
    return np.where(rng.random(x.shape) < 0.1, np.nan, x)


@pytest.mark.parametrize("rows", [0, 1, 65, 513, 2100])
def test_sieved_trees_reach_the_very_leaves_that_rows_walk_to(rows):
    rng = np.random.default_rng(rows)
    sizes = [], [1], [2, 1, 3, 8, 9], [256, 257, 5, MOST_LEAVES], [MOST_LEAVES + 1]
    form = Join(tuple(random_trees(rng, leaves, 1 + k % 2) for k, leaves in enumerate(sizes)))
    x = untidy_rows(rng, rows)
    assert_array_equal(Plan(form)(x), form(x))


def test_trees_without_a_split_need_no_columns():
    form = random_trees(np.random.default_rng(0), [1, 1])
    form, x = replace(form, bins=form.bins.take(np.zeros(5, dtype=bool))), np.zeros((3, 5))
    assert_array_equal(Plan(form)(x), form(x))


def test_trees_that_take_one_column_for_different_kinds_can_share_a_sieve():
    rng = np.random.default_rng(0)
    one, other = random_trees(rng, [20, 20]), random_trees(rng, [20, 20])
    form = Join((one, replace(other, bins=replace(other.bins, columns=np.array([1, 0, 0, 1, 3])))))
    x = untidy_rows(rng, 300)
    assert_array_equal(Plan(form)(x), form(x))


@pytest.mark.parametrize("rows", [0, 1, 32, 700])
@pytest.mark.parametrize(("share", "shape"), [(0, abs), (0.1, np.negative), (1, np.negative), (0.9, np.sign)])
def test_skipping_zeros_and_sharing_sums_of_signs_changes_nothing(share, shape, rows):
    rng = np.random.default_rng(1)
    form = Linear(shape(rng.normal(size=(23, 20))) * (rng.random((23, 20)) < share), rng.normal(size=20))
    x = rng.normal(size=(rows, 23))
    assert_allclose(Plan(form)(x), x @ form.coefficients + form.intercepts, atol=1e-13)


def test_a_step_is_shared_only_where_both_it_and_its_input_are_equal(monkeypatch):
    calls, scale, x = [], Scale(np.ones(2), np.full(2, 3.0)), np.arange(6.0).reshape(3, 2)
    form = Join((scale, chain(copy.deepcopy(scale), scale), replace(scale, centres=np.zeros(2)), Chain(())))
    expected, scaled = form(x), Scale.__call__
    monkeypatch.setattr(Scale, "__call__", lambda *arguments: calls.append(1) or scaled(*arguments))
    assert_array_equal(Plan(form)(x), expected)
    assert len(calls) == 3


def test_a_plan_is_made_once_and_does_not_keep_its_form_alive():
    form = average([Chain(()), Chain(())])
    assert plan_of(form) is plan_of(form)
    reference, form = weakref.ref(form), None
    gc.collect()
    assert reference() is None


def test_tanh_is_numpys_at_every_scale():
    x = np.append(np.outer([-1, 1], np.geomspace(1e-300, 1e300, 2000)), np.linspace(-20, 20, 2000))
    x = np.append(x, [0, np.inf, -np.inf, np.nan])
    assert_allclose(tanh(x), np.tanh(x), rtol=2e-15)


def assert_walks_give_each_mixtures_prediction(form: Form, ends):
    rng, columns = np.random.default_rng(2), ends.shape[2]
    turns = np.array([rng.permutation(columns) for _ in ends[0]])
    mixtures = [
        np.where(turn < step, stop, start)
        for start, stop, turn in zip(*ends, turns, strict=True)
        for step in range(columns + 1)
    ]
    walks, expected = Walks(ends, np.arange(columns), turns), form(np.array(mixtures))
    assert_allclose(walks.follow(form), expected, rtol=1e-10, atol=1e-12)
    assert_allclose(walks.predict(Plan(form)), expected, rtol=1e-10, atol=1e-12)


def test_walks_through_any_trees_reach_each_mixtures_leaves():
    rng = np.random.default_rng(3)
    form = chain(Widen(np.array([4, 3, 0, 1]), 5), random_trees(rng, [1, 2, 40, 300], 2))
    assert_walks_give_each_mixtures_prediction(form, untidy_rows(rng, 60)[:, [4, 3, 0, 1]].reshape(2, 30, 4))


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: folder.name)
def test_every_recipes_model_can_be_planned_and_followed(folder):
    for outcome in sequela.load(folder).outcomes:
        ends = outcome.background.reshape(2, -1, len(outcome.columns)).copy()
        ends[0, 0] = ends[1, 1] = np.nan
        assert_walks_give_each_mixtures_prediction(outcome.form, ends)
