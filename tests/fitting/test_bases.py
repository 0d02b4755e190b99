import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sequela.data.outcomes import Score
from sequela.data.sample import Sample
from sequela.fitting.bases import CURVE, MISSING, linear_basis
from sequela.fitting.rounding import inner_quantiles
from sequela.fitting.splines import spline_basis
from tests.samples import score_sample


def sample_of(*columns):
    return Sample.of(np.column_stack(columns), Score.of(np.zeros(len(columns[0]))))


def test_inner_quantiles_are_rounded_and_ignore_the_four_most_extreme_values():
    values = np.append(np.arange(96) + 0.1234, [1e4, 2e4, 3e4, 4e4, np.nan])

    assert_array_equal(inner_quantiles(values[:, None], np.array([0, 0.25, 1]))[:, 0], [4, 25, 95])


@pytest.mark.parametrize("basis_of", [linear_basis, spline_basis])
def test_a_basis_is_centred_and_takes_blanks_and_new_levels(basis_of):
    sample = score_sample(300)
    basis = basis_of(sample)
    strangers = np.array([[np.nan] * 6, [1e9, -1e9, 2, 4, 0, 3]])

    assert basis.form.width(6) == len(basis)
    assert_allclose(basis.form(sample.x).mean(axis=0), 0, atol=1e-9)
    assert np.abs(basis.form(strangers)).max() < 5


def test_constant_blank_and_nearly_blank_columns_leave_nothing():
    one_value = np.append(123.456, np.full(49, np.nan))

    assert len(spline_basis(sample_of(np.ones(50), np.full(50, np.nan), one_value))) == 0


def test_a_rare_yes_no_number_is_not_clipped_and_gets_no_curve():
    basis = spline_basis(sample_of(np.arange(1000) < 6))

    assert_allclose(np.diff(basis.form(np.array([[0.0], [1.0]])), axis=0), [[2]])


def test_columns_that_are_blank_together_share_one_marker():
    values = np.where(np.arange(100) < 20, np.nan, np.arange(100.0))

    assert (linear_basis(sample_of(values, -values)).roles == MISSING).sum() == 1


def test_the_curves_can_draw_a_wave_in_a_skewed_number():
    z = np.random.default_rng(0).normal(size=3000)
    sample = sample_of(np.exp(z))
    basis = spline_basis(sample)
    x, wave = basis.form(sample.x), np.sin(1.5 * z) - np.sin(1.5 * z).mean()

    assert (basis.roles >= CURVE).any()
    assert np.var(wave - x @ np.linalg.lstsq(x, wave)[0]) < 0.03 * np.var(wave)
