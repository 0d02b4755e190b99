"""What the learner's contract promises, for four classifiers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sequela.core.errors import LearnerError
from sequela.data.outcomes import Binary
from sequela.data.ranking import auc
from sequela.fitting.ctree import CTree
from sequela.fitting.evtree import EVTree
from sequela.fitting.mars import MARS
from sequela.fitting.svm import RadialSVM
from tests.samples import binary_sample, clinic, sample_from_frame

SETTINGS = {
    MARS(): {"degree": 2, "nprune": 10},
    CTree(): {"mincriterion": 0.5},
    EVTree(): {"alpha": 1.0},
    RadialSVM(): {"sigma": 0.03, "cost": 1.0},
}
each_learner = pytest.mark.parametrize("learner", SETTINGS, ids=lambda learner: learner.name)
NEW = binary_sample(1000, seed=9)


def predictions(learner, sample, x=NEW.x):
    form = learner.fit(sample, SETTINGS[learner], 1).form
    assert form.width(x.shape[1]) == 1
    return form.predict(x)[:, 0]


def weighted(sample, weights):
    return replace(sample, outcome=Binary.of(sample.y, weights))


@each_learner
def test_it_learns_from_an_untidy_table(learner):
    assert auc(predictions(learner, binary_sample(1500)), NEW.y, NEW.mass) > 0.64


@each_learner
def test_counts_act_as_repeated_rows_in_any_order(learner):
    rng = np.random.default_rng(0)
    sample, counts = binary_sample(300), rng.integers(1, 5, 300)
    repeated = sample.take(rng.permutation(np.repeat(np.arange(300), counts)))
    assert_allclose(predictions(learner, sample.counted(counts)), predictions(learner, repeated), atol=1e-7)


@each_learner
def test_rows_of_no_weight_play_no_part(learner):
    sample, kept = binary_sample(400), np.arange(400) % 3 > 0
    without = predictions(learner, sample.take(np.flatnonzero(kept)))
    assert_allclose(predictions(learner, weighted(sample, kept * 1.0)), without)
    with pytest.raises(LearnerError, match="weight of zero"):
        predictions(learner, weighted(sample, np.zeros(400)))


@each_learner
def test_weight_on_the_events_raises_the_predictions(learner):
    sample = binary_sample(500)
    heavier = predictions(learner, weighted(sample, 1 + 4 * sample.y))
    assert heavier.mean() > predictions(learner, sample).mean() + 0.15


@each_learner
def test_a_shared_search_gives_what_separate_fits_give(learner):
    sample = binary_sample(400)
    settings = learner.settings(sample, 6, np.random.default_rng(0))
    search = learner.search(sample, settings, NEW.x, 1)
    assert np.ptp(search.predictions, axis=0).max() > 0
    for number, setting in enumerate(settings):
        alone = learner.fit(sample, setting, 1).form.predict(NEW.x)
        assert_allclose(search.predictions[number], alone, atol=1e-9)
        assert_allclose(search.form(number).predict(NEW.x), alone, atol=1e-9)


def awkward_samples():
    frame, _ = clinic(600)
    events = np.arange(600) % 2
    useless = pd.DataFrame({"blank": np.nan, "constant": 0.1, "one_level": ["a"] * 600})
    yield pytest.param(frame[:2], events[:2], id="two rows")
    yield pytest.param(frame[:21], events[:21], id="barely enough to split")
    yield pytest.param(frame, np.arange(600) == 7, id="one event")
    yield pytest.param(frame, frame.age > 60, id="separable")
    yield pytest.param(useless, events, id="nothing varies")
    yield pytest.param(useless[["one_level"]], events, id="no dummy")
    yield pytest.param(frame.join(useless), events, id="some columns useless")
    yield pytest.param(frame.assign(code=(np.arange(600) // 2).astype(str)), events, id="300 levels")
    yield pytest.param(frame.assign(age=frame.age * 1e12, bmi=frame.bmi * 1e-12), events, id="extreme units")


@each_learner
@pytest.mark.parametrize(("frame", "events"), list(awkward_samples()))
def test_awkward_samples_give_finite_predictions_even_for_blanks_and_new_levels(learner, frame, events):
    sample = sample_from_frame(frame, Binary.of(np.asarray(events)))
    strangers = np.array([np.full(len(sample.codes), np.nan), np.maximum(sample.codes - 1, 0)])
    assert np.isfinite(predictions(learner, sample, np.vstack([sample.x, strangers]))).all()


@pytest.mark.parametrize("learner", [MARS(), CTree(), EVTree()], ids=lambda learner: learner.name)
@pytest.mark.parametrize("label", [0, 1])
def test_a_single_class_is_predicted_for_everyone(learner, label):
    sample = replace(binary_sample(100), outcome=Binary.of(np.full(100, label)))
    assert_allclose(predictions(learner, sample), label, atol=1e-6)


def test_the_support_vector_machine_refuses_a_single_class():
    with pytest.raises(LearnerError, match="same outcome"):
        predictions(RadialSVM(), replace(binary_sample(100), outcome=Binary.of(np.zeros(100))))
