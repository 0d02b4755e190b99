"""A network's penalised loss and its gradient, in loops that vectorise over rows.

Everything is float32, and so is each literal: a single float64 would halve the width of its loop.
"""

from typing import NamedTuple

import numpy as np

from sequela.core.arrays import Floats32
from sequela.core.compiled import vector_kernel

f32 = np.float32
INPUTS_AT_ONCE = 4


class Tiles(NamedTuple):
    """Rows in blocks that fit the processor's cache. Padding rows have no mass."""

    x: Floats32
    """tiles × inputs × rows. The first input is 1, and zeros pad the inputs to `INPUTS_AT_ONCE`."""
    y: Floats32
    mass: Floats32


class Objective(NamedTuple):
    """The parameters are flat: each unit's input weights in turn, the output's bias, the output weights."""

    decay: Floats32
    """For each parameter, the factor on its square."""
    floor: np.float32
    """A unit's least activity: 0 makes it the logistic function, and −1 makes it tanh."""
    log_loss: bool


@vector_kernel
def loss_and_gradient(
    rows: Tiles, objective: Objective, theta: Floats32, gradient: Floats32, hidden: Floats32, top: Floats32
) -> float:
    """`hidden` (units × a tile's rows) and `top` (a tile's rows) are scratch space."""
    loss = 0.0
    for k in range(len(theta)):
        gradient[k] = f32(2) * objective.decay[k] * theta[k]
        loss += objective.decay[k] * theta[k] * theta[k]
    bias = len(theta) - len(hidden) - 1
    for t in range(len(rows.x)):
        _spread_inputs(rows.x[t], theta, hidden)
        _activate(hidden, objective.floor, theta[bias:], top)
        if objective.log_loss:
            loss += _log_loss(top, rows.y[t], rows.mass[t])
        else:
            loss += _squared_loss(top, rows.y[t], rows.mass[t])
        _pull_back(top, objective.floor, theta[bias:], hidden, gradient[bias:])
        _gather_inputs(rows.x[t], hidden, gradient)
    return loss


@vector_kernel
def _spread_inputs(x: Floats32, theta: Floats32, hidden: Floats32) -> None:
    for unit in range(len(hidden)):
        for r in range(x.shape[1]):
            hidden[unit, r] = 0
    for group in range(len(x) // INPUTS_AT_ONCE):
        i = INPUTS_AT_ONCE * group
        for unit in range(len(hidden)):
            k = unit * len(x) + i
            a, b, c, d = theta[k], theta[k + 1], theta[k + 2], theta[k + 3]
            for r in range(x.shape[1]):
                hidden[unit, r] += a * x[i, r] + b * x[i + 1, r] + c * x[i + 2, r] + d * x[i + 3, r]


@vector_kernel
def _activate(hidden: Floats32, floor: np.float32, output: Floats32, top: Floats32) -> None:
    """Turn each unit's sum into its activity, and add these up in `top`."""
    span, bias = f32(1) - floor, output[0]
    for r in range(len(top)):
        top[r] = bias
    for unit in range(len(hidden)):
        weight = output[unit + 1]
        for r in range(len(top)):
            activity = floor + span / (f32(1) + _exp(-span * hidden[unit, r]))
            hidden[unit, r] = activity
            top[r] += weight * activity


@vector_kernel
def _squared_loss(top: Floats32, y: Floats32, mass: Floats32) -> np.float32:
    """Like `_log_loss`, it leaves in `top` the loss's derivative for each row."""
    loss = f32(0)
    for r in range(len(top)):
        error = top[r] - y[r]
        loss += mass[r] * error * error
        top[r] = f32(2) * mass[r] * error
    return loss


@vector_kernel
def _log_loss(top: Floats32, y: Floats32, mass: Floats32) -> np.float32:
    loss = f32(0)
    for r in range(len(top)):
        score = top[r]
        odds = _exp(-abs(score))
        loss += mass[r] * (((score if score > 0 else f32(0)) - y[r] * score) + _log1p(odds))
        top[r] = mass[r] * ((f32(1) if score > 0 else odds) / (f32(1) + odds) - y[r])
    return loss


@vector_kernel
def _pull_back(
    top: Floats32, floor: np.float32, output: Floats32, hidden: Floats32, gradient: Floats32
) -> None:
    """Add the output layer's gradient, and turn each activity into the derivative for its unit's sum."""
    total = f32(0)
    for r in range(len(top)):
        total += top[r]
    gradient[0] += total
    for unit in range(len(hidden)):
        weight, total = output[unit + 1], f32(0)
        for r in range(len(top)):
            activity = hidden[unit, r]
            total += top[r] * activity
            hidden[unit, r] = weight * top[r] * (activity - floor) * (f32(1) - activity)
        gradient[unit + 1] += total


@vector_kernel
def _gather_inputs(x: Floats32, hidden: Floats32, gradient: Floats32) -> None:
    for group in range(len(x) // INPUTS_AT_ONCE):
        i = INPUTS_AT_ONCE * group
        for unit in range(len(hidden)):
            a = b = c = d = f32(0)
            for r in range(x.shape[1]):
                a += hidden[unit, r] * x[i, r]
                b += hidden[unit, r] * x[i + 1, r]
                c += hidden[unit, r] * x[i + 2, r]
                d += hidden[unit, r] * x[i + 3, r]
            k = unit * len(x) + i
            gradient[k] += a
            gradient[k + 1] += b
            gradient[k + 2] += c
            gradient[k + 3] += d


@vector_kernel
def _exp(x: np.float32) -> np.float32:
    """The C library's exponential would not vectorise. Clipping to ±25 keeps slow subnormal numbers out."""
    x = x if x > f32(-25) else f32(-25)
    x = x if x < f32(25) else f32(25)
    twos = np.rint(x * f32(1.4426950408889634))
    z = x - twos * f32(0.6931471805599453)
    tail = f32(1 / 6) + z * (f32(1 / 24) + z * (f32(1 / 120) + z * f32(1 / 720)))
    power = np.int32((np.int32(twos) + 127) << 23).view(np.float32)
    return power * (f32(1) + z * (f32(1) + z * (f32(1 / 2) + z * tail)))


@vector_kernel
def _log1p(x: np.float32) -> np.float32:
    """For x in [0, 1], by the series of 2·artanh(x / (2 + x))."""
    z = x / (f32(2) + x)
    s = z * z
    tail = f32(2 / 7) + s * (f32(2 / 9) + s * (f32(2 / 11) + s * f32(2 / 13)))
    return z * (f32(2) + s * (f32(2 / 3) + s * (f32(2 / 5) + s * tail)))
