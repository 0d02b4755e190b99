"""The area under the ROC curve, which tuning, importance and validation all use."""

import numpy as np

from sequela.core.arrays import Floats


def placements(scores: Floats, cases: Floats, controls: Floats) -> tuple[Floats, Floats]:
    """For each row, the weight of controls that score below it and of cases above it. Ties count half."""
    _, rank = np.unique(scores, return_inverse=True)
    tied_cases, tied_controls = np.bincount(rank, cases), np.bincount(rank, controls)
    controls_below = np.cumsum(tied_controls) - tied_controls / 2
    cases_above = tied_cases.sum() - np.cumsum(tied_cases) + tied_cases / 2
    return controls_below[rank], cases_above[rank]


def auc(scores: Floats, y: Floats, mass: Floats) -> float:
    """The weighted chance that a case scores above a control; NaN without both."""
    cases, controls = mass * y, mass * (1 - y)
    pairs = cases.sum() * controls.sum()
    return float(cases @ placements(scores, cases, controls)[0] / pairs) if pairs else np.nan
