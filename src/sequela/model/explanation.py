"""Shapley values: each predictor's part in the gap between a prediction and the background's mean."""

from math import comb

import numpy as np

from sequela.core.arrays import Bools, Floats, Ints
from sequela.model.forms.form import BLOCK_ROWS, Form, block_rows

MOST_COLUMNS_EXACT = 8


def contributions(form: Form, x: Floats, background: Floats) -> Floats:
    """n × p, for the form's last output. A row's values sum to its prediction less the background's mean.

    They are exact for a few columns. Beyond that they average over fixed random orders of the columns, each
    with its reverse, which is still exact for the additive part of a model.
    """
    if not x.size:
        return np.zeros(x.shape)
    explain = _over_all_subsets if x.shape[1] <= MOST_COLUMNS_EXACT else _over_random_orders
    return np.vstack([explain(form, x[k : k + BLOCK_ROWS], background) for k in range(0, len(x), BLOCK_ROWS)])


def _over_all_subsets(form: Form, x: Floats, background: Floats) -> Floats:
    columns = x.shape[1]
    subsets = (np.arange(2**columns)[:, None] >> np.arange(columns)) & 1 == 1
    by_size = np.array([1 / (columns * comb(columns - 1, size)) for size in range(columns)] + [0.0])
    sizes = subsets.sum(axis=1)[:, None]
    signed_weights = np.where(subsets, by_size[sizes - 1], -by_size[sizes])
    total = np.zeros((len(x), len(subsets)))
    for other in background:
        differing = _differs(x, other) @ 2 ** np.arange(columns)
        total += _mixed(form, x, other, subsets, np.arange(len(subsets)) & differing[:, None])
    return total @ signed_weights / len(background)


def _over_random_orders(form: Form, x: Floats, background: Floats) -> Floats:
    rng, columns = np.random.default_rng(0), x.shape[1]
    total, steps = np.zeros(x.shape), np.arange(columns + 1)
    for other in background:
        place = rng.permutation(columns)
        so_far = place < steps[:, None]
        changes = np.insert(_differs(x, other)[:, place.argsort()], 0, False, axis=1)
        last_change = np.maximum.accumulate(changes * steps, axis=1)
        same_as = np.hstack([last_change, last_change + len(steps)])
        forwards, backwards = np.hsplit(_mixed(form, x, other, np.vstack([so_far, ~so_far]), same_as), 2)
        total += (np.diff(forwards) - np.diff(backwards))[:, place]
    return total / (2 * len(background))


def _differs(x: Floats, other: Floats) -> Bools:
    return (x != other) & ~(np.isnan(x) & np.isnan(other))


def _mixed(form: Form, x: Floats, other: Floats, subsets: Bools, same_as: Ints) -> Floats:
    """rows × subsets: the prediction from a row's own values in that subset and another's elsewhere.

    Where the two share values, several subsets give one mixture. Only the one in `same_as` is predicted.
    """
    out, block = np.empty(same_as.shape), block_rows(x.shape[1])
    rows, chosen = np.nonzero(same_as == np.arange(len(subsets)))
    for start in range(0, len(rows), block):
        row, subset = rows[start : start + block], chosen[start : start + block]
        out[row, subset] = form(np.where(subsets[subset], x[row], other))[:, -1]
    return np.take_along_axis(out, same_as, axis=1)
