"""The stacknet recipe at the same budget, composed plainly from scikit-learn and XGBoost.

Where those libraries have nothing (the filters, the greedy searches, the vote, the promotions and the
weights) it borrows Sequela's code, which can only flatter the peer's time.
"""

import math
import warnings
from functools import cache

import numpy as np
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.impute import SimpleImputer
from sklearn.linear_model import BayesianRidge, ElasticNetCV, LassoCV, RidgeCV
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler, scale
from xgboost import XGBRegressor

from sequela.data.outcomes import Score
from sequela.data.sample import Sample
from sequela.fitting.learner import Fitted
from sequela.recipes.stacknet.regressors import six_regressors
from sequela.runner.runner import Runner
from sequela.selection import filters, wrappers
from sequela.selection.embedded import RIDGE_PENALTIES
from sequela.selection.screening import most_relevant
from sequela.selection.subset_errors import TRAINING, UNITS
from sequela.selection.two_tier import WRAPPER_COLUMNS
from sequela.selection.vote import Vote
from sequela.stacking.layers import build_layers, connect, inputs_above, without
from sequela.stacking.tuning import Tuned, draw_settings

FOLDS = KFold(5, shuffle=True, random_state=0)


def regressor(name, setting, x):
    if name == "gaussian_process":
        kernel = RBF(setting["length_scale"] * np.sqrt(2 * x.var(axis=0).sum()))
        return GaussianProcessRegressor(kernel, alpha=setting["noise"], normalize_y=True, optimizer=None)
    if name == "bayesian_ridge":
        return TransformedTargetRegressor(BayesianRidge(**setting), transformer=StandardScaler())
    if name == "knn":
        return KNeighborsRegressor(**setting)
    trees = {
        "random_forest": RandomForestRegressor,
        "extra_trees": ExtraTreesRegressor,
        "xgboost": XGBRegressor,
    }
    return trees[name](**setting, n_jobs=1, random_state=0)


def preparation(sample):
    categories = make_pipeline(
        SimpleImputer(strategy="most_frequent"),
        OneHotEncoder(drop="if_binary", handle_unknown="ignore", sparse_output=False),
    )
    by_type = make_column_transformer((categories, sample.codes > 0), remainder=SimpleImputer())
    return make_pipeline(by_type, MinMaxScaler()).fit(sample.x)


def subset_errors(sample):
    """From some subsets of the columns to the wrappers' cross-validated error on each."""
    standard, y = scale(sample.x), scale(sample.y)
    network = MLPRegressor(
        hidden_layer_sizes=(UNITS,),
        activation=TRAINING.activation,
        solver="lbfgs",
        alpha=TRAINING.decay,
        max_iter=TRAINING.steps,
        random_state=0,
    )

    @cache
    def error(subset):
        predictions = cross_val_predict(network, standard[:, sorted(subset)], y, cv=FOLDS) if subset else 0
        return np.mean((predictions - y) ** 2)

    return lambda subsets: [error(subset) for subset in subsets]


def embedded(name, sample):
    x, y = sample.x, scale(sample.y)
    if name == "ridge":
        sizes = np.abs(RidgeCV(len(x) * x.var(axis=0).mean() * RIDGE_PENALTIES, cv=FOLDS).fit(x, y).coef_)
        return np.flatnonzero(sizes >= sizes.mean())
    model = {"lasso": LassoCV, "elastic_net": ElasticNetCV}[name]
    return np.flatnonzero(model(alphas=40, eps=0.005, cv=FOLDS).fit(x, y).coef_)


def vote(sample):
    x, errors = sample.x, subset_errors(sample)
    count = math.ceil(x.shape[1] / 3)

    def wrap(search):
        return sorted(search(frozenset(most_relevant(sample, WRAPPER_COLUMNS).tolist()), errors))

    families = {
        "wrapper": [wrap(search) for search in (wrappers.forward, wrappers.backward, wrappers.bidirectional)],
        "embedded": [embedded(name, sample) for name in ("lasso", "elastic_net", "ridge")],
        "filter": [filters.rrelieff(sample, count), filters.mrmr(sample, count), filters.cfs(sample)],
    }
    columns = np.arange(x.shape[1])
    ballots = {
        family: {str(k): np.isin(columns, chosen) for k, chosen in enumerate(choices)}
        for family, choices in families.items()
    }
    return Vote(ballots, np.zeros(len(columns), dtype=bool)).kept


def tune(name, settings, sample):
    x, y = sample.x, sample.y
    held_out = [cross_val_predict(regressor(name, setting, x), x, y, cv=FOLDS) for setting in settings]
    losses = np.mean((np.array(held_out) - y) ** 2, axis=1)
    best = losses.argmin()
    model = regressor(name, settings[best], x).fit(x, y)
    fitted = Fitted(lambda new_x: model.predict(new_x).astype(float)[:, None])
    return Tuned(name, name, settings[best], held_out[best][None, :, None], losses, losses[best], fitted)


def fit_and_predict(sample, new_x, options):
    warnings.simplefilter("ignore")
    prepare = preparation(sample)
    x = prepare.transform(sample.x)
    kept = vote(Sample.of(x, Score.of(sample.y)))
    selected = Sample.of(x[:, kept], Score.of(sample.y))
    # The scope gives the very settings that the recipe draws.
    drawn = draw_settings(six_regressors(), selected, options.settings, Runner().scope("layers"))
    settings = {learner.name: own for learner, own in drawn}

    def above(names, below):
        return {name: tune(name, settings[name], inputs_above(below, selected)[0]) for name in names}

    first = {name: tune(name, own, selected) for name, own in settings.items()}
    above([options.typical_top], without(first, [options.typical_top]))
    return connect(build_layers(first, above), selected).form(prepare.transform(new_x)[:, kept])
