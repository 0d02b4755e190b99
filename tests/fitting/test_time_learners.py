from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sequela.data.outcomes import CENSORED, COMPETING, EVENT, TimeToEvent
from sequela.data.sample import Sample
from sequela.fitting.splines import spline_basis
from sequela.fitting.survival.boosted_hazards import BoostedHazards
from sequela.fitting.survival.censoring import model_censoring
from sequela.fitting.survival.cox import AdditiveCox, CauseSpecificCox, FineGray
from sequela.fitting.survival.forest import CompetingRisksForest
from sequela.fitting.survival.weighted import CensoringWeighted
from sequela.fitting.trees.boosting import Boosting
from tests.time_samples import time_sample

BOOSTED = {"n_estimators": 60, "max_depth": 2, "learning_rate": 0.15, "reg_lambda": 10}
LEARNERS = {
    "cox": lambda basis: (CauseSpecificCox(basis), {}),
    "additive": lambda basis: (AdditiveCox(basis), {"sweeps": 80}),
    "fine_gray": lambda basis: (FineGray(basis), {}),
    "forest": lambda _: (
        CompetingRisksForest(),
        {"n_estimators": 40, "min_samples_leaf": 25, "max_features": 0.5},
    ),
    "boosted": lambda _: (BoostedHazards(), BOOSTED),
    "corrected": lambda basis: (
        BoostedHazards(start=(CauseSpecificCox(basis), {})),
        BOOSTED | {"n_estimators": 5},
    ),
    "weighted": lambda _: (CensoringWeighted(Boosting()), BOOSTED),
}
each_learner = pytest.mark.parametrize("make", LEARNERS.values(), ids=LEARNERS)


@each_learner
def test_risks_come_near_the_true_incidence_and_a_search_equals_a_fit(make):
    (sample, _), (new, truth) = time_sample(4000), time_sample(1500, seed=1)
    learner, setting = make(spline_basis(sample))
    form, search = learner.fit(sample, setting, 1).form, learner.search(sample, [setting], new.x, 1)
    risks = form.predict(new.x)
    assert form.width(6) == 2
    assert_allclose(risks.mean(axis=0), truth.mean(axis=0), atol=0.02)
    assert np.abs(risks - truth).mean() < 0.4 * np.abs(truth - truth.mean(axis=0)).mean()
    assert_allclose(search.predictions[0], risks, atol=1e-9)
    assert_allclose(search.form(0).predict(new.x), risks, atol=1e-9)


@pytest.mark.parametrize("name", ["cox", "fine_gray", "forest", "boosted"])
def test_counts_act_as_repeated_rows(name):
    sample, counts = time_sample(300, step=0.25)[0], np.random.default_rng(0).integers(1, 4, 300)
    learner, setting = LEARNERS[name](spline_basis(sample))
    counted, repeated = replace(sample, counts=counts), sample.take(np.repeat(np.arange(300), counts))
    assert_allclose(
        *(learner.fit(rows, setting, 1).form.predict(sample.x) for rows in (counted, repeated)), atol=1e-5
    )


AWKWARD = {
    "times of zero": lambda status, time: (status, np.where(time < 1, 0, time)),
    "one time": lambda status, time: (status, np.full(len(time), 2.0)),
    "no event": lambda status, time: (np.where(status == EVENT, CENSORED, status), time),
    "no event by the first horizon": lambda status, time: (status, time + 2 * (status == EVENT)),
    "one competing event": lambda status, time: (np.append(COMPETING, status[1:] == EVENT), time),
    "only events": lambda status, time: (np.full(len(time), EVENT), time),
    "follow-up short of the horizon": lambda status, time: (status, np.minimum(time, 4.0)),
}


@each_learner
@pytest.mark.parametrize("change", AWKWARD.values(), ids=AWKWARD)
def test_awkward_follow_up_gives_risks_that_never_fall(make, change):
    sample, _ = time_sample(80)
    sample = replace(
        sample, outcome=TimeToEvent.of(*change(sample.outcome.observed, sample.outcome.time), [2, 5])
    )
    learner, setting = make(spline_basis(sample))
    risks = learner.fit(sample, setting, 1).form.predict(
        np.vstack([sample.x, np.full((2, 6), [[np.nan], [1e9]])])
    )
    assert ((risks >= 0) & (risks <= 1)).all() and (np.diff(risks) >= 0).all()
    assert (risks[:, sample.outcome.targets.sum(axis=0) == 0] == 0).all()


def test_censoring_at_random_keeps_the_kaplan_meier_weights():
    sample, _ = time_sample(3000)
    assert model_censoring(sample) is sample


@pytest.mark.parametrize("strata", [1, 2])
def test_modelled_weights_stand_in_for_the_old_patients_who_are_lost(strata):
    sample, _ = time_sample(8000, censoring_by_age=True)
    outcome = replace(sample.outcome, censoring_strata=np.arange(8000) % strata).reweighted()
    young, old = sample.x[:, 0] <= 60, (sample.x[:, 0] > 60) & (sample.x[:, 0] <= 68)
    assert outcome.weights[old, 1].mean() < 0.9
    weights = model_censoring(replace(sample, outcome=outcome)).outcome.weights
    assert_allclose([weights[old].mean(axis=0), weights[young].mean(axis=0)], 1, atol=0.04)


def test_patients_too_recent_to_reach_the_horizon_do_not_inflate_the_weighted_risk():
    rng = np.random.default_rng(0)
    year, time = rng.integers(10, size=4000), rng.exponential(14, 4000)
    seen_for = 10 - year - rng.random(4000)
    outcome = TimeToEvent.of(time < seen_for, np.minimum(time, seen_for), [2, 5])
    weighted = model_censoring(Sample.of(year[:, None], outcome)).outcome
    assert_allclose(weighted.mean(), 1 - np.exp(-np.array([2, 5]) / 14), atol=0.02)


def test_repeated_rows_of_a_patient_are_no_evidence_that_censoring_depends_on_predictors():
    repeated = time_sample(200)[0].take(np.repeat(np.arange(200), 20))
    assert model_censoring(repeated) is repeated
