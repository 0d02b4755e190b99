"""Standard errors that R has no like-for-like answer to, against leaving out each patient in turn."""

import numpy as np
from pytest import approx

from sequela.data.outcomes import TimeToEvent
from sequela.validation.decisions import net_benefit
from sequela.validation.measures import calibration_measures, error_measures, ranking_measures
from tests.validation.studies import observations, recorded

R = recorded("measures")
RISK, ROWS = np.array(R["risk"]), np.arange(240)
OUTCOME = TimeToEvent.of(R["time"]["status"], R["time"]["time"], [5], np.array(R["time"]["centre"]))


def measured(rows):
    seen, risk = observations(OUTCOME.take(rows), folds=rows % 3), RISK[rows]
    found = ranking_measures(seen, risk) | error_measures(seen, risk) | calibration_measures(seen, risk)
    return found | {"net_benefit": net_benefit(seen, risk >= 0.3, 0.3)}


def test_standard_errors_match_the_jackknife_with_folds_and_censoring_strata():
    """The jackknife is known to run a few per cent high at this size."""
    left_out = [measured(np.delete(ROWS, row)) for row in ROWS]
    for measure, statistic in measured(ROWS).items():
        jackknife = np.std([found[measure].value for found in left_out]) * np.sqrt(len(ROWS) - 1)
        assert statistic.variance**0.5 == approx(jackknife, rel=0.05), measure
