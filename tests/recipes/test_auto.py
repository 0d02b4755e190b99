import dataclasses
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sequela.core.archive import read_archive, write_archive
from sequela.core.errors import LearnerError
from sequela.data.outcomes import Binary, Score
from sequela.data.sample import Sample
from sequela.fitting.bases import linear_basis
from sequela.fitting.penalised import PenalisedRegression
from sequela.recipes.auto.options import AutoOptions
from sequela.recipes.auto.recipe import fit
from sequela.recipes.auto.size import inner_folds
from sequela.recipes.regression import fit_regression
from sequela.runner.runner import Runner, open_runner
from tests.samples import binary_sample, clinic, score_sample

NORMAL, QUICK = AutoOptions(), AutoOptions(effort="quick")


class Broken(PenalisedRegression):
    def search(self, *_):
        raise LearnerError("it broke")


def noise(rows, columns):
    rng = np.random.default_rng(0)
    return Sample.of(rng.normal(size=(rows, columns)), Score.of(rng.normal(size=rows)))


@pytest.mark.parametrize("make", [score_sample, binary_sample])
def test_the_stack_is_nearer_than_regression_to_a_truth_with_a_step(make):
    sample, new, (_, truth) = make(1500, blanks=0), make(2000, 1, blanks=0), clinic(2000, 1, blanks=0)
    truth = 1 / (1 + np.exp(-truth)) if sample.outcome.is_risk else truth
    stack = fit(sample, NORMAL, Runner())
    ours, linear = (
        np.mean((model.form(new.x)[:, 0] - truth) ** 2) for model in (stack, fit_regression(sample, Runner()))
    )

    assert ours < 0.6 * linear
    assert not stack.dropped
    assert sum(stack.members.values()) == pytest.approx(1)
    assert json.dumps(stack.details, allow_nan=False)


def test_on_pure_noise_it_predicts_close_to_the_mean():
    sample = noise(500, 20)

    predictions = fit(sample, NORMAL, Runner()).form(np.random.default_rng(1).normal(size=(1000, 20)))

    assert np.sqrt(np.mean((predictions - sample.y.mean()) ** 2)) < 0.1


def test_two_workers_and_a_stored_copy_predict_the_same(tmp_path):
    sample = binary_sample(150)
    with open_runner(1, workers=1) as one, open_runner(1, workers=2) as two:
        alone = fit(sample, NORMAL, one)
        write_archive(tmp_path / "stack", {}, fit(sample, NORMAL, two))
    stored = read_archive(tmp_path / "stack").form

    assert stored.width(6) == 1
    assert_array_equal(stored(sample.x), alone.form(sample.x))


def test_no_stored_array_holds_a_patients_odd_or_extreme_value():
    sample = score_sample(120)
    sample.x[:2, 1] = planted = 987.654, 26.04321
    parts = list(fit(sample, NORMAL, Runner()).form.walk())
    fields = [getattr(part, field.name) for part in parts for field in dataclasses.fields(part)]
    fields += [part.bins.cuts for part in parts if hasattr(part, "bins")]
    stored = np.concatenate([field.ravel() for field in fields if isinstance(field, np.ndarray)])
    scale = linear_basis(sample).form.steps[-1]
    unscaled = stored / scale.factors[1] + scale.centres[1]

    assert not any(part.keeps_rows for part in parts)
    assert np.abs(np.append(stored, unscaled)[:, None] - planted).min() > 1e-5


def test_max_predictors_limits_what_the_model_reads_and_always_keep_counts_towards_it():
    sample = score_sample(400)
    stack = fit(sample, AutoOptions(effort="quick", max_predictors=3), Runner(), ("ward",))
    blanked = np.where(np.isin(sample.names, stack.predictors), sample.x, np.nan)

    assert len(stack.predictors) == 3
    assert {"age", "ward"} <= set(stack.predictors)
    assert_array_equal(stack.form(blanked), stack.form(sample.x))


def test_choosing_among_many_noise_columns_does_not_flatter_the_held_out_predictions():
    sample = noise(100, 500)

    stack = fit(sample, AutoOptions(effort="quick", max_predictors=5), Runner())

    assert sample.outcome.loss(stack.held_out).mean() > 0.95 * sample.y.var()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("events", [1, 3])
def test_a_handful_of_events_gives_modest_risks(events):
    sample = dataclasses.replace(noise(30, 5), outcome=Binary.of(np.arange(30) < events))

    risks = fit(sample, NORMAL, Runner()).form(np.random.default_rng(1).normal(size=(200, 5)))

    assert events / 60 < risks.mean() < events / 15
    assert risks.min() > 0.001


@pytest.mark.filterwarnings("error")
def test_constant_and_blank_columns_give_the_mean():
    sample = dataclasses.replace(noise(100, 2), x=np.tile([3.0, np.nan], (100, 1)))

    assert_allclose(fit(sample, NORMAL, Runner()).form(np.eye(2)), sample.y.mean(), atol=0.03)


def test_a_failed_candidate_is_dropped_with_its_reason_unless_none_is_left():
    sample = score_sample(100)
    sound = PenalisedRegression(linear_basis(sample))
    broken = Broken(sound.basis, name="broken", title="Broken")

    stack = fit(sample, QUICK, Runner(), candidates=[sound, broken])

    assert (stack.members, stack.dropped) == ({sound.title: 1}, {"Broken": "it broke"})
    with pytest.raises(LearnerError, match=r"every candidate failed \(Broken: it broke\)"):
        fit(sample, QUICK, Runner(), candidates=[broken])


@pytest.mark.parametrize(("rows", "rate", "folds"), [(40_000, 0.5, 5), (60_000, 0.5, 3), (60_000, 0.02, 5)])
def test_only_a_cohort_with_many_rows_and_many_events_gets_fewer_inner_folds(rows, rate, folds):
    sample = Sample.of(np.zeros((rows, 1)), Binary.of(np.arange(rows) < rate * rows))
    assert inner_folds(sample, "normal") == folds
