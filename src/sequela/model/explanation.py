"""Shapley values: each predictor's part in the gap between a prediction and the background's mean."""

from math import comb

import numpy as np

from sequela.core.arrays import Floats
from sequela.model.forms.form import Form

MOST_COLUMNS_EXACT = 8
_BLOCK_CELLS = 2_000_000


def contributions(form: Form, x: Floats, background: Floats) -> Floats:
    """n × p, for the form's last output. A row's values sum to its prediction less the background's mean.

    They are exact for a few columns. Beyond that they average over fixed random orders of the columns, each
    with its reverse, which is still exact for the additive part of a model.
    """
    if not x.size:
        return np.zeros(x.shape)
    explain = _over_all_subsets if x.shape[1] <= MOST_COLUMNS_EXACT else _over_random_orders
    return explain(form, x, background)


def _over_all_subsets(form: Form, x: Floats, background: Floats) -> Floats:
    columns = x.shape[1]
    subsets = (np.arange(2**columns)[:, None] >> np.arange(columns)) & 1 == 1
    by_size = np.array([1 / (columns * comb(columns - 1, size)) for size in range(columns)] + [0.0])
    sizes = subsets.sum(axis=1)[:, None]
    signed_weights = np.where(subsets, by_size[sizes - 1], -by_size[sizes])
    return sum(_mixed(form, x, other, subsets) for other in background) @ signed_weights / len(background)


def _over_random_orders(form: Form, x: Floats, background: Floats) -> Floats:
    rng, columns = np.random.default_rng(0), x.shape[1]
    total = np.zeros(x.shape)
    for other in background:
        place = rng.permutation(columns)
        so_far = place < np.arange(columns + 1)[:, None]
        forwards, backwards = np.hsplit(_mixed(form, x, other, np.vstack([so_far, ~so_far])), 2)
        total += (np.diff(forwards) - np.diff(backwards))[:, place]
    return total / (2 * len(background))


def _mixed(form: Form, x: Floats, other: Floats, subsets: np.ndarray) -> Floats:
    """rows × subsets: the prediction from a row's own values in that subset and another's elsewhere."""
    out = np.empty(len(x) * len(subsets))
    block = max(_BLOCK_CELLS // x.shape[1], 1)
    for start in range(0, len(out), block):
        row, subset = np.divmod(np.arange(start, min(start + block, len(out))), len(subsets))
        out[start : start + block] = form.predict(np.where(subsets[subset], x[row], other))[:, -1]
    return out.reshape(len(x), -1)
