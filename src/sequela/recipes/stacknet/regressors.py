"""The paper's six regressors, and their tuning in any layer."""

from collections.abc import Collection, Sequence

from sequela.data.folds import stratified_folds
from sequela.data.sample import Sample
from sequela.fitting.bayesian_ridge import BayesianRidge
from sequela.fitting.gaussian_process import GaussianProcess
from sequela.fitting.learner import Learner
from sequela.fitting.nearest_neighbours import NearestNeighbours
from sequela.fitting.trees.boosting import Boosting
from sequela.fitting.trees.forests import ExtraTrees, RandomForest
from sequela.recipes.stacknet.options import StackNetOptions
from sequela.runner.runner import Runner
from sequela.stacking.contest import Contest
from sequela.stacking.layers import Layer, inputs_above
from sequela.stacking.racing import FIRST_LOOK
from sequela.stacking.tuning import Tuning, draw_settings, refit, tune

RACE_ABOVE_ROWS = 5000
# Of the time for all layers. How many more searches follow the first is not known beforehand.
FIRST_SHARE, LATER_SHARE = 0.55, 0.05


def six_regressors() -> list[Learner]:
    return [
        NearestNeighbours(),
        RandomForest(),
        GaussianProcess(),
        BayesianRidge(),
        Boosting(name="xgboost"),
        ExtraTrees(),
    ]


class RandomSearch:
    """Every layer tries the same settings on the same folds, so that no promotion rewards a luckier draw."""

    def __init__(
        self, learners: Sequence[Learner], sample: Sample, options: StackNetOptions, runner: Runner
    ) -> None:
        folds = stratified_folds(sample, options.folds, runner.rng("inner folds"), options.repeats)
        self.contest = Contest(folds, race=len(sample) > RACE_ABOVE_ROWS and len(folds) > FIRST_LOOK)
        self.candidates = draw_settings(learners, sample, options.settings, runner)
        self.sample, self.runner = sample, runner

    def first_layer(self) -> tuple[Layer, dict[str, str]]:
        """The regressors that work, and by title why each of the others does not."""
        learners = {learner.name: learner for learner, _ in self.candidates}
        tuning = self._tune(learners, self.sample, self.runner.scope("first layer", FIRST_SHARE))
        return tuning.tuned, tuning.dropped(learners.values(), "regressor")

    def above(self, names: Collection[str], below: Layer) -> Layer:
        """These regressors, tuned with the predictions of another layer as further inputs."""
        scope = self.runner.scope(f"{', '.join(names)} above {', '.join(below)}", LATER_SHARE * len(names))
        return self._tune(names, inputs_above(below, self.sample)[0], scope).tuned

    def _tune(self, names: Collection[str], sample: Sample, runner: Runner) -> Tuning:
        candidates = [(learner, settings) for learner, settings in self.candidates if learner.name in names]
        tuning = tune(candidates, sample, self.contest, runner.scope("tuning", 0.95))
        return refit(
            tuning, [learner for learner, _ in candidates], sample, self.contest, runner.scope("refit", 0.05)
        )
