import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from sequela.data.outcomes import Score
from sequela.data.sample import Sample
from sequela.fitting.binning import learn_bins


def bins_of(values, most=63):
    return learn_bins(Sample.of(np.c_[values], Score.of(np.zeros(len(values)))), most)


@given(st.lists(st.floats(), min_size=1, max_size=60), st.integers(2, 70))
def test_a_bin_is_one_more_than_the_cuts_below_the_value(values, most):
    bins = bins_of(values, most)
    assert len(bins.cuts) < most and (np.diff(bins.cuts) > 0).all() and np.isfinite(bins.cuts).all()
    assert_array_equal(
        bins(np.c_[values])[:, 0], np.where(np.isnan(values), 0, np.searchsorted(bins.cuts, values) + 1)
    )


def test_few_values_get_a_bin_each_with_short_cuts_between():
    assert bins_of([0, 0, 0, 1, 27.13, 27.14, 123.456789]).cuts.tolist() == [0.5, 10, 27.135, 80]


def test_many_values_get_bins_of_about_equal_counts():
    values = np.random.default_rng(0).lognormal(size=6300)
    counts = np.bincount(bins_of(values)(np.c_[values])[:, 0])[1:]
    assert len(counts) == 63 and counts.min() > 40 and counts.max() < 160


def test_a_common_value_leaves_the_other_bins_to_the_rest():
    assert len(bins_of(np.append(np.zeros(7000), np.arange(1, 3001))).cuts) > 55


def test_no_cut_gives_away_a_measurement():
    values = np.append(np.random.default_rng(0).normal(26, 4, 150), 61.8273)
    cuts = bins_of(values).cuts
    assert_array_equal(cuts, cuts.round(3))
    assert np.abs(cuts[:, None] - values).min() > 1e-6 and cuts.max() < 55
