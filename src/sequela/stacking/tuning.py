"""Choosing each candidate's setting on shared inner folds."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sequela.core.archive import stored
from sequela.core.arrays import Floats, Ints
from sequela.core.errors import LearnerError
from sequela.data.ranking import auc
from sequela.data.sample import Sample
from sequela.fitting.learner import Fitted, Learner, Setting
from sequela.model.forms.form import Form, average, chain
from sequela.runner.runner import Runner
from sequela.stacking.contest import Contest
from sequela.stacking.racing import stages, still_in_the_race


@stored
@dataclass(frozen=True, eq=False)
class Tuned:
    """A candidate at its best setting."""

    name: str
    title: str
    setting: Setting
    held_out: Floats
    """repeats × n × h."""
    fold_losses: Floats
    """The mean loss in each fold, or 1 − AUC. Having been chosen as the best, it is optimistic."""
    loss: float
    fitted: Fitted | None = None

    @property
    def form(self) -> Form:
        assert self.fitted, "only a refitted or averaged candidate has a form"
        return self.fitted.form


@dataclass(eq=False)
class Tuning:
    tuned: dict[str, Tuned] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    """Candidate → why it was dropped."""

    def add(self, name: str, result: Tuned | str) -> None:
        if isinstance(result, str):
            self.failed[name] = result
        else:
            self.tuned[name] = result

    def dropped(self, learners: Iterable[Learner], noun: str) -> dict[str, str]:
        """Title → why it was dropped. If none is left, that is a `LearnerError`."""
        dropped = {one.title: self.failed[one.name] for one in learners if one.name in self.failed}
        if not self.tuned:
            reasons = "; ".join(f"{title}: {reason}" for title, reason in dropped.items())
            raise LearnerError(f"every {noun} failed ({reasons})")
        return dropped


Candidate = tuple[Learner, list[Setting]]
Scored = tuple[Floats, Floats]
"""One fold's predictions under each setting, and their losses."""


def draw_settings(learners: Sequence[Learner], sample: Sample, count: int, runner: Runner) -> list[Candidate]:
    """Each learner with its random settings, less duplicates. A learner that fails here gets none."""
    tasks = {learner.name: (learner, count) for learner in learners}
    drawn = runner.scope("settings").map(_draw, sample, tasks)
    return [(learner, drawn[learner.name]) for learner in learners]


def tune(candidates: Sequence[Candidate], sample: Sample, contest: Contest, runner: Runner) -> Tuning:
    """Find each candidate's best setting and its held-out predictions. `refit` then makes the members."""
    trials = {learner.name: _Trial(learner, settings, sample, contest) for learner, settings in candidates}
    for stage in stages(len(contest.folds)) if contest.race else [range(len(contest.folds))]:
        tasks = {
            f"{name} fold {fold} batch {number}": (
                trial.learner,
                [trial.settings[k] for k in batch],
                fold,
                batch,
            )
            for name, trial in trials.items()
            for number, batch in enumerate(trial.batches())
            for fold in stage
        }
        scope = runner.scope(f"from fold {stage.start}", len(stage) / len(contest.folds))
        for task, result in scope.map(_search_fold, (sample, contest), tasks).items():
            learner, _, fold, batch = tasks[task]
            trials[learner.name].record(fold, batch, result)
        if stage.stop < len(contest.folds):
            for trial in trials.values():
                trial.drop_beaten(stage.stop)
    tuning = Tuning()
    for name, trial in trials.items():
        tuning.add(name, trial.winner())
    return tuning


def refit(
    tuning: Tuning, learners: Sequence[Learner], sample: Sample, contest: Contest, runner: Runner
) -> Tuning:
    """Fit these learners' winning settings on all rows."""
    tasks = {one.name: (one, tuning.tuned[one.name]) for one in learners if one.name in tuning.tuned}
    refitted = Tuning(failed=dict(tuning.failed))
    for name, result in runner.map(_refit, (sample, contest), tasks).items():
        refitted.add(name, result)
    return refitted


def tune_and_average(
    candidates: Sequence[Candidate], sample: Sample, contest: Contest, runner: Runner
) -> Tuning:
    """Tune each candidate, and make the mean of its fold models the member, so that nothing is refitted."""
    families: dict[str, list[Candidate]] = defaultdict(list)
    for learner, settings in candidates:
        if settings:
            families[learner.family or learner.name].append((learner, settings))
    folds = range(len(contest.folds))
    tasks = {f"{name} fold {fold}": (family, fold) for name, family in families.items() for fold in folds}
    trials = {learner.name: _Trial(learner, settings, sample, contest) for learner, settings in candidates}
    forms: dict[str, list[list[Form]]] = defaultdict(list)
    for task, results in runner.map(_search_family, (sample, contest), tasks).items():
        for name, (result, own_forms) in results.items():
            trials[name].record(tasks[task][1], list(range(len(trials[name].settings))), result)
            forms[name].append(own_forms)
    tuning = Tuning()
    for name, trial in trials.items():
        if not isinstance(winner := trial.winner(), str):
            best = trial.settings.index(winner.setting)
            winner = replace(winner, fitted=Fitted(average([of_fold[best] for of_fold in forms[name]])))
        tuning.add(name, winner)
    return tuning


