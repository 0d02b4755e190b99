"""The conditional inference tree as a classifier."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sequela.core.arrays import Floats
from sequela.data.columns import Column
from sequela.data.sample import Sample
from sequela.fitting.branching.pruning import prune
from sequela.fitting.ctree.growth import Limits, grow_tree
from sequela.fitting.learner import Fitted, Learner, Search, Setting
from sequela.fitting.printout import tree_text
from sequela.fitting.weighed import weighed_rows
from sequela.model.forms.decision_tree import DecisionTree
from sequela.model.forms.form import Form


@dataclass(frozen=True)
class CTree(Learner):
    """Setting: `mincriterion`, which 1 − the adjusted p-value of a node's best column must exceed.

    Weights act as numbers of rows in the tests, so their scale matters. Blanks take the larger branch.
    """

    min_split: int = 20
    """The fewest rows in a node that is split."""
    min_bucket: int = 7
    """The fewest rows in a leaf."""
    min_share: float = 0.01
    """The least share of a node's rows on each side of its split (partykit's `minprob`)."""
    max_depth: int | None = None

    name = "ctree"
    title = "Conditional inference tree"

    def settings(self, sample: Sample, count: int, rng: np.random.Generator) -> list[Setting]:
        return [{"mincriterion": round(rng.random(), 4)} for _ in range(count)]

    def fit(self, sample: Sample, setting: Setting, seed: int) -> Fitted:
        return Fitted(self._grow(sample, _log_criterion(setting))[0])

    def search(self, sample: Sample, settings: list[Setting], new_x: Floats, seed: int) -> Search:
        """One tree, grown for the least criterion, is cut back for each of the others."""
        bars = np.array([_log_criterion(setting) for setting in settings])
        tree, log_criteria = self._grow(sample, bars.min())
        splits = (tree.branches > 0)[:, None] & (log_criteria[:, None] > bars)
        risks = tree.values.repeat(len(bars), axis=1)
        for node in np.flatnonzero(tree.branches):
            first = tree.child_starts[node]
            np.copyto(risks[first : first + 2], risks[node], where=~splits[node])
        predictions = replace(tree, values=risks).predict(new_x)
        return Search(predictions.T[:, :, None].copy(), lambda k: prune(tree, splits[:, k])[0])

    def describe(self, form: Form, columns: Sequence[Column]) -> str:
        assert isinstance(form, DecisionTree)
        return tree_text(form, columns)

    def _grow(self, sample: Sample, bar: float) -> tuple[DecisionTree, Floats]:
        depth = len(sample) if self.max_depth is None else self.max_depth
        limits = Limits(float(bar), self.min_split, max(1, self.min_bucket), float(self.min_share), depth)
        return grow_tree(weighed_rows(sample), limits)


def _log_criterion(setting: Setting) -> float:
    return math.log(setting["mincriterion"]) if setting["mincriterion"] > 0 else -math.inf
