"""The selectors, learners and recipes, each beside its peer."""

import math
from functools import partial

import numpy as np
from sklearn.feature_selection import mutual_info_regression
from xgboost import XGBClassifier

import sequela
from benchmarks import stacknet_peer
from benchmarks.classifiers import CLASSIFIERS, binary_sample, capped, make_learner
from benchmarks.everything.bench import NO_PEER, PLAIN_STACK, PLAIN_STACK_CELLS, Case, Side, side
from benchmarks.r_peer import fit_in_r
from benchmarks.resources import cpu_seconds, peak_megabytes
from sequela import learners
from sequela.data.folds import stratified_folds
from sequela.fitting.preparation import fill, keep, one_hot, prepare, unit_range
from sequela.recipes.auto.portfolio import portfolio
from sequela.recipes.stacknet.options import StackNetOptions
from sequela.recipes.stacknet.regressors import six_regressors
from sequela.runner.runner import Runner
from sequela.selection import filters, two_tier, wrappers
from sequela.selection.embedded import PenalisedFits
from sequela.selection.screening import most_relevant
from sequela.selection.subset_errors import SubsetErrors

HELD_OUT_ROWS = 200
SETTINGS = 3
ESTIMATORS = {
    "mars": learners.MARSClassifier,
    "cart": learners.CARTClassifier,
    "ctree": learners.CTreeClassifier,
    "c50": learners.C50Classifier,
    "lmt": learners.LMTClassifier,
}


def _encoded(bench):
    return prepare(bench.scores, fill, one_hot, unit_range).sample


def _within(sample, rows, columns):
    """Both sides get the rows and columns that the vote would give a selector."""
    return keep(sample.at_most(rows, np.random.default_rng(0)), most_relevant(sample, columns)).sample


def _folds(sample):
    return stratified_folds(sample, 5, np.random.default_rng(0))


def selectors(bench):
    sample = _encoded(bench)
    few = _within(sample, two_tier.WRAPPER_ROWS, two_tier.WRAPPER_COLUMNS)
    columns = frozenset(range(len(few.columns)))

    def wrap(search):
        search(columns, SubsetErrors(few, _folds(few), Runner()))

    def wrap_peer(search):
        search(columns, stacknet_peer.subset_errors(few))

    def embed(name):
        getattr(PenalisedFits(sample, _folds(sample), two_tier.MOST_COLUMNS), name)()

    for search in (wrappers.forward, wrappers.backward, wrappers.bidirectional):
        peer = side("on MLPRegressor", wrap_peer, search, most_cells=5000)
        yield Case(search.__name__, side("internal", wrap, search), peer)
    for name in ("lasso", "ridge", "elastic_net"):
        peer = side("scikit-learn", stacknet_peer.embedded, name, sample, most_cells=2e6)
        yield Case(name, side("internal", embed, name), peer)

    many = _within(sample, len(sample), two_tier.MOST_COLUMNS)
    some, count = _within(many, two_tier.RELIEF_ROWS, len(many.columns)), math.ceil(len(many.columns) / 3)
    for select, rows, *options in (
        (filters.rrelieff, some, count),
        (filters.mrmr, many, count),
        (filters.cfs, many),
    ):
        peer = side(
            "mutual_info_regression",
            mutual_info_regression,
            rows.x,
            rows.y,
            most_cells=2e5 if rows is many else math.inf,
        )
        yield Case(select.__name__, side("internal", select, rows, *options), peer)
    vote = side("estimator", sequela.TwoTierSelector(n_jobs=1).fit, bench.predictors, bench.frame.score)
    yield Case("two-tier vote", vote, side("scikit-learn", stacknet_peer.vote, sample, most_cells=5000))


def regressors(bench):
    """The stacknet recipe's six: a few random settings, on as many columns as a vote might keep."""
    sample = _within(_encoded(bench), bench.shape.rows, two_tier.WRAPPER_COLUMNS)
    new_x = sample.x[:HELD_OUT_ROWS]

    def fit_each(learner, settings):
        rows = capped(sample, learner)
        for setting in settings:
            stacknet_peer.regressor(learner.name, setting, rows.x).fit(rows.x, rows.y).predict(new_x)

    for learner in six_regressors():
        settings = learner.settings(sample, SETTINGS, np.random.default_rng(0))
        library = "XGBoost" if learner.name == "xgboost" else "scikit-learn"
        most = 2e5 if learner.name in ("random_forest", "extra_trees") else 2e6
        ours = side("internal", learner.search, sample, settings, new_x, 1)
        yield Case(learner.name, ours, side(library, fit_each, learner, settings, most_cells=most))


