"""What CART, C5.0 and LMT promise on any rows."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sequela.core.archive import read_archive, write_archive
from sequela.core.errors import LearnerError
from sequela.data.columns import Column
from sequela.data.outcomes import Binary
from sequela.data.ranking import auc
from sequela.data.sample import Sample
from sequela.fitting.branching.rows import code_rows
from sequela.fitting.branching.table import new_table, tabulate
from sequela.fitting.c50 import C50
from sequela.fitting.cart import CART
from sequela.fitting.lmt import LMT
from sequela.fitting.lmt.pruning import critical_prices
from sequela.model.forms.votes import Committee
from sequela.stacking.contest import upsample
from tests.samples import binary_sample


def c50(trials=1, rules=False, winnow=False):
    return {"trials": trials, "rules": rules, "winnow": winnow}


METHODS = {
    "cart": (CART(), {"cp": 0.002}),
    "c50 tree": (C50(), c50(winnow=True)),
    "c50 boosted": (C50(), c50(5)),
    "c50 rules": (C50(), c50(4, rules=True)),
    "lmt": (LMT(), {"iterations": 4}),
}
each_method = pytest.mark.parametrize(("learner", "setting"), METHODS.values(), ids=METHODS)
NEW_X = binary_sample(200, seed=9, blanks=0.2).x


def risks(learner, sample, setting, x=NEW_X):
    form = learner.fit(sample, setting, 1).form
    assert form.width(x.shape[1]) == 1
    return form.predict(x)[:, 0]


def weighted(sample, weights):
    return replace(sample, outcome=Binary.of(sample.y, weights))


@each_method
def test_counts_act_as_repeated_rows(learner, setting):
    sample, counts = binary_sample(300), np.random.default_rng(0).integers(1, 4, 300)
    repeated = sample.take(np.arange(300).repeat(counts))
    assert_allclose(
        risks(learner, sample.counted(counts), setting), risks(learner, repeated, setting), atol=1e-5
    )


@each_method
def test_rows_of_no_weight_and_the_scale_of_weights_change_nothing(learner, setting):
    sample, kept = binary_sample(400), np.arange(400) % 3 > 0
    expected = risks(learner, sample.take(np.flatnonzero(kept)), setting)
    assert_allclose(risks(learner, weighted(sample, kept / 64), setting), expected, atol=1e-5)
    with pytest.raises(LearnerError, match="weight of zero"):
        learner.fit(weighted(sample, np.zeros(400)), setting, 1)


@each_method
def test_weighting_the_events_raises_the_risks(learner, setting):
    sample = binary_sample(400)
    plain, raised = (risks(learner, weighted(sample, 1 + extra * sample.y), setting) for extra in (0, 7))
    assert raised.mean() > plain.mean() + 0.1


@pytest.mark.parametrize(
    ("learner", "settings"),
    [
        (CART(), [{"cp": cp} for cp in (0.03, 0.0, 0.008)]),
        (C50(), [c50(1), c50(6), c50(1, rules=True), c50(4, True, True), c50(6, winnow=True)]),
        (LMT(), [{"iterations": n} for n in (6, 1, None)]),
    ],
)
def test_a_search_predicts_as_separate_fits_do(learner, settings):
    sample = binary_sample(400)
    search = learner.search(sample, settings, NEW_X, 1)
    for k, setting in enumerate(settings):
        assert_allclose(search.predictions[k, :, 0], risks(learner, sample, setting))
        assert_allclose(search.predictions[k], search.form(k)(NEW_X))


def test_fewer_trials_in_a_search_are_the_first_of_the_longest_run():
    sample = binary_sample(400)
    longest = C50().fit(sample, c50(6), 1).form.members
    found = C50().search(sample, [c50(4), c50(6), c50(2)], NEW_X, 1).predictions
    assert_allclose(found[0], Committee(longest[:4])(NEW_X))
    assert_allclose(found[2], longest[0](NEW_X))


@each_method
def test_a_stored_model_predicts_the_same_one_row_at_a_time(learner, setting, tmp_path):
    form = learner.fit(binary_sample(400), setting, 1).form
    write_archive(tmp_path / "form", {}, form)
    loaded = read_archive(tmp_path / "form")
    assert_allclose([loaded(row[None])[0] for row in NEW_X[:20]], form(NEW_X)[:20], atol=1e-12)
    assert loaded(NEW_X[:0]).shape == (0, 1)


def awkward_samples():
    sample, rng = binary_sample(120, blanks=0.5), np.random.default_rng(0)
    for rows in (1, 2, 5, 17):
        yield sample.take(np.arange(rows))
    for events in (0, 1, 119, 120):
        yield replace(sample, outcome=Binary.of(np.arange(120) < events))
    yield replace(sample, x=np.full_like(sample.x, np.nan))
    yield replace(sample, x=np.zeros_like(sample.x))
    yield replace(sample, x=sample.x * [1e150, 1e-150, 1, 1, -1e15, 1])
    yield replace(sample, groups=np.zeros(120, dtype=np.int64))
    yield weighted(sample, 10.0 ** rng.uniform(-12, 6, 120))
    yield sample.counted(rng.integers(1, 10**5, 120))


@each_method
def test_awkward_samples_and_unseen_codes_still_give_risks(learner, setting):
    new_x = NEW_X.copy()
    new_x[::3, 3], new_x[1::3, 3] = 4, 99
    for sample in awkward_samples():
        predicted = risks(learner, sample, setting, new_x)
        assert ((predicted >= 0) & (predicted <= 1)).all()


@each_method
def test_the_risky_ones_among_hundreds_of_levels_are_found(learner, setting):
    rng = np.random.default_rng(0)
    codes, is_risky = rng.integers(0, 200, 4000), rng.random(200) < 0.5
    x = np.column_stack([np.where(rng.random(4000) < 0.2, np.nan, codes), rng.normal(size=4000)])
    columns = (Column("ward", "category", tuple(map(str, range(200)))), Column("noise"))
    sample = Sample.of(x, Binary.of(rng.random(4000) < 0.1 + 0.8 * is_risky[codes]), columns)
    new_x = np.column_stack([np.arange(200.0), np.zeros(200)])
    assert auc(risks(learner, sample, setting, new_x), is_risky * 1.0, np.ones(200)) > 0.9


def test_lmt_is_not_misled_by_copies_of_a_patient():
    rng = np.random.default_rng(0)
    noise = upsample(Sample.of(rng.normal(size=(400, 4)), Binary.of(rng.random(400) < 0.1)), rng)
    copies = noise.take(np.arange(400).repeat(noise.counts))
    copies = replace(copies, counts=np.ones(len(copies), dtype=np.int64))

    def nodes(sample):
        return len(LMT().fit(sample, {"iterations": 5}, 1).form.steps[1].tree.sizes)

    assert nodes(copies) < nodes(replace(copies, groups=np.arange(len(copies)))) / 2


def test_critical_prices_give_the_cheapest_subtree_at_every_price():
    tree = CART(min_split=6, min_bucket=2).fit(binary_sample(300), {"cp": 0.0}, 1).form
    errors = tree.sizes * np.minimum(tree.values[:, 0], 1 - tree.values[:, 0])
    errors *= np.random.default_rng(0).uniform(0.7, 1.3, len(errors))
    prices = critical_prices(tree, errors)

    def cheapest(node, price):
        below = [cheapest(child, price) for child in tree.children(node)]
        cost = sum(part for part, _ in below)
        if not below or errors[node] + price <= cost:
            return errors[node] + price, []
        return cost, [node, *(split for _, splits in below for split in splits)]

    for price in np.linspace(0.01, 5, 40):
        assert_array_equal(np.flatnonzero(prices > price), sorted(cheapest(0, price)[1]))


def test_printouts_name_columns_levels_and_cuts():
    age, site = (grid.ravel() for grid in np.meshgrid(np.arange(50.0, 70), np.arange(3.0).repeat(2)))
    columns = (Column("age"), Column("site", "category", ("lip", "nose", "throat")))
    sample = Sample.of(np.column_stack([age, site]), Binary.of((age > 54) & (site != 1)), columns)

    def printed(learner, setting):
        return learner.describe(learner.fit(sample, setting, 1).form, columns).splitlines()

    assert printed(CART(), {"cp": 0.01}) == [
        "all (120 rows)",
        "|  site = nose (40 rows): risk 0.000",
        "|  site in {lip, throat} (80 rows)",
        "|  |  age < 54.5 (20 rows): risk 0.000",
        "|  |  age ≥ 54.5 (60 rows): risk 1.000",
    ]
    assert "if site in {lip, throat} and age > 54: event (vote 0.984, 60 rows)" in printed(
        C50(), c50(rules=True)
    )
    assert "|  site = nose (40 rows): risk 0.012" in printed(C50(), c50())
    assert " × [site = nose]" in "".join(printed(LMT(), {"iterations": 10}))


def test_equal_weights_that_round_badly_leave_the_size_limits_exact():
    sample = binary_sample(400)
    expected = risks(CART(), sample, {"cp": 0.0})
    for weight in (0.03, 0.07, 0.1, 1 / 400):
        assert_allclose(risks(CART(), weighted(sample, np.full(400, weight)), {"cp": 0.0}), expected)


@pytest.mark.parametrize("size", [1, 30, 1000, 6000])
def test_a_table_has_the_class_weights_of_each_value_in_a_node(size):
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.normal(size=6000), rng.integers(9, size=6000), rng.normal(size=6000).round(3)])
    x[rng.random(x.shape) < 0.1] = np.nan
    rows = code_rows(Sample.of(x, Binary.of(rng.random(6000) < 0.4, rng.random(6000))))
    table = new_table(rows)
    for _ in range(2):  # Nothing of one node may be left for the next.
        members = rng.permutation(6000)[:size].astype(np.uint32)
        tabulate(rows, members, np.ones(size), rows.y, rows.mass, table)
    for j, cells in enumerate(x.T):
        known = members[~np.isnan(cells[members])]
        values, which = np.unique(cells[known], return_inverse=True)
        expected = np.bincount(2 * which + rows.y[known], rows.mass[known], 2 * len(values))
        span = slice(*table.starts[j : j + 2])
        assert_array_equal(table.values[span], values)
        assert_allclose(table.cells[span].ravel(), expected)
