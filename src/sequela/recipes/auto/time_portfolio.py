"""The candidates for time to event."""

from sequela.data.sample import Sample
from sequela.fitting.splines import spline_basis
from sequela.fitting.survival.cox import AdditiveCox, CauseSpecificCox
from sequela.stacking.tuning import Candidate


def time_portfolio(sample: Sample, effort: str) -> list[Candidate]:
    basis = spline_basis(sample)
    return [(CauseSpecificCox(basis), [{}]), (AdditiveCox(basis), [{"sweeps": 240}])]
