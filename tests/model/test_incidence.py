import numpy as np
from numpy.testing import assert_allclose

from sequela.model.forms.incidence import Incidence


def test_under_constant_hazards_the_incidence_is_the_textbook_one():
    rates, times = np.array([0.2, 0.05]), np.array([0.5, 0.5, 2, 3, 7])
    form = Incidence(np.diff(times, prepend=0)[:, None] * rates, np.array([2, 4]))
    x = np.random.default_rng(0).normal(0, 8, (100, 2))
    own, total = rates[0] * np.exp(x[:, :1]), np.exp(x) @ rates[:, None]
    assert_allclose(form(x), own / total * -np.expm1(-total * [2, 7]), rtol=1e-12)
