"""LogitBoost in every node of a tree, each node carrying on from its parent's model.

Sums over rows are in float32, as is each literal, so that eight rows go through the processor at once.
"""

from typing import NamedTuple

import numpy as np

from sequela.core.arrays import Bools, Floats, Floats32, Ints
from sequela.core.compiled import bare_kernel, inlined, vector_kernel
from sequela.core.vector_math import exp32, f32
from sequela.fitting.branching.layout import lay_out
from sequela.fitting.branching.rows import Rows
from sequela.model.forms.decision_tree import DecisionTree

LEAST_ROWS = 5
LARGEST_RESPONSE = 3
ROWS_AT_ONCE, COLUMNS_AT_ONCE = 8, 4
# Differences smaller than this share are float32's rounding.
ROUNDING = 2e-5
SIGN, MASS, LOGIT, WEIGHT, RESIDUAL, FIRST_COLUMN = range(6)


class Arranged(NamedTuple):
    """Rows in an order that makes each node's rows a span."""

    child_starts: Ints
    sizes: Floats
    starts: Ints
    stops: Ints
    x: Floats32
    """d × n."""
    signs: Floats32
    """+1 for an event, −1 for none."""
    mass: Floats32


def arrange(tree: DecisionTree, coded: Rows, design: Floats32, members: Ints) -> Arranged:
    """These rows. `coded` is what the tree reads, and `design` (d × n) what the models read."""
    order, starts, stops = lay_out(tree, coded.x[members])
    members = members[order]
    signs, mass = 2 * coded.y[members].astype(f32) - 1, coded.mass[members].astype(f32)
    return Arranged(tree.child_starts, tree.sizes, starts, stops, design.take(members, axis=1), signs, mass)


class Scratch(NamedTuple):
    block: Floats32
    """One node's rows, padded with rows of no mass: a line for each name from SIGN on, then its columns."""
    varying: Ints
    """The columns that the block holds, less their `centres`."""
    centres: Floats32
    sums: Floats32
    """For each of them: Σ weight·x, Σ weight·x², Σ residual·x, and its score."""


def fit_models(rows: Arranged, steps: int, root: Floats | None = None) -> tuple[Floats, Floats]:
    """Each node's coefficients (the intercept last) and the weight of the rows that they misclassify.

    The root starts from the given coefficients, or from 0.
    """
    columns, size = rows.x.shape
    models, errors = np.zeros((len(rows.starts), columns + 1)), np.zeros(len(rows.starts))
    logits = np.zeros(size, dtype=f32)
    if root is not None:
        models[0], logits = root, (root[:-1] @ rows.x + root[-1]).astype(f32)
    wide = columns + COLUMNS_AT_ONCE
    block = np.zeros((FIRST_COLUMN + wide) * (size + ROWS_AT_ONCE), dtype=f32)
    scratch = Scratch(block, np.empty(wide, dtype=np.int64), np.empty(wide, f32), np.empty((4, wide), f32))
    _fit_nodes(rows, int(steps), logits, scratch, np.ones(len(errors), dtype=bool), models, errors)
    return models, errors


@bare_kernel
def _fit_nodes(
    rows: Arranged, steps: int, logits: Floats32, scratch: Scratch, worth_fitting: Bools, models: Floats,
    errors: Floats,
) -> None:  # fmt: skip
    for node in range(len(errors)):
        start, stop = rows.starts[node], rows.stops[node]
        if worth_fitting[node] and rows.sizes[node] >= LEAST_ROWS:
            length = (stop - start + ROWS_AT_ONCE - 1) // ROWS_AT_ONCE * ROWS_AT_ONCE
            _load(rows.signs[start:stop], f32(0), scratch.block[_line(SIGN, length)])
            _load(rows.mass[start:stop], f32(0), scratch.block[_line(MASS, length)])
            _load(logits[start:stop], f32(0), scratch.block[_line(LOGIT, length)])
            columns = _load_columns(rows.x, start, stop, length, scratch)
            _boost(scratch, length, columns, steps, models[node])
            _load(scratch.block[_line(LOGIT, length)][: stop - start], f32(0), logits[start:stop])
        errors[node] = _misclassified(logits[start:stop], rows.signs[start:stop], rows.mass[start:stop])
        for child in range(rows.child_starts[node], rows.child_starts[node + 1]):
            # Pruning removes whatever grows under a model that makes no errors.
            worth_fitting[child] = worth_fitting[node] and errors[node] > 0
            for j in range(models.shape[1]):
                models[child, j] = models[node, j]


@inlined
def _line(line: int, length: int) -> slice:
    return slice(line * length, (line + 1) * length)


@vector_kernel
def _load(source: Floats32, centre: np.float32, target: Floats32) -> np.float32:
    """Copy less the centre, pad with zeros, and return the sum of squares."""
    squares = f32(0)
    for r in range(len(source)):
        target[r] = source[r] - centre
        squares += target[r] * target[r]
    for r in range(len(source), len(target)):
        target[r] = 0
    return squares


