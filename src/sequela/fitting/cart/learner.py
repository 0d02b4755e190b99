"""CART as a learner: one tree is grown, and each value of `cp` prunes it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.data.columns import Column
from sequela.data.sample import Sample
from sequela.fitting.branching.binary import new_tables
from sequela.fitting.branching.nodes import Nodes, finish, plant, with_risks, with_room
from sequela.fitting.branching.pruning import prune
from sequela.fitting.branching.rows import code_rows
from sequela.fitting.cart.complexity import complexities
from sequela.fitting.cart.growth import COMPETITORS, Limits, Workspace, add_all_surrogates, grow
from sequela.fitting.cart.surrogates import new_mimicry
from sequela.fitting.learner import Fitted, Learner, Search, Setting
from sequela.fitting.printout import tree_text
from sequela.fitting.weighed import weighed_rows
from sequela.model.forms.decision_tree import DecisionTree
from sequela.model.forms.form import Form


@dataclass(frozen=True, eq=False)
class _Grown:
    tree: DecisionTree
    """Its values are the weights of the two classes."""
    credited: Ints
    credits: Floats

    def pruned(self, cp: float, columns: int) -> Fitted:
        splits = complexities(self.tree, cp) > 0
        tree, _ = prune(self.tree, splits)
        importance = np.bincount(self.credited[splits].ravel(), self.credits[splits].ravel(), columns)
        return Fitted(with_risks(tree), importance.astype(float))


@dataclass(frozen=True)
class CART(Learner):
    """Breiman, Friedman, Olshen and Stone's tree (1984), with the options and defaults of R's rpart.

    The setting `cp` is the share of the root's misclassified weight that each split must save on average.
    A column's importance is its summed improvement wherever it was a split or one of four runners-up.
    """

    name = "cart"
    title = "CART"

    min_split: int = 20
    min_bucket: int = 7
    max_depth: int = 30
    max_surrogates: int = 5

    def settings(self, sample: Sample, count: int, rng: np.random.Generator) -> list[Setting]:
        critical = np.unique(complexities(self._grow(sample, 0.0).tree, 0.0).round(13))
        return [{"cp": float(cp)} for cp in rng.choice(critical, count)]

    def fit(self, sample: Sample, setting: Setting, seed: int) -> Fitted:
        return self._grow(sample, setting["cp"]).pruned(setting["cp"], len(sample.columns))

    def search(self, sample: Sample, settings: list[Setting], new_x: Floats, seed: int) -> Search:
        grown = self._grow(sample, min(setting["cp"] for setting in settings))
        forms = [grown.pruned(setting["cp"], len(sample.columns)).form for setting in settings]
        return Search.of(forms, new_x)

    def describe(self, form: Form, columns: Sequence[Column]) -> str:
        assert isinstance(form, DecisionTree)
        return tree_text(form, columns)

    def _grow(self, sample: Sample, cp: float) -> _Grown:
        rows = code_rows(weighed_rows(sample))
        size, columns = rows.x.shape
        price = float(cp * rows.class_weights().min())
        limits = Limits(int(self.min_split), int(self.min_bucket), int(self.max_depth), price)

        def grown(nodes: Nodes) -> _Grown:
            credit_shape = len(nodes.sizes), 1 + COMPETITORS
            work = Workspace(
                tables=new_tables(rows),
                mimicry=new_mimicry(rows, int(self.max_surrogates)),
                scores=np.empty(columns),
                cuts=np.zeros(columns, dtype=np.int64),
                depths=np.empty_like(nodes.branches),
                credits=np.empty(credit_shape),
                credited=np.empty(credit_shape, dtype=np.int64),
            )
            plant(rows, nodes, np.arange(size))
            grow(rows, nodes, limits, work)
            tree, order = finish(nodes)
            nodes.branches[order[complexities(tree, cp) == 0]] = 0
            add_all_surrogates(rows, nodes, work)
            tree, order = finish(nodes)
            return _Grown(tree, work.credited[order], work.credits[order])

        return with_room(rows, grown)
