"""The dual problem, by sequential minimal optimisation with second-order pairs (Fan, Chen and Lin 2005).

Each row has a signed coefficient between two bounds; the coefficients sum to zero. A row's residual is its
label (±1) less its kernel sum. At the optimum no row that may rise has a larger residual than one that may
fall. The kernel matrix is held whole, in single precision, so that both searches of a step vectorise.
"""

from dataclasses import dataclass

import numpy as np

from sequela.core.arrays import Floats, Floats32, Ints
from sequela.core.compiled import bare_kernel, inlined, kernel

LEAST_CURVATURE = np.float32(1e-6)
SHUT = np.float32(1e18)
"""Shifts the residual of a row that is at the bound in question, so that it is never chosen."""


@dataclass(frozen=True, eq=False)
class Solution:
    coefficients: Floats
    intercept: float
    converged: bool


def solve(gram: Floats32, labels: Floats, bounds: Floats, tolerance: float, most_steps: int) -> Solution:
    """`gram` has ones on its diagonal, and both labels occur.

    Steps come in rounds. Each round leaves out the rows that rest at a bound and could not now be chosen.
    """
    lows, highs = np.minimum(labels * bounds, 0), np.maximum(labels * bounds, 0)
    coefficients, residuals = np.zeros(len(labels)), labels.copy()
    while True:
        may_rise, may_fall = coefficients < highs, coefficients > lows
        top, bottom = residuals[may_rise].max(), residuals[may_fall].min()
        if top - bottom < tolerance or most_steps <= 0:
            free = residuals[may_rise & may_fall]
            intercept = free.mean() if len(free) else (top + bottom) / 2
            return Solution(coefficients, float(intercept), bool(top - bottom < tolerance))
        active = np.flatnonzero((may_rise & (residuals >= bottom)) | (may_fall & (residuals <= top)))
        if len(active) > 0.7 * len(labels):  # Too few to repay the copying.
            active, block = np.arange(len(labels)), gram
        else:
            block = _submatrix(gram, active)
        moved, steps = coefficients[active], 100 + 2 * len(active)
        # Single precision must not stop a round just short of the test above.
        aim = 0.9 * tolerance
        most_steps -= 1 + _step_pairs(
            block, residuals[active].astype(np.float32), moved, lows[active], highs[active], aim, steps
        )
        _update_residuals(gram, active, moved - coefficients[active], residuals)
        coefficients[active] = moved


@kernel
def _submatrix(gram: Floats32, active: Ints) -> Floats32:
    block = np.empty((len(active), len(active)), np.float32)
    for i in range(len(active)):
        row, out = gram[active[i]], block[i]
        for j in range(len(active)):
            out[j] = row[np.uint64(active[j])]
    return block


@bare_kernel
def _update_residuals(gram: Floats32, active: Ints, changes: Floats, residuals: Floats) -> None:
    for i in range(len(active)):
        change, row = changes[i], gram[active[i]]
        for j in range(len(residuals) if change else 0):
            residuals[j] -= change * row[j]


@inlined
def _tagged(value: np.float32, row: int, row_bits: np.int32) -> np.int32:
    """Positive floats rank as their bits do. With the row in the last bits, one maximum finds both."""
    return np.int32((np.float32(value).view(np.int32) & ~row_bits) | np.int32(row))


@kernel
def _step_pairs(
    gram: Floats32,
    residuals: Floats32,
    coefficients: Floats,
    lows: Floats,
    highs: Floats,
    aim: float,
    steps: int,
) -> int:
    """Move pairs of coefficients until no pair's residuals differ by `aim`. Returns the steps taken."""
    size, zero, row_bits = len(residuals), np.float32(0), np.int32(1)
    while row_bits < size:
        row_bits = np.int32(2 * row_bits + 1)
    no_rise, no_fall = np.empty(size, np.float32), np.empty(size, np.float32)
    rising = 0
    for row in range(size):
        no_rise[row], no_fall[row] = (
            SHUT * (coefficients[row] >= highs[row]),
            SHUT * (coefficients[row] <= lows[row]),
        )
        if residuals[row] - no_rise[row] > residuals[rising] - no_rise[rising]:
            rising = row
    for taken in range(steps):
        falling = _best_partner(gram[rising], residuals, no_fall, residuals[rising], row_bits, aim)
        if falling < 0:
            return taken
        curvature = max(2.0 - 2.0 * gram[rising, falling], LEAST_CURVATURE)
        room_above, room_below = highs[rising] - coefficients[rising], coefficients[falling] - lows[falling]
        move = min((residuals[rising] - residuals[falling]) / curvature, room_above, room_below)
        coefficients[rising] = highs[rising] if move == room_above else coefficients[rising] + move
        coefficients[falling] = lows[falling] if move == room_below else coefficients[falling] - move
        no_rise[rising], no_fall[rising] = SHUT * (move == room_above), zero
        no_rise[falling], no_fall[falling] = zero, SHUT * (move == room_below)
        # The row that fell may now rise, so the largest residual is at least its own before the move.
        floor = residuals[falling] - np.float32(aim)
        up, down, shift, best = gram[rising], gram[falling], np.float32(move), np.int32(falling)
        for row in range(size):
            residuals[row] -= shift * (up[row] - down[row])
            best = max(best, _tagged(residuals[row] - no_rise[row] - floor, row, row_bits))
        rising = int(best & row_bits)
    return steps


@inlined
def _best_partner(
    similarity: Floats32,
    residuals: Floats32,
    no_fall: Floats32,
    top: np.float32,
    row_bits: np.int32,
    aim: float,
) -> int:
    """The row whose fall gains most as the one with the top residual rises; −1 if none is `aim` below it."""
    best, widest = np.int32(0), np.int32(0)
    for row in range(len(residuals)):
        gap = top - residuals[row] - no_fall[row]
        curvature = max(np.float32(1) - similarity[row], LEAST_CURVATURE)
        best = max(best, _tagged(gap * abs(gap) / curvature, row, row_bits))
        widest = max(widest, np.float32(gap).view(np.int32))
    return int(best & row_bits) if widest >= np.float32(aim).view(np.int32) else -1