@bare_kernel
def _load_columns(x: Floats32, start: int, stop: int, length: int, scratch: Scratch) -> int:
    # Measuring from one of the node's own values keeps a small node's variance from being lost in rounding.
    columns = 0
    for j in range(len(x)):
        scratch.varying[columns], scratch.centres[columns] = j, x[j, start]
        line = scratch.block[_line(FIRST_COLUMN + columns, length)]
        columns += int(_load(x[j, start:stop], x[j, start], line) > 0)
    return columns


@vector_kernel
def _boost(scratch: Scratch, length: int, columns: int, steps: int, model: Floats) -> None:
    """Each step adds the least-squares line of the working response on the single best column."""
    block, sums = scratch.block, scratch.sums
    logits = block[_line(LOGIT, length)]
    for _ in range(steps):
        weight, residual = _working_response(block, length)
        for first in range(0, columns, COLUMNS_AT_ONCE):
            _add_up(block, length, first, sums)
        mean_response = residual / weight
        for k in range(columns):
            variance = sums[1, k] - sums[0, k] * sums[0, k] / weight
            covariance = sums[2, k] - sums[0, k] * mean_response
            slope = covariance / variance if variance > f32(ROUNDING) * sums[1, k] else f32(0)
            sums[2, k], sums[3, k] = slope, slope * covariance
        best, to_beat = -1, f32(0)
        for k in range(columns):
            if sums[3, k] > to_beat:
                best, to_beat = k, sums[3, k] * f32(1 + ROUNDING)
        if best < 0:
            return
        slope = sums[2, best]
        intercept = mean_response - slope * sums[0, best] / weight
        x = block[_line(FIRST_COLUMN + best, length)]
        for r in range(length):
            logits[r] += intercept + slope * x[r]
        model[scratch.varying[best]] += slope
        model[-1] += intercept - np.float64(slope) * scratch.centres[best]


@vector_kernel
def _working_response(block: Floats32, length: int) -> tuple[np.float32, np.float32]:
    """Fill in each row's weight, and its weight × response, which is its residual. Return their sums."""
    signs, mass, logits = block[_line(SIGN, length)], block[_line(MASS, length)], block[_line(LOGIT, length)]
    weights, residuals = block[_line(WEIGHT, length)], block[_line(RESIDUAL, length)]
    all_weight = all_residual = f32(0)
    for r in range(length):
        miss = f32(1) / (f32(1) + exp32(signs[r] * logits[r]))
        hit = f32(1) - miss
        weight = mass[r] * miss * (hit if hit > f32(1 / LARGEST_RESPONSE) else f32(1 / LARGEST_RESPONSE))
        residual = mass[r] * miss * signs[r]
        weights[r], residuals[r] = weight, residual
        all_weight += weight
        all_residual += residual
    return all_weight, all_residual


@vector_kernel
def _add_up(block: Floats32, length: int, first: int, sums: Floats32) -> None:
    """Twelve running sums fill the processor's registers. Lines past the last column go unread."""
    weights, residuals = block[_line(WEIGHT, length)], block[_line(RESIDUAL, length)]
    line = FIRST_COLUMN + first
    a, b = block[_line(line, length)], block[_line(line + 1, length)]
    c, d = block[_line(line + 2, length)], block[_line(line + 3, length)]
    a0 = a1 = a2 = b0 = b1 = b2 = c0 = c1 = c2 = d0 = d1 = d2 = f32(0)
    for r in range(length):
        w, g = weights[r], residuals[r]
        a0, a1, a2 = a0 + w * a[r], a1 + w * a[r] * a[r], a2 + g * a[r]
        b0, b1, b2 = b0 + w * b[r], b1 + w * b[r] * b[r], b2 + g * b[r]
        c0, c1, c2 = c0 + w * c[r], c1 + w * c[r] * c[r], c2 + g * c[r]
        d0, d1, d2 = d0 + w * d[r], d1 + w * d[r] * d[r], d2 + g * d[r]
    sums[0, first], sums[0, first + 1], sums[0, first + 2], sums[0, first + 3] = a0, b0, c0, d0
    sums[1, first], sums[1, first + 1], sums[1, first + 2], sums[1, first + 3] = a1, b1, c1, d1
    sums[2, first], sums[2, first + 1], sums[2, first + 2], sums[2, first + 3] = a2, b2, c2, d2


@vector_kernel
def _misclassified(logits: Floats32, signs: Floats32, mass: Floats32) -> float:
    errors = 0.0
    for r in range(len(logits)):
        errors += mass[r] * ((logits[r] > 0) != (signs[r] > 0))
    return errors


def held_out_errors(rows: Arranged, models: Floats) -> Floats:
    """The weight of these rows that each node's model misclassifies."""
    errors = np.empty(len(models))
    _test_nodes(rows, models, np.empty_like(rows.signs), errors)
    return errors


@vector_kernel
def _test_nodes(rows: Arranged, models: Floats, scratch: Floats32, errors: Floats) -> None:
    for node in range(len(models)):
        start, stop = rows.starts[node], rows.stops[node]
        logits = scratch[: stop - start]
        for r in range(len(logits)):
            logits[r] = models[node, -1]
        for j in range(len(rows.x)):
            x, slope = rows.x[j, start:stop], f32(models[node, j])
            for r in range(len(logits)):
                logits[r] += slope * x[r]
        errors[node] = _misclassified(logits, rows.signs[start:stop], rows.mass[start:stop])