class _Trial:
    """One candidate's search so far."""

    def __init__(self, learner: Learner, settings: list[Setting], sample: Sample, contest: Contest) -> None:
        self.learner, self.settings, self.sample, self.contest = learner, settings, sample, contest
        self.alive = np.ones(len(settings), dtype=bool)
        self.losses = np.full((len(settings), len(contest.folds)), np.nan)
        self.predictions: dict[int, dict[int, Floats]] = defaultdict(dict)
        self.reason = "it has no setting to try on these rows"

    def batches(self) -> list[list[int]]:
        batches: dict[Hashable, list[int]] = defaultdict(list)
        for k in np.flatnonzero(self.alive).tolist():
            batches[self.learner.shared_work(self.settings[k])].append(k)
        return list(batches.values())

    def record(self, fold: int, batch: list[int], result: Scored | str) -> None:
        if isinstance(result, str):
            self.alive[batch], self.reason = False, result
            return
        predictions, self.losses[batch, fold] = result
        for k, values in zip(batch, predictions, strict=True):
            self.predictions[k][fold] = values
            if not np.isfinite(values).all():
                self.alive[k], self.reason = False, "it gave missing or infinite predictions"

    def drop_beaten(self, folds_done: int) -> None:
        if self.alive.any():
            self.alive[self.alive] = still_in_the_race(self.losses[self.alive, :folds_done])
        self.predictions = defaultdict(dict, {k: v for k, v in self.predictions.items() if self.alive[k]})

    def mean_losses(self) -> Floats:
        # A fold without both classes has no AUC under any setting, and so takes no part.
        scored = ~np.isnan(self.losses)
        sizes = scored * self._fold_sizes()
        means = (np.where(scored, self.losses, 0) * sizes).sum(axis=1) / np.maximum(sizes.sum(axis=1), 1)
        return np.where(self.alive, means, np.inf)

    def _fold_sizes(self) -> Ints:
        by_rows = self.contest.criterion == "loss"
        return np.array([self.sample.counts[f.held_out].sum() if by_rows else 1 for f in self.contest.folds])

    def winner(self) -> Tuned | str:
        if not self.alive.any():
            return self.reason
        means = self.mean_losses()
        best = int(means.argmin())
        held_out = np.empty((self.contest.folds[-1].repeat + 1, *self.sample.outcome.weights.shape))
        for number, fold in enumerate(self.contest.folds):
            held_out[fold.repeat, fold.held_out] = self.predictions[best][number]
        name, title = self.learner.name, self.learner.title
        return Tuned(name, title, self.settings[best], held_out, self.losses[best], float(means[best]))


def _reason(error: Exception) -> str:
    if isinstance(error, MemoryError | OSError):
        # Dropping a member for want of memory or disk would make the model depend on the machine.
        raise error
    return str(error) if isinstance(error, LearnerError) else f"{type(error).__name__}: {error}"


def _draw(sample: Sample, task: tuple[Learner, int], seed: int) -> list[Setting]:
    try:
        drawn = task[0].settings(sample, task[1], np.random.default_rng(seed))
    except LearnerError:
        return []
    return list({repr(setting): setting for setting in drawn}.values())


def _scored(predictions: Floats, sample: Sample, contest: Contest, fold: int) -> Scored:
    rows = contest.folds[fold].held_out
    if contest.criterion == "auc":
        y, mass = sample.y[rows], sample.mass[rows]
        return predictions, np.array([1 - auc(values[:, -1], y, mass) for values in predictions])
    shares = sample.counts[rows] / sample.counts[rows].sum()
    return predictions, sample.outcome.take(rows).loss(predictions) @ shares


def _search_fold(
    shared: tuple[Sample, Contest], task: tuple[Learner, list[Setting], int, list[int]], seed: int
) -> Scored | str:
    (sample, contest), (learner, settings, fold, _) = shared, task
    new_x = sample.x[contest.folds[fold].held_out]
    try:
        predictions = learner.search(contest.training_rows(sample, fold), settings, new_x, seed).predictions
    except Exception as error:
        return _reason(error)
    return _scored(predictions, sample, contest, fold)


def _search_family(
    shared: tuple[Sample, Contest], task: tuple[list[Candidate], int], seed: int
) -> dict[str, tuple[Scored | str, list[Form]]]:
    """Which setting wins is known only after all folds, so each one's form is returned."""
    (sample, contest), (family, fold) = shared, task
    rows, new_x = contest.training_rows(sample, fold), sample.x[contest.folds[fold].held_out]
    results: dict[str, tuple[Scored | str, list[Form]]] = {}
    for learner, settings in family:
        try:
            search = learner.search(rows, settings, new_x, seed)
            assert search.form, "its fold models cannot be kept"
            forms = [search.form(k) for k in range(len(settings))]
        except Exception as error:
            results[learner.name] = _reason(error), []
        else:
            results[learner.name] = _scored(search.predictions, sample, contest, fold), forms
    return results


def _refit(shared: tuple[Sample, Contest], task: tuple[Learner, Tuned], seed: int) -> Tuned | str:
    (sample, contest), (learner, tuned) = shared, task
    try:
        rows = contest.training_rows(sample, None)
        fitted, held_out = learner.fit(rows, tuned.setting, seed), tuned.held_out
        calibration = learner.calibration(rows, held_out)
    except Exception as error:
        return f"its final fit failed: {_reason(error)}"
    if calibration:
        fitted = replace(fitted, form=chain(fitted.form, calibration))
        held_out = np.stack([calibration(repeat) for repeat in held_out])
    return replace(tuned, fitted=fitted, held_out=held_out)
