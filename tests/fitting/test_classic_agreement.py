"""CART, C5.0 and LMT against the recorded answers of rpart, C50 and Weka."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sequela.data.outcomes import Binary
from sequela.fitting.c50 import C50
from sequela.fitting.cart import CART
from sequela.fitting.lmt import LMT
from tests.samples import sample_from_frame

RECORDED = json.loads((Path(__file__).parents[1] / "reference" / "cart_c50_lmt.json").read_text())
TRAIN = len(RECORDED["weights"])


def rows_of(case):
    frame = pd.DataFrame(RECORDED["tables"][case.split()[0]])
    y = frame.pop("y").to_numpy(float)
    weights = np.ones(len(y))
    if "weighted" in case:
        weights[:TRAIN] = RECORDED["weights"]
    sample = sample_from_frame(frame, Binary.of(y, weights))
    return sample.take(np.arange(TRAIN)), sample.x[TRAIN:]


def fit_as_recorded(learner, case):
    (train, new_x), theirs = rows_of(case), RECORDED[learner.name][case]
    fitted = learner.fit(train, theirs["setting"], 0)
    return fitted, fitted.form(new_x)[:, 0], theirs


@pytest.mark.parametrize("case", RECORDED["cart"])
def test_cart_grows_and_prunes_the_same_tree_as_rpart(case):
    fitted, risks, theirs = fit_as_recorded(CART(), case)
    assert len(fitted.form.sizes) == theirs["nodes"]
    assert_allclose(risks, theirs["risks"], atol=1e-6)
    shares = np.array(theirs["importance"]) / sum(theirs["importance"])
    assert_allclose(fitted.importance / fitted.importance.sum(), shares, atol=1e-6)


@pytest.mark.parametrize("case", ["numbers whole", "clinic whole"])
def test_cart_searches_the_values_in_rparts_table_of_cp(case):
    drawn = CART().settings(rows_of(case)[0], 300, np.random.default_rng(0))
    assert_allclose(sorted({s["cp"] for s in drawn}), sorted(RECORDED["cart"][case]["critical"]), atol=1e-6)


@pytest.mark.parametrize("case", [case for case in RECORDED["c50"] if not case.startswith("clinic")])
def test_c50_gives_the_same_risks_and_usage_as_r(case):
    fitted, risks, theirs = fit_as_recorded(C50(), case)
    # R keeps its weights in float32 and prints usage to two decimals.
    assert_allclose(risks, theirs["risks"], atol=1e-3)
    assert_allclose(fitted.importance, theirs["importance"], atol=0.01)


@pytest.mark.parametrize("case", [case for case in RECORDED["c50"] if case.startswith("clinic")])
def test_c50_stays_close_to_r_where_one_small_subtree_is_pruned_differently(case):
    # A node of 20 rows differs here, which changes some rules and the weights of all later trials.
    _, risks, theirs = fit_as_recorded(C50(), case)
    assert np.corrcoef(risks, theirs["risks"])[0, 1] > 0.9


@pytest.mark.parametrize("case", RECORDED["lmt"])
def test_lmt_gives_the_same_risks_as_weka_where_the_size_of_tree_is_clear(case):
    fitted, risks, theirs = fit_as_recorded(LMT(), case)
    assert (np.diff(fitted.form.steps[1].tree.child_starts) == 0).sum() == theirs["leaves"]
    assert_allclose(risks, theirs["risks"], atol=1e-3)
