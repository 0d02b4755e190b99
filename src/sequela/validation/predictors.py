"""What the folds' models make of each original column: permutation importance and effect curves."""

from dataclasses import dataclass

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.data.sample import Sample
from sequela.fitting.preparation import typical_values
from sequela.model.forms.form import Form, block_rows
from sequela.model.plan import plan_of
from sequela.runner.runner import Runner
from sequela.validation.disclosure import curve, inner_range, round_grid
from sequela.validation.estimates import student_interval
from sequela.validation.facts import Effect, Importance
from sequela.validation.held_out import HeldOutFold
from sequela.validation.levels import named_levels
from sequela.validation.measures import proper_score
from sequela.validation.observations import Observations

MOST_COLUMNS = 60
MOST_SHUFFLES = 5
# The budget of predictions grows with the cohort, as the time to fit does, and shrinks for a wide table.
PREDICTIONS, PREDICTIONS_PER_ROW, MOST_CELLS = 30_000, 4, 60_000_000
FEWEST_ROWS, SCREENING_ROWS = 200, 2000
EFFECT_COLUMNS, EFFECT_MODELS, EFFECT_ROWS, EFFECT_POINTS = 8, 5, 50, 12


@dataclass(frozen=True, eq=False)
class _Edits:
    """A model, some rows, and for each edit the column to overwrite and the rows' new values."""

    form: Form
    rows: Ints
    columns: Ints
    values: Floats


def _predict_edited(x: Floats, edits: _Edits, seed: int) -> Floats:
    """edits × rows × h. Each distinct edited row is predicted once, and many edits change nothing."""
    own = x[edits.rows, edits.columns[:, None]]
    values, columns, rows = np.broadcast_arrays(edits.values, edits.columns[:, None], edits.rows)
    is_changed = (values != own) & ~(np.isnan(values) & np.isnan(own))
    value = np.unique(values, return_inverse=True)[1].reshape(own.shape)
    edit = np.where(is_changed, 1 + value * x.shape[1] + columns, 0)
    _, first, place = np.unique(edit * len(x) + rows, return_index=True, return_inverse=True)
    parts, step = [], block_rows(x.shape[1])
    for start in range(0, len(first), step):
        block = np.unravel_index(first[start : start + step], own.shape)
        copies = x[rows[block]]
        copies[np.arange(len(copies)), columns[block]] = values[block]
        parts.append(plan_of(edits.form)(copies))
    return np.concatenate(parts)[place.reshape(own.shape)]


def permutation_importance(
    sample: Sample,
    folds: list[HeldOutFold],
    seen: Observations,
    predicted: Floats,
    horizon: int,
    runner: Runner,
) -> tuple[list[Importance], list[str]]:
    """The rise in held-out loss when a column takes another patient's value, and notes on any caps."""
    rng = runner.rng("shuffles")
    used = {name for fold in folds for name in fold.predictors}
    candidates = np.flatnonzero([name in used or not used for name in sample.names])
    drawn = rng.permutation(len(seen))[:SCREENING_ROWS]
    columns = most_related(sample.take(seen.rows[drawn]), predicted[drawn], candidates)[:MOST_COLUMNS]
    budget = min(max(PREDICTIONS, PREDICTIONS_PER_ROW * len(sample)), MOST_CELLS // len(sample.columns))
    most_rows = max(budget // len(columns), FEWEST_ROWS)
    some = seen.across_centres().where(rng.permutation(len(seen)) < most_rows)
    if some.status != "estimated":
        return [], ["There were too few events among the rows drawn to measure the importance of predictors."]
    edited = np.repeat(columns, np.clip(most_rows // len(some), 1, MOST_SHUFFLES))
    values = sample.x[rng.choice(seen.rows, (len(edited), len(some))), edited[:, None]]
    tasks = {
        str(k): _Edits(form, some.rows[fold], edited, values[:, fold])
        for k, fold in enumerate(some.by_fold)
        if (form := folds[some.folds[fold[0]]].form)
    }
    shuffled = np.empty_like(values)
    for fold, result in zip(some.by_fold, runner.map(_predict_edited, sample.x, tasks).values(), strict=True):
        shuffled[:, fold] = result[..., horizon]
    intact = proper_score(some, predicted[np.searchsorted(seen.entries, some.entries)])
    rises = {j: proper_score(some, *shuffled[edited == j]) - intact for j in columns.tolist()}
    found: list[Importance] = [
        {"column": sample.columns[j].name, "loss_increase": student_interval(rises[j])}
        for j in sorted(rises, key=lambda j: -rises[j].value)
    ]
    notes = []
    if len(columns) < len(candidates):
        notes.append(f"Importance is for the {len(columns)} predictors most related to the predictions.")
    if most_rows < len(seen):
        notes.append(f"Importance was measured on {most_rows:,} held-out rows drawn at random.")
    return found, notes


def most_related(sample: Sample, scores: Floats, candidates: Ints) -> Ints:
    """The columns in order of how much of the scores' variance each explains on its own."""
    scores, typical = scores - scores.mean(), typical_values(sample)
    explained = np.empty(len(candidates))
    for k, j in enumerate(candidates):
        values = np.nan_to_num(sample.x[:, j], nan=typical[j])
        if sample.codes[j]:
            sums, sizes = np.bincount(values.astype(int), scores), np.bincount(values.astype(int))
            by_chance = (np.count_nonzero(sizes) - 2) * scores.var()
            explained[k] = (sums**2 / np.maximum(sizes, 1)).sum() - by_chance
        else:
            explained[k] = (values @ scores) ** 2 / (len(values) * values.var() or np.inf)
    return candidates[np.argsort(-explained, kind="stable")]


def effect_curves(
    sample: Sample, folds: list[HeldOutFold], ranked: list[Importance], runner: Runner
) -> list[Effect]:
    """Partial dependence on the most important columns."""
    columns = [sample.names.index(found["column"]) for found in ranked[:EFFECT_COLUMNS]]
    settings = {j: setting for j in columns if len((setting := _settings(sample, j))[0]) > 1}
    if not settings:
        return []
    edited = np.concatenate([np.full(len(values), j) for j, (values, _) in settings.items()])
    values = np.concatenate([values for values, _ in settings.values()])[:, None]
    rows = runner.rng("rows").permutation(len(sample))[:EFFECT_ROWS]
    forms = [fold.form for fold in folds if fold.form][:EFFECT_MODELS]
    tasks = {str(k): _Edits(form, rows, edited, values) for k, form in enumerate(forms)}
    means = np.array([p[..., -1].mean(axis=1) for p in runner.map(_predict_edited, sample.x, tasks).values()])
    effects: list[Effect] = []
    for j, (points, labels) in settings.items():
        own, column = means[:, edited == j], sample.columns[j]
        band = (own.min(axis=0), own.max(axis=0)) if len(forms) > 1 else ()
        line = curve(np.arange(len(points)) if labels else points, own.mean(axis=0), *band)
        effects.append({"column": column.name, "unit": column.unit, "labels": labels, "curve": line})
    return effects


def _settings(sample: Sample, column: int) -> tuple[Floats, list[str]]:
    """The values to try, and their labels: the commonest levels, or round numbers in the middle 90%."""
    values, levels = sample.x[:, column], named_levels(sample, column)
    if levels is None:
        return round_grid(*inner_range(values[~np.isnan(values)], 0.05), EFFECT_POINTS), []
    common = sorted(sorted(levels, key=lambda level: -np.count_nonzero(values == level))[:EFFECT_POINTS])
    return np.array(common), [levels[level] for level in common]