def classifiers(bench):
    """The pruned stack's ten: one fit and some predictions. R gets no blanks, and 16 levels at most."""
    sample = binary_sample(bench.predictors, bench.frame.relapse == "yes")
    test = sample.take(np.arange(min(HELD_OUT_ROWS, len(sample))))

    def through_learner(learner, rows, setting):
        learner.fit(rows, setting, 1).form.predict(test.x)

    def through_estimator(estimator):
        estimator.fit(bench.predictors, bench.frame.relapse).predict_proba(bench.predictors[:HELD_OUT_ROWS])

    def in_r(name, rows, setting):
        return fit_in_r(bench.rscript, name, [(rows, test, setting, 1)])[0][1]

    for name, (_, setting, _) in CLASSIFIERS.items():
        learner = make_learner(name)
        rows, most = capped(sample, learner), 1e6 if name in ("logistic", "cart") else 2e5
        peer = Side("R", partial(in_r, name, rows, setting), most if bench.rscript else 0)
        if name in ESTIMATORS:
            yield Case(name, side("estimator", through_estimator, ESTIMATORS[name](**setting)), peer)
        else:
            yield Case(name, side("internal", through_learner, learner, rows, setting), peer)
    yield Case("evtree", side("estimator", through_estimator, learners.EVTreeClassifier()), NO_PEER)


def candidates(bench):
    """The default recipe's: each one's search on one training set."""
    sample = bench.events
    seconds = side("", XGBClassifier(n_jobs=1).fit, sample.x, sample.y).seconds()
    for learner, settings in portfolio(sample, "normal"):
        ours = side("internal", learner.search, sample, settings, sample.x[:HELD_OUT_ROWS], 1)
        yield Case(learner.name, ours, Side("one default XGBoost fit", lambda: seconds))


def auto(bench):
    frame, baseline = bench.frame, Side(PLAIN_STACK, lambda: bench.plain_stack_seconds, PLAIN_STACK_CELLS)
    follow_up = np.c_[frame.years, frame.status.map({"alive": 0, "relapse": 1, "died": 2})]
    fits = {
        "yes/no": (sequela.AutoClassifier(n_jobs=1), frame.relapse),
        "score": (sequela.AutoRegressor(n_jobs=1), frame.score),
        "time to event": (sequela.AutoTimeToEvent(horizon=5, n_jobs=1), follow_up),
    }
    for name, (estimator, y) in fits.items():
        yield Case(f"auto, {name}", side("estimator", estimator.fit, bench.predictors, y), baseline)


def stacknet(bench):
    fit, sample = sequela.StackNetRegressor(n_jobs=1).fit, bench.scores
    peer = partial(stacknet_peer.fit_and_predict, sample, sample.x[:1], StackNetOptions())
    ours = side("estimator", fit, bench.predictors, bench.frame.score, most_cells=2e6)
    yield Case("stacknet", ours, side("scikit-learn and XGBoost", peer, most_cells=2000))


def pruned_stack(bench):
    """Caret would take hours: `benchmarks.pruned_stack` estimates its time."""
    fit = sequela.PrunedStackClassifier(n_jobs=1).fit
    yield Case(
        "pruned-stack", side("estimator", fit, bench.predictors, bench.frame.relapse, most_cells=1e5), NO_PEER
    )


def fit_auto_afresh(bench):
    """CPU seconds, and the peak megabytes of the process, which also holds the frame."""
    estimator, x, y = sequela.AutoClassifier(n_jobs=1), bench.predictors, bench.frame.relapse
    estimator.fit(x[:HELD_OUT_ROWS], y[:HELD_OUT_ROWS])
    return cpu_seconds(partial(estimator.fit, x, y)), peak_megabytes()
