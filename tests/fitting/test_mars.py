from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sequela.data.outcomes import Binary
from sequela.data.sample import Sample
from sequela.fitting.mars import MARS
from sequela.fitting.mars.forward import forward_pass
from sequela.model.forms.basis import ABOVE, BELOW, Terms
from tests.reference_cases import RECORDED, recorded_sample, untied
from tests.samples import binary_sample


def terms_of(form):
    return next(part for part in form.walk() if isinstance(part, Terms))


@pytest.mark.parametrize("case", RECORDED["mars"])
def test_terms_knots_and_risks_are_those_of_earth(case):
    sample = recorded_sample(case)
    form = MARS().fit(sample, case["setting"], 0).form
    terms = terms_of(form)
    assert len(terms.starts) == case["terms"]
    assert_allclose(np.sort(terms.knots[np.isin(terms.kinds, [ABOVE, BELOW])]), case["knots"], rtol=1e-7)
    assert_allclose(form.predict(sample.x[:40])[:, 0], case["risks"], atol=1e-5)


@pytest.mark.parametrize("case", [case for case in RECORDED["mars"] if case["table"] == "untied"])
def test_importance_is_that_of_earth(case):
    assert_allclose(MARS().fit(untied(), case["setting"], 0).importance, case["importance"], atol=1e-4)


def test_the_forward_pass_tracks_weighted_least_squares():
    sample = untied()
    weights = np.random.default_rng(0).uniform(0.2, 3, len(sample))
    model = forward_pass(replace(sample, outcome=Binary.of(sample.y, weights)), 3, None, 0.001)
    design = Terms.of(model.terms)(sample.x) * np.sqrt(weights)[:, None]
    _, rss, rank, _ = np.linalg.lstsq(design, sample.y * np.sqrt(weights))
    assert rank == len(model.terms) > 8
    assert_allclose(model.rss, rss[0])


def test_a_column_far_from_zero_gives_the_same_risks():
    sample = untied()
    dates = replace(sample, x=sample.x * 10 + 2010)
    setting = {"degree": 2, "nprune": 6}
    near, far = (MARS().fit(rows, setting, 0).form.predict(rows.x) for rows in (sample, dates))
    assert_allclose(far, near, atol=1e-6)


def test_the_printout_names_a_planted_kink():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 10, (4000, 2))
    sample = Sample.of(x, Binary.of(rng.random(4000) < 0.1 + 0.2 * np.maximum(x[:, 1] - 5, 0)))
    text = MARS().describe(MARS().fit(sample, {"degree": 1, "nprune": 2}, 0).form, sample.columns)
    first, second = text.splitlines()
    assert first.startswith("log odds = -2.")
    assert second.startswith("  + ")
    assert second.endswith(" × max(0, x1 - 5)")


def test_the_printout_names_levels():
    sample = binary_sample(3000)
    form = MARS().fit(sample, {"degree": 1, "nprune": None}, 0).form
    assert "× [site = nose]" in MARS().describe(form, sample.columns)


def test_random_settings_reach_three_quarters_of_the_unpruned_terms():
    sample = untied()
    settings = MARS().settings(sample, 300, np.random.default_rng(0))
    most = int(0.75 * len(forward_pass(sample, 1, None, 0.001).terms)) + 2
    assert {setting["degree"] for setting in settings} == {1, 2}
    assert {setting["nprune"] for setting in settings} == set(range(2, most + 1))
