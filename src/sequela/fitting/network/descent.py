"""Limited-memory BFGS on a network's objective, wholly compiled because a small fit takes microseconds."""

import numpy as np

from sequela.core.arrays import Floats32, Ints
from sequela.core.compiled import vector_kernel
from sequela.core.vector_math import f32
from sequela.fitting.network.objective import Objective, Tiles, loss_and_gradient

MEMORY = 6
SUFFICIENT_FALL = 1e-4
MOST_BACKTRACKS = 12
BACKTRACK = 0.3
# Rows of the work array: MEMORY steps, their changes of gradient, and then these.
GRADIENT, NEW_GRADIENT, DIRECTION, TRIAL, WORK_ROWS = range(2 * MEMORY, 2 * MEMORY + 5)


def minimise(
    rows: Tiles, inputs: Ints, objective: Objective, thetas: Floats32, units: int, steps: int
) -> None:
    """Improve several networks in place, each a row of `inputs` and of `thetas`.

    Each stops after this many steps, or once float32 can show no further fall.
    """
    work = np.zeros((WORK_ROWS, thetas.shape[1]), dtype=np.float32)
    activities = np.empty((units + 1, rows.y.shape[1]), dtype=np.float32)
    factors = np.empty((2, MEMORY), dtype=np.float32)
    for own_inputs, theta in zip(inputs, thetas, strict=True):
        _descend(rows, own_inputs, objective, theta, steps, work, activities, factors)


@vector_kernel
def _descend(
    rows: Tiles,
    inputs: Ints,
    objective: Objective,
    theta: Floats32,
    steps: int,
    work: Floats32,
    activities: Floats32,
    factors: Floats32,
) -> None:
    hidden, top, trial, new_gradient = activities[1:], activities[0], work[TRIAL], work[NEW_GRADIENT]
    loss = loss_and_gradient(rows, inputs, objective, theta, work[GRADIENT], hidden, top)
    scale = f32(1) / (np.sqrt(_dot(work[GRADIENT], work[GRADIENT])) + f32(1e-12))
    pairs = int(np.int64(0))  # A literal would compile `_find_direction` twice.
    for _ in range(steps):
        _find_direction(work, factors, pairs, scale)
        slope, length, new_loss = _dot(work[GRADIENT], work[DIRECTION]), f32(1), loss
        for _ in range(MOST_BACKTRACKS):
            for k in range(len(theta)):
                trial[k] = theta[k] + length * work[DIRECTION, k]
            new_loss = loss_and_gradient(rows, inputs, objective, trial, new_gradient, hidden, top)
            if new_loss <= loss + SUFFICIENT_FALL * length * slope:
                break
            length *= f32(BACKTRACK)
        if not new_loss < loss:
            return
        loss, slot = new_loss, pairs % MEMORY
        for k in range(len(theta)):
            work[slot, k] = trial[k] - theta[k]
            work[MEMORY + slot, k] = new_gradient[k] - work[GRADIENT, k]
            theta[k], work[GRADIENT, k] = trial[k], new_gradient[k]
        curvature = _dot(work[slot], work[MEMORY + slot])
        if curvature > 1e-20:
            factors[0, slot] = f32(1) / curvature
            scale = curvature / _dot(work[MEMORY + slot], work[MEMORY + slot])
        else:
            # The loss bends down along this step, so the pair would not give a descent: go faster instead.
            factors[0, slot] = 0
            scale *= f32(2)
        pairs += 1


@vector_kernel
def _find_direction(work: Floats32, factors: Floats32, pairs: int, scale: np.float32) -> None:
    """The two-loop recursion. `factors` holds each pair's inverse curvature, then its first-loop share."""
    oldest = max(pairs - MEMORY, 0)
    for k in range(work.shape[1]):
        work[DIRECTION, k] = -work[GRADIENT, k]
    for pair in range(pairs - 1, oldest - 1, -1):
        slot = pair % MEMORY
        share = factors[1, slot] = factors[0, slot] * _dot(work[slot], work[DIRECTION])
        for k in range(work.shape[1]):
            work[DIRECTION, k] -= share * work[MEMORY + slot, k]
    for k in range(work.shape[1]):
        work[DIRECTION, k] *= scale
    for pair in range(oldest, pairs):
        slot = pair % MEMORY
        share = factors[1, slot] - factors[0, slot] * _dot(work[MEMORY + slot], work[DIRECTION])
        for k in range(work.shape[1]):
            work[DIRECTION, k] += share * work[slot, k]


@vector_kernel
def _dot(first: Floats32, second: Floats32) -> np.float32:
    total = f32(0)
    for k in range(len(first)):
        total += first[k] * second[k]
    return total
