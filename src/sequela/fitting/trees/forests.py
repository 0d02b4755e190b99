"""Random forests, extremely randomised trees, and the forest of votes that R's randomForest grows."""

from abc import abstractmethod
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from sequela.core.arrays import Floats
from sequela.data.sample import Sample
from sequela.fitting.learner import Fitted, Learner, Search, Setting
from sequela.fitting.trees.ensemble import (
    ON_BINS,
    Batch,
    BinnedSample,
    Ensemble,
    Reading,
    bin_sample,
    group_settings,
    pack,
    run_key,
    share_of_columns,
)
from sequela.fitting.trees.layout import UNLIMITED, Rules
from sequela.fitting.trees.rounds import AVERAGED, Objective
from sequela.model.forms.bins import Bins
from sequela.model.forms.form import Form

READ = ("n_estimators", "max_depth", "min_samples_split")
"""Settings that differ only in these are read from one forest."""
# A search keeps no forest of more nodes than this (16 MB), but grows it again if its form is wanted.
MOST_KEPT_NODES = 1 << 19
DEPTHS = (3, 4, 5, 6, 8, 10, 12, None)
LEAST_SPLITS = (2, 5, 8, 12, 16, 20, 30)
COLUMN_SHARES = ((0.15, 0.3), (0.3, 0.6), (0.6, 1.0))


class _Forest(Learner):
    bins: int
    trees: int
    family = ON_BINS

    @abstractmethod
    def _rules(self, sample: Sample, setting: Setting) -> Rules: ...

    def fit(self, sample: Sample, setting: Setting, seed: int) -> Fitted:
        binned = bin_sample(sample, sample.x[:0], self.bins)
        batches = self._start(sample, binned, [setting], seed).grow_to(self._length(setting))
        return self._finish(binned.bins, batches, setting, _centre(sample))

    def search(self, sample: Sample, settings: list[Setting], new_x: Floats, seed: int) -> Search:
        binned, centre = bin_sample(sample, new_x, self.bins), _centre(sample)
        bins = binned.bins
        predictions = np.empty((len(settings), len(new_x), 1))
        kept: dict[int, list[Batch]] = {}
        for group in group_settings(settings, READ):
            forest = self._start(sample, binned, [settings[k] for k in group], seed)
            batches, nodes = [], 0
            for reading, k in sorted(enumerate(group), key=lambda pair: self._length(settings[pair[1]])):
                for batch in forest.grow_to(self._length(settings[k])):
                    nodes += len(batch.nodes)
                    if nodes <= MOST_KEPT_NODES:
                        batches.append(batch)
                predictions[k, :, 0] = forest.sums[reading] / forest.trees + centre
                if nodes <= MOST_KEPT_NODES:
                    kept[k] = list(batches)

        def form(k: int) -> Form:
            if k not in kept:
                return self.fit(sample, settings[k], seed).form
            return self._finish(bins, kept[k], settings[k], centre).form

        return Search(predictions, form)

    def shared_work(self, setting: Setting) -> Hashable:
        return run_key(setting, READ)

    def _length(self, setting: Setting) -> int:
        return int(setting.get("n_estimators", self.trees))

    def _start(self, sample: Sample, binned: BinnedSample, settings: list[Setting], seed: int) -> Ensemble:
        readings = [_reading(setting) for setting in settings]
        rules = self._rules(sample, settings[0])._replace(
            depth=max(reading.depth for reading in readings),
            least_split=min(reading.least_split for reading in readings),
        )
        if sample.outcome.is_risk:
            rules = rules._replace(lowest=0.0, highest=1.0)
        return Ensemble(
            binned, Objective(AVERAGED, sample.y - _centre(sample), sample.weights), rules, seed, readings
        )

    def _finish(self, bins: Bins, batches: Iterable[Batch], setting: Setting, centre: float) -> Fitted:
        form, gains = pack(bins, batches, _reading(setting))
        trees = self._length(setting)
        return Fitted(replace(form, base=centre, divisor=float(trees)), gains / trees)


def _reading(setting: Setting) -> Reading:
    return Reading(int(setting.get("max_depth") or UNLIMITED), int(setting.get("min_samples_split", 2)))


def _centre(sample: Sample) -> float:
    """Leaves hold single precision, so a score's are stored as distances from its mean."""
    return 0.0 if sample.outcome.is_risk else float(sample.mass @ sample.y / sample.mass.sum())


@dataclass(frozen=True)
class RandomForest(_Forest):
    """Breiman's forest with means in its leaves, for a score or a yes/no outcome.

    Settings have scikit-learn's names and meanings: `n_estimators`, `max_depth`, `min_samples_split`,
    `min_samples_leaf`, and the shares `max_features` and `max_samples`. Importance is the fall in squared
    error for each tree.
    """

    name: str = "random_forest"
    title: str = "Random forest"
    trees: int = 300
    bins: int = 63
    _random_cuts: ClassVar[bool] = False

    def settings(self, sample: Sample, count: int, rng: np.random.Generator) -> list[Setting]:
        """Three forests, with few, some and most of the columns at each node, each read in many ways."""
        forests = [
            {"max_features": round(rng.uniform(*shares), 2), "min_samples_leaf": int(rng.integers(1, 6))}
            for shares in COLUMN_SHARES
        ]
        cuts = [{"max_depth": depth, "min_samples_split": size} for depth in DEPTHS for size in LEAST_SPLITS]
        chosen = rng.permutation(len(cuts))[:count]
        return [{"n_estimators": self.trees, **forests[k % 3], **cuts[cut]} for k, cut in enumerate(chosen)]

    def _rules(self, sample: Sample, setting: Setting) -> Rules:
        return Rules(
            row_share=float(setting.get("max_samples") or 1.0),
            with_replacement=not self._random_cuts,
            columns=share_of_columns(sample, setting.get("max_features", 1.0)),
            columns_by_node=True,
            least_leaf=int(setting.get("min_samples_leaf", 1)),
            random_cuts=self._random_cuts,
            redraws=True,
        )


@dataclass(frozen=True)
class ExtraTrees(RandomForest):
    """Geurts, Ernst and Wehenkel's trees: one random split for each column drawn, and no bootstrap.

    A `max_samples` below 1 keeps each row for a tree with that chance.
    """

    name: str = "extra_trees"
    title: str = "Extra trees"
    _random_cuts: ClassVar[bool] = True


@dataclass(frozen=True)
class VotingForest(_Forest):
    """Unpruned Gini trees on bootstrap samples. The risk is the share of trees that vote for the event.

    The setting `mtry` is the number of columns drawn at a node. Importance is the fall in Gini impurity
    for each tree.
    """

    name: str = "forest"
    title: str = "Random forest"
    trees: int = 500
    bins: int = 255

    def settings(self, sample: Sample, count: int, rng: np.random.Generator) -> list[Setting]:
        return [{"mtry": int(mtry)} for mtry in np.unique(rng.integers(len(sample.columns), size=count) + 1)]

    def fit(self, sample: Sample, setting: Setting, seed: int) -> Fitted:
        fitted = super().fit(sample, setting, seed)
        assert fitted.importance is not None
        return replace(fitted, importance=2 * fitted.importance)

    def _rules(self, sample: Sample, setting: Setting) -> Rules:
        columns = len(sample.columns)
        mtry = min(int(setting.get("mtry", columns**0.5)), columns)
        return Rules(row_share=1.0, with_replacement=True, columns=mtry, columns_by_node=True, votes=True)
