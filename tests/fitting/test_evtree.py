from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sequela.data.outcomes import Binary
from sequela.data.sample import Sample
from sequela.fitting.evtree import EVTree
from tests.samples import binary_sample, sample_from_frame


def small_problem(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(0, 5, (160, 2)), columns=["a", "b"]).assign(
        c=rng.choice(list("wxyz"), 160)
    )
    odd = (frame.a > 1) ^ (frame.b > 2) ^ (frame.c.isin(["w", "y"]) & (seed % 2 == 0))
    events = rng.random(160) < np.where(odd, 0.8, 0.2)
    sample = sample_from_frame(frame, Binary.of(events, rng.choice([0.5, 1, 2], 160)))
    return sample.counted(rng.integers(1, 4, 160))


def least_cost(sample, alpha, depth):
    """By trying every tree."""
    rules = [sample.x[:, j] < cut for j in (0, 1) for cut in range(1, 5)]
    rules += [np.isin(sample.x[:, 2], left) for size in (1, 2, 3) for left in combinations(range(3), size)]

    @cache
    def best(members, below):
        rows = np.frombuffer(members, bool)
        errors = min(sample.mass @ (rows & (sample.y == label)) for label in (0, 1))
        costs = [2 * errors + alpha * np.log(sample.mass.sum())] if below < depth else []
        for rule in rules if below and sample.counts @ rows >= 20 else []:
            sides = rows & rule, rows & ~rule
            if min(sample.counts @ side for side in sides) >= 7:
                costs.append(sum(best(side.tobytes(), below - 1) for side in sides))
        return min(costs)

    return best(np.ones(len(sample), bool).tobytes(), depth)


def leaves_of_rows(form, sample):
    tree = form.steps[-1]
    numbered = replace(tree, values=np.arange(len(tree.values), dtype=float)[:, None])
    return numbered(form.steps[0](sample.x))[:, 0].astype(int)


def cost(form, sample, alpha):
    wrong = (form.predict(sample.x)[:, 0] > 0.5) != sample.y
    return 2 * sample.mass @ wrong + alpha * len(set(leaves_of_rows(form, sample))) * np.log(
        sample.mass.sum()
    )


@pytest.mark.parametrize(
    ("seed", "alpha", "depth"), [(0, 1, 3), (1, 1, 2), (2, 2, 3), (3, 1, 3), (4, 5, 3), (5, 3, 4)]
)
def test_a_few_runs_find_the_tree_that_exhaustive_search_finds(seed, alpha, depth):
    # No single split helps in these problems, so one run may settle on a tree that is only nearly the best.
    sample = small_problem(seed)
    forms = [EVTree(max_depth=depth).fit(sample, {"alpha": alpha}, run).form for run in range(8)]
    costs, least = [cost(form, sample, alpha) for form in forms], least_cost(sample, alpha, depth)
    assert_allclose(min(costs), least)
    assert np.median(costs) < 1.05 * least


def test_it_finds_a_chessboard_whose_first_split_gains_nothing():
    x = np.array([(i, j) for i in range(12) for j in range(12)] * 3)
    sample = Sample.of(x, Binary.of((x[:, 0] // 4 + x[:, 1] // 6) % 2))
    form = EVTree().fit(sample, {"alpha": 1}, 0).form
    assert (form.predict(sample.x)[:, 0] == sample.y).all()
    assert len(set(leaves_of_rows(form, sample))) == 6


@pytest.mark.parametrize("levels", [5, 30, 200])
def test_each_leaf_holds_the_rows_and_risk_that_the_search_counted(levels):
    rng = np.random.default_rng(levels)
    code, number = rng.integers(0, levels, 1500), rng.normal(size=1500)
    frame = pd.DataFrame({"code": code.astype(str), "number": number})
    events = rng.random(1500) < np.where((code % 2 == 0) ^ (number > 0.5), 0.9, 0.1)
    sample = sample_from_frame(frame, Binary.of(events, rng.uniform(0.5, 2, 1500)))
    sample = sample.counted(rng.integers(1, 5, 1500))
    form = EVTree(min_bucket=25).fit(sample, {"alpha": 1}, 0).form
    leaf, tree = leaves_of_rows(form, sample), form.steps[-1]
    assert len(set(leaf)) > 3
    for node in set(leaf):
        rows = leaf == node
        assert tree.sizes[node] == sample.counts[rows].sum() >= 25
        # The search takes weights within 10% of each other as equal.
        assert_allclose(
            tree.values[node, 0], np.average(sample.y[rows], weights=sample.mass[rows]), atol=0.01
        )


def test_the_root_is_never_pruned_and_cuts_are_observed_values():
    x = np.repeat([10.0, 20.0], 50)[:, None]
    sample = Sample.of(x, Binary.of(np.arange(100) % 5 == 0))
    text = EVTree().describe(EVTree().fit(sample, {"alpha": 5}, 0).form, sample.columns)
    assert text == "all (100 rows)\n|  x0 < 20 (50 rows): risk 0.200\n|  x0 ≥ 20 (50 rows): risk 0.200"


def test_a_search_that_is_cut_short_says_so():
    sample = binary_sample(300)
    assert EVTree().fit(sample, {"alpha": 2}, 0).notes == ()
    assert (
        "still improving after 50 generations" in EVTree(generations=50).fit(sample, {"alpha": 2}, 0).notes[0]
    )
