import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression

from sequela.core.archive import read_archive, write_archive
from sequela.core.errors import InputError, LearnerError
from sequela.data.cohort import Cohort
from sequela.data.folds import stratified_folds
from sequela.data.outcomes import Score
from sequela.data.sample import Sample
from sequela.fitting.bayesian_ridge import BayesianRidge
from sequela.fitting.nearest_neighbours import NearestNeighbours
from sequela.model.forms.form import Member
from sequela.recipes.develop import Procedure
from sequela.recipes.stacknet import regressors
from sequela.recipes.stacknet.options import StackNetOptions
from sequela.recipes.stacknet.recipe import fit
from sequela.runner.progress import Share
from sequela.runner.runner import Runner, open_runner
from sequela.validation.cross_validation import cross_validate
from sequela.validation.held_out import MEAN, RECIPE
from sequela.validation.splits import Split
from tests.samples import binary_sample, clinic, score_sample

QUICK = StackNetOptions(settings=3, folds=3, impute_within=("sex", "age"))
SIX = ["knn", "random_forest", "gaussian_process", "bayesian_ridge", "xgboost", "extra_trees"]
TRAINING, NEW = score_sample(250), score_sample(500, seed=1)


class Failing(BayesianRidge):
    name, title = "failing", "Failing"

    def search(self, *_):
        raise LearnerError("it cannot")


@pytest.fixture(scope="module")
def stack():
    return fit(TRAINING, QUICK, Runner(), always_keep=("ward",))


def test_the_stack_and_each_comparator_find_the_signal(stack):
    signal = clinic(500, seed=1)[1]
    assert list(stack.comparators) == ["linear_regression", *SIX, "typical_stacknet"]
    models = (stack, *stack.comparators.values())
    missed = [np.mean((model.form.predict(NEW.x)[:, 0] - signal) ** 2) / signal.var() for model in models]
    assert missed[0] < 0.4 and max(missed) < 0.6


def test_the_details_place_each_regressor_once_and_weigh_only_the_top(stack):
    *lower, top = json.loads(json.dumps(stack.details, allow_nan=False))["layers"]
    assert sorted(one["name"] for layer in (*lower, top) for one in layer) == sorted(SIX)
    assert all(one["weight"] is None for layer in lower for one in layer)
    assert sum(one["weight"] for one in top) == pytest.approx(1)
    named = {part.name for part in stack.form.walk() if isinstance(part, Member)}
    assert named == {*stack.members, "Group means"}


def test_forcing_a_category_forces_all_its_columns(stack):
    forced = [vote["column"] for vote in stack.details["votes"] if vote["forced"] and vote["kept"]]
    assert forced == ["ward = A", "ward = B", "ward = C"]


def test_the_model_depends_on_its_listed_predictors_alone(stack):
    assert set(stack.predictors) == {"age", "bmi", "sex", "site", "ward"}
    altered = NEW.x.copy()
    altered[:, TRAINING.names.index("noise")] = 99
    assert_array_equal(stack.form.predict(altered), stack.form.predict(NEW.x))


def test_a_stored_stack_and_one_row_alone_predict_the_same(stack, tmp_path):
    write_archive(tmp_path / "stack", {}, stack)
    form = read_archive(tmp_path / "stack").form
    x = np.vstack([NEW.x[:20], np.full(6, np.nan), [60, 25, 2, 4, 0, 3]])
    assert form.width(6) == 1 and np.isfinite(form(x)).all()
    assert_allclose(np.vstack([form(row[None]) for row in x]), stack.form(x))


def test_two_workers_give_the_same_model_and_report_steady_progress(stack):
    steps = []
    with open_runner(1, 2, progress=Share(steps.append)) as runner:
        again = fit(TRAINING, QUICK, runner, always_keep=("ward",))
    assert_array_equal(again.form.predict(NEW.x), stack.form.predict(NEW.x))
    assert sum(steps) == pytest.approx(1) and max(steps) < 0.3


def test_linear_regression_sees_the_kept_columns():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(120, 12))
    y = x[:, 4] - x[:, 9] + rng.normal(size=120)
    stack = fit(Sample.of(x, Score.of(y)), StackNetOptions(), Runner(), candidates=[BayesianRidge()])
    kept = x[:, [vote["kept"] for vote in stack.details["votes"]]]
    assert_allclose(
        stack.comparators["linear_regression"].form(x)[:, 0], LinearRegression().fit(kept, y).predict(kept)
    )


def test_the_typical_stacknet_has_the_named_regressor_on_top():
    options = QUICK.model_copy(update={"typical_top": "knn"})
    stack = fit(TRAINING, options, Runner(), candidates=[NearestNeighbours(), BayesianRidge()])
    named = [
        part.name for part in stack.comparators["typical_stacknet"].form.walk() if isinstance(part, Member)
    ]
    assert named == ["Group means", "Bayesian ridge", "k-nearest neighbours"]


def test_a_failing_regressor_is_dropped_with_its_reason():
    stack = fit(TRAINING, QUICK, Runner(), candidates=[Failing(), NearestNeighbours()])
    assert stack.dropped == {"Failing": "it cannot"} and stack.members == {"k-nearest neighbours": 1}
    with pytest.raises(LearnerError, match="Failing: it cannot"):
        fit(TRAINING, QUICK, Runner(), candidates=[Failing()])


def test_racing_and_a_want_of_patients_are_stated(monkeypatch):
    monkeypatch.setattr(regressors, "RACE_ABOVE_ROWS", 100)
    four_patients = replace(TRAINING, groups=np.arange(250) % 4)
    notes = fit(four_patients, StackNetOptions(), Runner(), candidates=[NearestNeighbours()]).notes
    assert "fewer than 5 inner folds" in notes[0] and "beaten settings" in notes[1]


@pytest.mark.parametrize("rows", [2, 3, 8])
def test_a_handful_of_rows_still_gives_a_model(rows):
    stack = fit(score_sample(rows), QUICK, Runner())
    assert not stack.dropped and np.isfinite(stack.form.predict(NEW.x)).all()


def test_a_constant_outcome_is_predicted_as_it_is():
    constant = replace(TRAINING, outcome=Score.of(np.full(250, 50.1)))
    assert_allclose(fit(constant, QUICK, Runner()).form.predict(NEW.x), 50.1)


def test_a_wrong_outcome_type_or_column_name_is_refused():
    with pytest.raises(InputError, match="scores only"):
        fit(binary_sample(50), QUICK, Runner())
    with pytest.raises(InputError, match="impute_within names 'stage'"):
        fit(TRAINING, StackNetOptions(impute_within=("stage",)), Runner())


def test_noise_in_300_columns_looks_predictable_inside_the_recipe_but_not_in_validation():
    rng = np.random.default_rng(0)
    sample = Sample.of(rng.normal(size=(200, 300)), Score.of(rng.normal(size=200)))
    splits = [Split(str(k), fold) for k, fold in enumerate(stratified_folds(sample, 2, rng))]
    procedure = Procedure("stacknet", StackNetOptions(settings=3, folds=3))
    validated = cross_validate(Cohort("noise", sample, np.arange(1, 201)), procedure, splits, Runner())

    def outer_error(model):
        errors = [fold.predictions[model][:, 0] - sample.y[fold.rows] for fold in validated.held_out.folds]
        return np.sqrt(np.mean(np.concatenate(errors) ** 2))

    inner_error = min(one["inner_score"] for one in validated.final.stack.details["layers"][-1])
    assert inner_error < outer_error(MEAN) <= outer_error(RECIPE)
