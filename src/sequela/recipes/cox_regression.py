"""The comparator for time to event: cause-specific Cox regression, linear in the original columns."""

from sequela.core.errors import InputError
from sequela.data.folds import stratified_folds
from sequela.data.sample import Sample
from sequela.fitting.bases import linear_basis
from sequela.fitting.survival.causes import period_ends
from sequela.fitting.survival.cox import CauseSpecificCox
from sequela.model.forms.form import chain
from sequela.recipes.formula import predictors_of, write_formula
from sequela.recipes.recipe import SimpleModel
from sequela.runner.runner import Runner
from sequela.stacking.contest import Contest
from sequela.stacking.tuning import tune

FOLDS = 5
SUMS = ("event", "competing")
ONE_CAUSE = (
    "Add up the table's event hazards in the lines until the horizon, and call the total H.",
    "The risk by that horizon is 1 − exp(−H × exp(event sum)).",
)
TWO_CAUSES = (
    "Start with a risk of 0 and with S = 1, the chance of having had neither kind of event.",
    "For each line of the table in turn, let a = event hazard × exp(event sum) and "
    "b = competing hazard × exp(competing sum).",
    "Add S × (1 − exp(−a − b)) × a / (a + b) to the risk (0 if a is 0), and multiply S by exp(−a − b).",
    "The risk after a line is the risk until that line's time.",
)


def fit_cox_regression(sample: Sample, runner: Runner) -> SimpleModel:
    """A ridge model for each cause, so that every predictor stays in."""
    basis = linear_basis(sample)
    learner = CauseSpecificCox(basis)
    tuning = tune(
        [(learner, [{}])], sample, Contest(stratified_folds(sample, FOLDS, runner.rng("folds"))), runner
    )
    if tuning.failed:
        raise InputError(f"No regression can be fitted to {len(sample)} rows: {tuning.failed[learner.name]}.")
    rows = basis.affordable(sample, runner.rng("rows"))
    linear, to_risks = learner.parts(rows, {}, runner.seed("all rows"))
    sums = SUMS[: len(linear.intercepts)]
    table = [
        {"until": until, **{f"{cause} hazard": hazard for cause, hazard in zip(sums, hazards, strict=True)}}
        for until, hazards in zip(
            period_ends(rows, len(sums)).tolist(), to_risks.hazards.tolist(), strict=True
        )
    ]
    formula = write_formula(
        basis, sample.columns, linear, sums, TWO_CAUSES if len(sums) > 1 else ONE_CAUSE, table
    )
    return SimpleModel(
        chain(basis.form, linear, to_risks),
        tuning.tuned[learner.name].held_out[0],
        predictors_of(basis, sample.columns, linear),
        dict(formula),
    )
