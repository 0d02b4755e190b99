"""The selectors, learners and recipes, each beside its peer.

A peer that would take minutes is timed on a part of the work, which its name gives, and the time is scaled in
proportion. Most peers grow faster than that, so this flatters them.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.feature_selection import mutual_info_regression
from xgboost import XGBClassifier

import sequela
from benchmarks import stacknet_peer
from benchmarks.classifiers import CLASSIFIERS, ESTIMATORS, binary_sample, capped, make_learner
from benchmarks.everything.bench import NO_PEER, Case, Side, side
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
PEER_ROWS, PEER_COLUMNS, PEER_SUBSETS = 10_000, 600, 20
# A forest's time is in proportion to its trees, so above PEER_ROWS both sides grow only this many.
FEW_TREES = 30
FORESTS = ("random_forest", "extra_trees", "forest")
# R refuses a category of hundreds of levels for the first two, and takes minutes for the third.
FEW_LEVELS_IN_R = ("ctree", "forest", "lmt")
SMALL_BUDGET = {"settings": 3, "folds": 3, "repeats": 1}


def _encoded(bench):
    return prepare(bench.scores, fill, one_hot, unit_range).sample


def _within(sample, rows, columns):
    """Both sides get the rows and columns that the vote would give a selector."""
    return keep(sample.at_most(rows, np.random.default_rng(0)), most_relevant(sample, columns)).sample


def _folds(sample):
    return stratified_folds(sample, 5, np.random.default_rng(0))


def _from_part(name, seconds_of, sample, most_rows=PEER_ROWS):
    """A peer's side. `seconds_of` times it on the sample, or on its first rows and columns."""
    rows, columns = min(len(sample), most_rows), min(len(sample.columns), PEER_COLUMNS)
    part = keep(sample.take(np.arange(rows)), np.arange(columns)).sample
    name += f", from {rows:,} rows" * (rows < len(sample))
    name += f", from {columns:,} columns" * (columns < len(sample.columns))
    return Side(name, lambda: seconds_of(part) * sample.x.size / part.x.size)


def _python_peer(name, action, sample, most_rows=PEER_ROWS):
    return _from_part(name, lambda part: side(name, action, part).seconds(), sample, most_rows)


def _with_trees(bench, name, settings):
    """The feature's name and its settings, with fewer trees for a forest on a long table."""
    if name in FORESTS and bench.shape.rows > PEER_ROWS:
        return f"{name}, {FEW_TREES} trees", [setting | {"n_estimators": FEW_TREES} for setting in settings]
    return name, settings


def selectors(bench):
    sample = _encoded(bench)
    few = _within(sample, two_tier.WRAPPER_ROWS, two_tier.WRAPPER_COLUMNS)
    searches, tried = (wrappers.forward, wrappers.backward, wrappers.bidirectional), {}

    def wrap(search):
        errors = SubsetErrors(few, _folds(few), Runner())
        search(frozenset(range(len(few.columns))), errors)
        tried[search] = errors.known

    def on_scikit_learn(*searches):
        """The time for the subsets that our side has just tried."""
        subsets = list({subset: None for search in searches for subset in tried[search]})
        some = subsets[:: math.ceil(len(subsets) / PEER_SUBSETS)]
        return cpu_seconds(partial(stacknet_peer.subset_errors(few), some)) * len(subsets) / len(some)

    def embed(name):
        """With the covariances, which in a vote the three share."""
        getattr(PenalisedFits(sample, _folds(sample), two_tier.MOST_COLUMNS), name)()

    networks = f"MLPRegressor, from {PEER_SUBSETS} subsets"
    for search in searches:
        peer = Side(networks, partial(on_scikit_learn, search))
        yield Case(search.__name__, side("internal", wrap, search), peer)
    screened = _within(sample, len(sample), two_tier.MOST_COLUMNS)
    for name in ("lasso", "ridge", "elastic_net"):
        peer = _python_peer("scikit-learn", partial(stacknet_peer.embedded, name), screened, 3 * PEER_ROWS)
        yield Case(name, side("internal", embed, name), peer)
    yield from _filters(screened)
    vote = side("estimator", sequela.TwoTierSelector(n_jobs=1).fit, bench.predictors, bench.frame.score)
    peer = Side(f"the wrappers alone, on {networks}", partial(on_scikit_learn, *searches))
    yield Case("two-tier vote", vote, peer)


def _filters(sample):
    """Scikit-learn has none of the three. The baseline is its own filter, which also looks at neighbours."""

    def baseline(rows):
        return _python_peer(
            "mutual_info_regression", lambda part: mutual_info_regression(part.x, part.y), rows
        )

    some = sample.at_most(two_tier.RELIEF_ROWS, np.random.default_rng(0))
    count, on_all_rows = math.ceil(len(sample.columns) / 3), baseline(sample)
    yield Case("rrelieff", side("internal", filters.rrelieff, some, count), baseline(some))
    yield Case("mrmr", side("internal", filters.mrmr, sample, count), on_all_rows)
    yield Case("cfs", side("internal", filters.cfs, sample), on_all_rows)


def regressors(bench):
    """The stacknet recipe's six: a few random settings, on as many columns as a vote might keep."""
    sample = _within(_encoded(bench), bench.shape.rows, two_tier.WRAPPER_COLUMNS)
    for learner in six_regressors():
        name, settings = _with_trees(bench, learner.name, _settings(learner, sample))
        ours = side("internal", _search, learner, sample, settings)
        yield Case(name, ours, _regressor_peer(learner, settings, sample))


def _search(learner, sample, settings):
    """On a copy, because a sample remembers the work that learners share."""
    learner.search(replace(sample), settings, sample.x[:HELD_OUT_ROWS], 1)


def _settings(learner, sample):
    return learner.settings(sample, SETTINGS, np.random.default_rng(0))


def _regressor_peer(learner, settings, sample):
    def fit_each(rows):
        for setting in settings:
            peer = stacknet_peer.regressor(learner.name, setting, rows.x)
            peer.fit(rows.x, rows.y).predict(sample.x[:HELD_OUT_ROWS, : len(rows.columns)])

    library = "XGBoost" if learner.name == "xgboost" else "scikit-learn"
    most_rows = PEER_ROWS if learner.name in FORESTS else math.inf
    return _python_peer(library, fit_each, capped(sample, learner), most_rows)


def classifiers(bench):
    """The pruned stack's ten: one fit and some predictions. R gets factors, and no blanks."""
    sample, new_frame = bench.events, bench.predictors[:HELD_OUT_ROWS]
    filled, few_levels = fill(sample).sample, binary_sample(bench.predictors, bench.frame.relapse == "yes")

    def through_learner(learner, setting):
        learner.fit(replace(sample), setting, 1).form.predict(sample.x[:HELD_OUT_ROWS])

    def through_estimator(estimator):
        estimator.fit(bench.predictors, bench.frame.relapse).predict_proba(new_frame)

    def in_r(name, setting, rows):
        test = rows.take(np.arange(min(HELD_OUT_ROWS, len(rows))))
        return fit_in_r(bench.rscript, name, [(rows, test, setting, 1)])[0][1]

    for name, (_, usual, _) in CLASSIFIERS.items():
        if name == "logistic" and bench.shape.columns >= bench.shape.rows:
            continue  # It has no solution, and the recipe drops it.
        learner, (feature, [setting]) = make_learner(name), _with_trees(bench, name, [usual])
        rows = capped(few_levels if name in FEW_LEVELS_IN_R else filled, learner)
        title = "R, 16 levels" if name in FEW_LEVELS_IN_R and bench.shape.levels else "R"
        peer = _from_part(title, partial(in_r, name, setting), rows)
        peer = peer if bench.rscript else replace(peer, most_cells=0)
        if name in ESTIMATORS:
            yield Case(feature, side("estimator", through_estimator, ESTIMATORS[name](**setting)), peer)
        else:
            yield Case(feature, side("internal", through_learner, learner, setting), peer)
    yield Case("evtree", side("estimator", through_estimator, learners.EVTreeClassifier()), NO_PEER)


def candidates(bench):
    """The default recipe's: each one's search on one training set."""
    sample = bench.events
    seconds = side("", XGBClassifier(n_jobs=1).fit, sample.x, sample.y).seconds()
    for learner, settings in portfolio(sample, "normal"):
        ours = side("internal", _search, learner, sample, settings)
        yield Case(learner.name, ours, Side("one default XGBoost fit", lambda: seconds))


def auto(bench):
    frame, baseline = bench.frame, bench.plain_stack_fit
    follow_up = np.c_[frame.years, frame.status.map({"alive": 0, "relapse": 1, "died": 2})]
    fits = {
        "yes/no": (sequela.AutoClassifier(n_jobs=1), frame.relapse),
        "score": (sequela.AutoRegressor(n_jobs=1), frame.score),
        "time to event": (sequela.AutoTimeToEvent(horizon=5, n_jobs=1), follow_up),
    }
    for name, (estimator, y) in fits.items():
        yield Case(f"auto, {name}", side("estimator", estimator.fit, bench.predictors, y), baseline)


def stacknet(bench):
    """The whole peer takes minutes even on the smallest table: `benchmarks.stacknet_speed` runs it."""
    options = StackNetOptions()

    def first_layer():
        sample = _encoded(bench)
        selected = keep(sample, np.flatnonzero(two_tier.two_tier_vote(sample, Runner()).kept)).sample
        rows = selected.take(_folds(selected)[0].train)
        seconds = sum(_regressor_peer(one, _settings(one, rows), rows).seconds() for one in six_regressors())
        return seconds * options.settings / SETTINGS * options.folds

    fit = sequela.StackNetRegressor(n_jobs=1).fit
    ours = side("estimator", fit, bench.predictors, bench.frame.score, most_cells=2e6)
    name = f"scikit-learn and XGBoost, the first layer alone, from {SETTINGS} fits each"
    yield Case("stacknet", ours, Side(name, first_layer, ours.most_cells))


def pruned_stack(bench):
    """Caret would take hours: `benchmarks.pruned_stack` estimates its time at the default budget."""
    fit = sequela.PrunedStackClassifier(n_jobs=1, **SMALL_BUDGET).fit
    ours = side("estimator", fit, bench.predictors, bench.frame.relapse, most_cells=2e6)
    yield Case("pruned-stack, {settings} settings on {folds} folds".format(**SMALL_BUDGET), ours, NO_PEER)


def fit_auto_afresh(bench):
    """CPU seconds, and the peak megabytes of the process, which also holds the frame."""
    estimator, x, y = sequela.AutoClassifier(n_jobs=1), bench.predictors, bench.frame.relapse
    estimator.fit(x[:HELD_OUT_ROWS], y[:HELD_OUT_ROWS])
    return cpu_seconds(partial(estimator.fit, x, y)), peak_megabytes()
