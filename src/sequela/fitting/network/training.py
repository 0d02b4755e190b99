"""Training a network with one hidden layer and one output."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from sequela.core.arrays import Floats
from sequela.fitting.network.descent import minimise
from sequela.fitting.network.objective import INPUTS_AT_ONCE, Objective, Tiles
from sequela.model.forms.form import Chain, chain
from sequela.model.forms.linear import Linear, Link, line

TILE_ROWS = 256
# The compiled loops take this many rows at once, and are much slower on a remainder.
ROWS_AT_ONCE = 32


@dataclass(frozen=True, eq=False)
class Weights:
    hidden: Floats
    """units × (1 + p): each unit's bias, then its weight on each input."""
    output: Floats
    """The output's bias, then its weight on each unit."""

    @classmethod
    def uniform(cls, inputs: int, units: int, limit: float, rng: np.random.Generator) -> Self:
        return cls(rng.uniform(-limit, limit, (units, 1 + inputs)), rng.uniform(-limit, limit, 1 + units))


@dataclass(frozen=True)
class Training:
    """Minimise Σ mass × loss + decay × Σ weight², where the loss is squared error or log loss."""

    loss: Literal["squared", "log"]
    activation: Literal["logistic", "tanh"]
    decay: float
    steps: int
    decay_biases: bool = False

    def form(self, weights: Weights) -> Chain:
        """From the inputs to the score, or to the risk under log loss."""
        hidden = Linear(weights.hidden[:, 1:].T.copy(), weights.hidden[:, 0].copy())
        network = chain(hidden, Link(self.activation), line(weights.output[1:], weights.output[0]))
        return chain(network, Link("logistic")) if self.loss == "log" else network


def tile(x: Floats, y: Floats, mass: Floats) -> Tiles:
    """Lay rows out for any number of fits. Inputs, and a score, should be of about unit size."""
    count = -(-len(x) // TILE_ROWS)
    size = _round_up(-(-len(x) // count), ROWS_AT_ONCE)
    inputs = _round_up(1 + x.shape[1], INPUTS_AT_ONCE)
    table = np.zeros((inputs + 2, count * size), dtype=np.float32)
    table[0], table[1 : 1 + x.shape[1], : len(x)], table[inputs:, : len(x)] = 1, x.T, (y, mass)
    tiled = table.reshape(-1, count, size)
    return Tiles(np.ascontiguousarray(tiled[:inputs].swapaxes(0, 1)), tiled[-2], tiled[-1])


def train(rows: Tiles, start: Weights, training: Training) -> Weights:
    """Full-batch quasi-Newton descent from the given weights. It draws no random numbers."""
    (units, inputs), padded = start.hidden.shape, rows.x.shape[1]
    output = units * padded
    theta = np.zeros(output + 1 + units, dtype=np.float32)
    hidden = theta[:output].reshape(units, padded)[:, :inputs]
    hidden[:], theta[output:] = start.hidden, start.output
    decay = np.full(len(theta), training.decay, dtype=np.float32)
    if not training.decay_biases:
        decay[: output + 1 : padded] = 0
    floor = np.float32(0 if training.activation == "logistic" else -1)
    minimise(rows, Objective(decay, floor, training.loss == "log"), theta, units, training.steps)
    return Weights(hidden.astype(float), theta[output:].astype(float))


def _round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple
