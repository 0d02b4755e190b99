"""Logistic model trees as a learner: six trees are grown once, and serve every number of iterations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.data.columns import Column
from sequela.data.folds import Fold, stratified_folds
from sequela.data.sample import Sample
from sequela.fitting.branching.pruning import fuse_leaves, prune
from sequela.fitting.branching.rows import code_rows
from sequela.fitting.learner import Fitted, Learner, Search, Setting
from sequela.fitting.lmt.growth import grow_tree
from sequela.fitting.lmt.logitboost import Arranged, arrange, fit_models, held_out_errors
from sequela.fitting.lmt.pruning import Trial, best_alpha, critical_alphas, errors_saved
from sequela.fitting.preparation import fill, one_hot, standardise
from sequela.fitting.printout import tree_text
from sequela.fitting.weighed import weighed_rows
from sequela.model.forms.basis import EQUALS, Scale, Terms
from sequela.model.forms.decision_tree import DecisionTree
from sequela.model.forms.form import Form, chain
from sequela.model.forms.leaf_models import LeafModels
from sequela.model.forms.linear import Link

FOLDS = 5
MOST_SEARCHED_ITERATIONS = 100
MOST_ITERATIONS, PATIENCE = 200, 50


@dataclass(frozen=True)
class LMT(Learner):
    """Landwehr, Hall and Frank's logistic model tree (2005), with the defaults of Weka's LMT.

    The setting `iterations` is the number of LogitBoost steps in each node; None chooses it at the root by
    cross-validation. Blanks become the mean or the commonest level.
    """

    name = "lmt"
    title = "Logistic model tree"

    min_instances: int = 15
    """Only larger nodes are split."""

    def settings(self, sample: Sample, count: int, rng: np.random.Generator) -> list[Setting]:
        return [{"iterations": int(n)} for n in rng.integers(1, MOST_SEARCHED_ITERATIONS + 1, count)]

    def fit(self, sample: Sample, setting: Setting, seed: int) -> Fitted:
        return Fitted(self._forms(sample, [setting], seed)[0])

    def search(self, sample: Sample, settings: list[Setting], new_x: Floats, seed: int) -> Search:
        forms = self._forms(sample, settings, seed)
        return Search.of(forms, new_x)

    def describe(self, form: Form, columns: Sequence[Column]) -> str:
        [models] = (part for part in form.walk() if isinstance(part, LeafModels))
        names = [column.name for column in columns]
        if isinstance(models.inputs, Terms):
            terms = zip(models.inputs.columns, models.inputs.kinds, models.inputs.knots, strict=True)
            names = [
                f"[{names[j]} = {columns[j].label(int(code))}]" if kind == EQUALS else names[j]
                for j, kind, code in terms
            ]

        def equation(node: int) -> str:
            *slopes, intercept = models.tree.values[node]
            terms = (
                f" {'+-'[int(b < 0)]} {abs(b):.4g} × {x}" for b, x in zip(slopes, names, strict=True) if b
            )
            return f"logit = {intercept:.4g}{''.join(terms)}"

        return tree_text(models.tree, columns, equation)

    def _forms(self, sample: Sample, settings: list[Setting], seed: int) -> list[Form]:
        filled = fill(weighed_rows(sample))
        training = _Training(filled.sample, self.min_instances, seed)
        steps = [setting["iterations"] or training.best_iterations() for setting in settings]
        return [chain(filled.form, models, Link("logistic")) for models in training.pruned_trees(steps)]


class _Training:
    def __init__(self, sample: Sample, min_instances: int, seed: int) -> None:
        self.sample, self.rows, self.min_instances = sample, code_rows(sample), min_instances
        inputs = one_hot(sample)
        scaled = standardise(inputs.sample)
        assert isinstance(scaled.form, Scale)
        self.inputs, self.scale = inputs.form, scaled.form
        self.design = np.array(scaled.sample.x.T, dtype=np.float32, order="C")
        folds = stratified_folds(sample, FOLDS, np.random.default_rng(seed))
        self.folds = [fold for fold in folds if len(fold.train)]

    def best_iterations(self) -> int:
        """The number of steps after which a single model misclassifies the least held-out weight."""
        stump = grow_tree(self.rows, np.arange(len(self.sample)), self.sample.counts.sum())
        parts = [(self._arrange(stump, f.train), self._arrange(stump, f.held_out)) for f in self.folds]
        models = np.zeros((len(parts), 1, len(self.design) + 1))
        errors: list[float] = []
        while len(errors) < MOST_ITERATIONS and (not errors or len(errors) - np.argmin(errors) <= PATIENCE):
            for model, (train, _) in zip(models, parts, strict=True):
                model[:] = fit_models(train, 1, model[0])[0]
            errors.append(sum(held_out_errors(part[1], m)[0] for m, part in zip(models, parts, strict=True)))
        return int(np.argmin(errors)) + 1

    def pruned_trees(self, steps: list[int]) -> list[LeafModels]:
        trials = [self._try_fold(fold, steps) for fold in self.folds]
        everyone = np.arange(len(self.sample))
        tree = grow_tree(self.rows, everyone, self.min_instances)
        train = self._arrange(tree, everyone)
        forms = []
        for k, count in enumerate(steps):
            models, errors = fit_models(train, count)
            alphas = critical_alphas(tree, errors)
            best = best_alpha(alphas, [fold[k] for fold in trials])
            pruned, kept = prune(tree, alphas > best)
            pruned = replace(pruned, values=self._unscaled(models[kept]))
            forms.append(LeafModels(fuse_leaves(pruned, np.arange(len(kept))), self.inputs))
        return forms

    def _try_fold(self, fold: Fold, steps: list[int]) -> list[Trial]:
        tree = grow_tree(self.rows, fold.train, self.min_instances)
        train, held_out = self._arrange(tree, fold.train), self._arrange(tree, fold.held_out)
        fits = (fit_models(train, count) for count in steps)
        return [
            Trial(critical_alphas(tree, errors), errors_saved(tree, held_out_errors(held_out, models)))
            for models, errors in fits
        ]

    def _arrange(self, tree: DecisionTree, rows: Ints) -> Arranged:
        return arrange(tree, self.rows, self.design, rows)

    def _unscaled(self, models: Floats) -> Floats:
        slopes = models[:, :-1] * self.scale.factors
        return np.column_stack([slopes, models[:, -1] - slopes @ self.scale.centres])
