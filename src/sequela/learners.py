"""Six classifiers that Python otherwise lacks, as scikit-learn estimators with R's and Weka's defaults.

Each takes frames with categories and blanks, and `sample_weight`. The event is `classes_[1]`. After `fit`,
`feature_importances_` has one value for each column, and `describe()` gives the tree, rules or terms as text.
"""

from typing import Any

from sequela.estimators.single import SingleClassifier
from sequela.fitting.c50 import C50
from sequela.fitting.cart import CART
from sequela.fitting.ctree import CTree
from sequela.fitting.evtree import EVTree
from sequela.fitting.lmt import LMT
from sequela.fitting.mars import MARS

__all__ = [
    "C50Classifier",
    "CARTClassifier",
    "CTreeClassifier",
    "EVTreeClassifier",
    "LMTClassifier",
    "MARSClassifier",
]


class MARSClassifier(SingleClassifier):
    """Multivariate adaptive regression splines: up to `nprune` terms, of up to `degree` factors each."""

    _learner, _depends_on_row_order = MARS, True

    def __init__(
        self,
        *,
        degree: int = 1,
        nprune: int | None = None,
        most_terms: int | None = None,
        threshold: float = 0.001,
    ) -> None:
        self.degree = degree
        self.nprune = nprune
        self.most_terms = most_terms
        self.threshold = threshold


class CARTClassifier(SingleClassifier):
    """A Gini tree with surrogates, in which each split must save the share `cp` of the root's errors."""

    _learner = CART

    def __init__(
        self,
        *,
        cp: float = 0.01,
        min_split: int = 20,
        min_bucket: int = 7,
        max_depth: int = 30,
        max_surrogates: int = 5,
    ) -> None:
        self.cp = cp
        self.min_split = min_split
        self.min_bucket = min_bucket
        self.max_depth = max_depth
        self.max_surrogates = max_surrogates


class CTreeClassifier(SingleClassifier):
    """A conditional inference tree, which splits while 1 − the adjusted p-value exceeds `mincriterion`."""

    _learner = CTree

    def __init__(
        self,
        *,
        mincriterion: float = 0.95,
        min_split: int = 20,
        min_bucket: int = 7,
        max_depth: int | None = None,
    ) -> None:
        self.mincriterion = mincriterion
        self.min_split = min_split
        self.min_bucket = min_bucket
        self.max_depth = max_depth


class C50Classifier(SingleClassifier):
    """C5.0: up to `trials` boosted trees or rule sets. A lower `confidence` prunes more."""

    _learner, _depends_on_row_order = C50, True

    def __init__(
        self,
        *,
        trials: int = 1,
        rules: bool = False,
        winnow: bool = False,
        confidence: float = 0.25,
        min_cases: int = 2,
        global_pruning: bool = True,
    ) -> None:
        self.trials = trials
        self.rules = rules
        self.winnow = winnow
        self.confidence = confidence
        self.min_cases = min_cases
        self.global_pruning = global_pruning


class EVTreeClassifier(SingleClassifier):
    """A tree evolved in a population of `trees`. A higher `alpha` makes each leaf dearer."""

    _learner, _depends_on_row_order = EVTree, True

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        min_split: int = 20,
        min_bucket: int = 7,
        max_depth: int = 9,
        trees: int = 100,
        generations: int = 10_000,
        random_state: Any = 1,
    ) -> None:
        self.alpha = alpha
        self.min_split = min_split
        self.min_bucket = min_bucket
        self.max_depth = max_depth
        self.trees = trees
        self.generations = generations
        self.random_state = random_state


class LMTClassifier(SingleClassifier):
    """A logistic model tree with `iterations` LogitBoost steps a node; None cross-validates that."""

    _learner, _depends_on_row_order = LMT, True

    def __init__(
        self, *, iterations: int | None = None, min_instances: int = 15, random_state: Any = 1
    ) -> None:
        self.iterations = iterations
        self.min_instances = min_instances
        self.random_state = random_state
