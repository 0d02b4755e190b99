"""Shapley values: each predictor's part in the gap between a prediction and the background's mean."""

from math import comb

import numpy as np

from sequela.core.arrays import Floats
from sequela.model.forms.form import Form
from sequela.model.mixtures import differs, predict_mixtures
from sequela.model.plan import plan_of
from sequela.model.walks import Walks

MOST_COLUMNS_EXACT = 8
# With more columns than this it pays to work out only what each step of a walk changes.
MOST_COLUMNS_PREDICTED = 150
MIXTURES_AT_ONCE = 1 << 16


def contributions(form: Form, x: Floats, background: Floats) -> Floats:
    """n × p, for the form's last output. A row's values sum to its prediction less the background's mean.

    They are exact for a few columns. Beyond that they average over fixed random orders of the columns, each
    with its reverse, which is still exact for the additive part of a model.
    """
    values, columns = np.zeros(x.shape), x.shape[1]
    if not x.size:
        return values
    exact = columns <= MOST_COLUMNS_EXACT
    explain, mixtures = (_over_all_subsets, 2**columns) if exact else (_over_random_orders, 2 * columns)
    block = max(MIXTURES_AT_ONCE // (mixtures * len(background)), 1)
    for start in range(0, len(x), block):
        rows = x[start : start + block]
        by_pair = explain(
            form, np.tile(background, (len(rows), 1, 1)), rows[:, None].repeat(len(background), 1)
        )
        values[start : start + block] = by_pair.mean(axis=1)
    return values


def _over_all_subsets(form: Form, others: Floats, own: Floats) -> Floats:
    """The arguments and the answer are rows × background × columns."""
    shape, columns = own.shape, own.shape[2]
    others, own = others.reshape(-1, columns), own.reshape(-1, columns)
    subsets = (np.arange(2**columns)[:, None] >> np.arange(columns)) & 1 == 1
    by_size = np.array([1 / (columns * comb(columns - 1, size)) for size in range(columns)] + [0.0])
    sizes = subsets.sum(axis=1)[:, None]
    signed_weights = np.where(subsets, by_size[sizes - 1], -by_size[sizes])
    same_as = np.arange(len(subsets)) & (differs(own, others) @ 2 ** np.arange(columns))[:, None]
    predicted = predict_mixtures(plan_of(form), others, own, lambda _, subset: subsets[subset], same_as)
    return (predicted[..., -1] @ signed_weights).reshape(shape)


def _over_random_orders(form: Form, others: Floats, own: Floats) -> Floats:
    rng, (rows, orders, columns) = np.random.default_rng(0), own.shape
    turns = np.tile([rng.permutation(columns) for _ in range(orders)], (2 * rows, 1))
    there_and_back = np.stack([others, own, own, others]).reshape(2, -1, columns)
    walks = Walks(there_and_back, np.arange(columns), turns)
    predicted = walks.follow(form) if columns > MOST_COLUMNS_PREDICTED else walks.predict(plan_of(form))
    steps = np.diff(predicted[:, -1].reshape(len(turns), -1))
    there, back = np.take_along_axis(steps, turns, axis=1).reshape(2, *own.shape)
    return (there - back) / 2
