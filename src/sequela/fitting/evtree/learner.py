"""The evolutionary tree as a classifier."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.data.columns import Column
from sequela.data.sample import Sample
from sequela.fitting.evtree.evolution import evolve
from sequela.fitting.evtree.grafting import CASES, CHOICE, COLUMN, CONTROLS, LEAF, ROWS, SIZE, Limits
from sequela.fitting.evtree.rules import LEVELS, RuleBook, index_rules
from sequela.fitting.evtree.tally import new_memory
from sequela.fitting.learner import Fitted, Learner, Search, Setting
from sequela.fitting.preparation import fill
from sequela.fitting.printout import tree_text
from sequela.fitting.weighed import weighed_rows
from sequela.model.forms.decision_tree import DecisionTree, binary_tree
from sequela.model.forms.form import Form, chain
from sequela.model.forms.questions import UNPLACED


@dataclass(frozen=True)
class EVTree(Learner):
    """Setting: `alpha`. The search minimises 2 × misclassified weight + alpha × leaves × ln(total weight).

    Blanks become the mean or the commonest level.
    """

    min_split: int = 20
    """The fewest rows in a node that is split."""
    min_bucket: int = 7
    """The fewest rows in a leaf."""
    max_depth: int = 9
    trees: int = 100
    """The size of the population."""
    generations: int = 10_000
    """The most generations."""

    name = "evtree"
    title = "Evolutionary tree"

    def settings(self, sample: Sample, count: int, rng: np.random.Generator) -> list[Setting]:
        return [{"alpha": round(rng.uniform(1, 5), 3)} for _ in range(count)]

    def fit(self, sample: Sample, setting: Setting, seed: int) -> Fitted:
        return self._fit_each(sample, [setting], seed)[0]

    def search(self, sample: Sample, settings: list[Setting], new_x: Floats, seed: int) -> Search:
        """Each setting has a population of its own. They share the rules' sets and the counts made so far."""
        forms = [fitted.form for fitted in self._fit_each(sample, settings, seed)]
        return Search.of(forms, new_x)

    def describe(self, form: Form, columns: Sequence[Column]) -> str:
        return tree_text(next(part for part in form.walk() if isinstance(part, DecisionTree)), columns)

    def _fit_each(self, sample: Sample, settings: list[Setting], seed: int) -> list[Fitted]:
        filled = fill(weighed_rows(sample))
        book = index_rules(filled.sample)
        depth = min(self.max_depth, len(sample))
        memory = new_memory(book.rules, depth)
        leaf_cost = math.log(max(sample.mass.sum(), 2)) / 2 / book.mass_unit
        unsettled = (f"The evolutionary tree was still improving after {self.generations:,} generations.",)
        fits = []
        for setting in settings:
            limits = Limits(self.min_split, max(1, self.min_bucket), depth, setting["alpha"] * leaf_cost)
            tree, settled = evolve(book.rules, memory, limits, max(2, self.trees), self.generations, seed)
            fits.append(Fitted(chain(filled.form, _readable(tree, book)), notes=() if settled else unsettled))
        return fits


def _readable(tree: Ints, book: RuleBook) -> DecisionTree:
    left, right, columns = np.full((3, len(tree)), -1)
    cuts, sides = np.zeros(len(tree)), {}
    for node in np.flatnonzero(tree[:, COLUMN] != LEAF).tolist():
        left[node], right[node] = node + 1, node + 1 + tree[node + 1, SIZE]
        column, choice = tree[node, COLUMN], tree[node, CHOICE]
        columns[node], meaning = book.sources[column], book.meanings[column]
        if book.rules.columns[column, LEVELS]:
            sides[node] = np.where(meaning == UNPLACED, UNPLACED, 1 - ((choice >> np.abs(meaning)) & 1))
        else:
            cuts[node] = np.nextafter(meaning[choice], -np.inf)
    risks = tree[:, CASES] / (tree[:, CASES] + tree[:, CONTROLS])
    return binary_tree(left, right, columns, cuts, sides, risks, tree[:, ROWS].astype(float))
