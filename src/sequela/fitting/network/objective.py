"""A network's penalised loss and its gradient, in loops that vectorise over rows.

Everything is float32, and so is each literal: a single float64 would halve the width of its loop.
"""

from typing import NamedTuple

import numpy as np

from sequela.core.arrays import Floats32, Ints
from sequela.core.compiled import vector_kernel
from sequela.core.vector_math import exp32, f32, log1p32

INPUTS_AT_ONCE = 4


class Tiles(NamedTuple):
    """Rows in blocks that fit the processor's cache. Padding rows have no mass."""

    x: Floats32
    """tiles × inputs × rows. The first input is 1, for the biases, and the last is 0, for padding."""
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
    rows: Tiles,
    inputs: Ints,
    objective: Objective,
    theta: Floats32,
    gradient: Floats32,
    hidden: Floats32,
    top: Floats32,
) -> float:
    """For a network on these inputs, which are padded to a multiple of `INPUTS_AT_ONCE`.

    `hidden` (units × a tile's rows) and `top` (a tile's rows) are scratch space.
    """
    loss = 0.0
    for k in range(len(theta)):
        gradient[k] = f32(2) * objective.decay[k] * theta[k]
        loss += objective.decay[k] * theta[k] * theta[k]
    bias = len(theta) - len(hidden) - 1
    for t in range(len(rows.x)):
        _spread_inputs(rows.x[t], inputs, theta, hidden)
        _activate(hidden, objective.floor, theta[bias:], top)
        if objective.log_loss:
            loss += float(_log_loss(top, rows.y[t], rows.mass[t]))
        else:
            loss += float(_squared_loss(top, rows.y[t], rows.mass[t]))
        _pull_back(top, objective.floor, theta[bias:], hidden, gradient[bias:])
        _gather_inputs(rows.x[t], inputs, hidden, gradient)
    return loss


@vector_kernel
def _spread_inputs(x: Floats32, inputs: Ints, theta: Floats32, hidden: Floats32) -> None:
    for unit in range(len(hidden)):
        for r in range(x.shape[1]):
            hidden[unit, r] = 0
    for i in range(0, len(inputs), INPUTS_AT_ONCE):
        xa, xb, xc, xd = x[inputs[i]], x[inputs[i + 1]], x[inputs[i + 2]], x[inputs[i + 3]]
        for unit in range(len(hidden)):
            k = unit * len(inputs) + i
            a, b, c, d = theta[k], theta[k + 1], theta[k + 2], theta[k + 3]
            for r in range(x.shape[1]):
                hidden[unit, r] += a * xa[r] + b * xb[r] + c * xc[r] + d * xd[r]


@vector_kernel
def _activate(hidden: Floats32, floor: np.float32, output: Floats32, top: Floats32) -> None:
    """Turn each unit's sum into its activity, and add these up in `top`."""
    span, bias = f32(1) - floor, output[0]
    for r in range(len(top)):
        top[r] = bias
    for unit in range(len(hidden)):
        weight = output[unit + 1]
        for r in range(len(top)):
            activity = floor + span / (f32(1) + exp32(-span * hidden[unit, r]))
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
        odds = exp32(-abs(score))
        loss += mass[r] * (((score if score > 0 else f32(0)) - y[r] * score) + log1p32(odds))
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
def _gather_inputs(x: Floats32, inputs: Ints, hidden: Floats32, gradient: Floats32) -> None:
    for i in range(0, len(inputs), INPUTS_AT_ONCE):
        xa, xb, xc, xd = x[inputs[i]], x[inputs[i + 1]], x[inputs[i + 2]], x[inputs[i + 3]]
        for unit in range(len(hidden)):
            a = b = c = d = f32(0)
            for r in range(x.shape[1]):
                a += hidden[unit, r] * xa[r]
                b += hidden[unit, r] * xb[r]
                c += hidden[unit, r] * xc[r]
                d += hidden[unit, r] * xd[r]
            k = unit * len(inputs) + i
            gradient[k] += a
            gradient[k + 1] += b
            gradient[k + 2] += c
            gradient[k + 3] += d
