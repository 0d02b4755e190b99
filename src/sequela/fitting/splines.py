"""Smooth curves of each number, to add to the linear basis."""

import math

import numpy as np
import scipy.linalg

from sequela.core.arrays import Floats, Ints
from sequela.data.sample import Sample
from sequela.fitting.bases import CURVE, NUMBER, Basis, evenly_spaced, linear_basis
from sequela.fitting.rounding import inner_quantiles
from sequela.model.forms.basis import ABOVE, Terms
from sequela.model.forms.form import Chain, Join, chain
from sequela.model.forms.linear import Linear

MOST_CURVES = 300
ROWS_FOR_KNOTS = 20_000
# One matrix of slopes for all the numbers would be nearly all zeros, and take most of the time.
KNOTS_IN_A_PART = 80
TAILS = np.array([0.003, 0.02])


def spline_basis(sample: Sample) -> Basis:
    """The linear basis, followed by cosines of each number that shrink as they get more wavy.

    The first is a cosine of the rank, which suits a skewed measurement. Each is drawn in straight lines
    between knots at rounded inner quantiles, and is flat beyond them. A very wide table gets no curves.
    """
    linear = linear_basis(sample)
    numbers = np.flatnonzero(linear.roles == NUMBER)
    waves = min(int(np.clip(1.3 * len(sample) ** 0.25, 3, 12)), MOST_CURVES // max(len(numbers), 1))
    if not waves:
        return linear
    rows = evenly_spaced(sample.x, ROWS_FOR_KNOTS)
    shares = np.concatenate([TAILS, np.linspace(0, 1, 2 * waves + 1)[1:-1], 1 - TAILS])
    quantiles = linear.form(inner_quantiles(rows, shares))
    x = linear.form.predict(rows)
    knots = {j: np.unique(quantiles[:, j]) for j in numbers.tolist()}
    knots = {j: at for j, at in knots.items() if len(at) > 2}
    if not knots:
        return linear
    blocks = {j: _cosines(x[:, j], at, min(waves, len(at) - 1)) for j, at in knots.items()}

    def curves(columns: Ints) -> Chain:
        hinges = Terms.of([[(j, ABOVE, knot)] for j in columns for knot in knots[j]])
        slopes = scipy.linalg.block_diag(*(blocks[j] for j in columns))
        return chain(hinges, Linear(slopes, -hinges(x).mean(axis=0) @ slopes))

    parts = np.array_split(list(knots), math.ceil(sum(map(len, knots.values())) / KNOTS_IN_A_PART))
    widths = [block.shape[1] for block in blocks.values()]
    return Basis(
        chain(linear.form, Join((Chain(()), *map(curves, parts)))),
        np.concatenate([linear.sources, np.repeat(linear.sources[list(knots)], widths)]),
        np.concatenate([linear.roles, *(CURVE + np.arange(width) for width in widths)]),
    )


def _cosines(values: Floats, knots: Floats, waves: int) -> Floats:
    """knots × waves: the change in each cosine's slope at each knot."""
    ordered = np.sort(values)
    ranks = (np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, "right")) / (2 * len(values))
    orders = np.arange(1, waves + 1)
    # Ranks alone would squeeze the tails, where a vital sign says most; and a whole cosine ends flat.
    positions = 0.1 + 0.4 * (ranks + (knots - knots[0]) / (knots[-1] - knots[0]))
    heights = -np.sqrt(2) * np.cos(np.pi * np.column_stack([ranks, np.outer(positions, orders[1:])])) / orders
    slopes = np.diff(heights, axis=0) / np.diff(knots)[:, None]
    return np.diff(slopes, axis=0, prepend=0, append=0)
