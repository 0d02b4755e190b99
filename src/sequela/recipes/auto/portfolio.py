"""The candidates for a score or a yes/no outcome."""

import numpy as np

from sequela.data.sample import Sample
from sequela.fitting.bases import linear_basis
from sequela.fitting.bayesian.additive import AdditiveModel
from sequela.fitting.penalised import PenalisedRegression
from sequela.fitting.splines import spline_basis
from sequela.stacking.tuning import Candidate


def portfolio(sample: Sample, effort: str) -> list[Candidate]:
    penalised = PenalisedRegression(linear_basis(sample))
    return [
        (penalised, penalised.settings(sample, 24, np.random.default_rng(0))),
        (AdditiveModel(spline_basis(sample)), [{"sweeps": 240}]),
    ]
