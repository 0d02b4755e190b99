"""Training a network with one hidden layer and one output."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from sequela.core.arrays import Floats, Ints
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
    table = np.zeros((x.shape[1] + 4, count * size), dtype=np.float32)
    table[0], table[1:-3, : len(x)], table[-2:, : len(x)] = 1, x.T, (y, mass)
    tiled = table.reshape(-1, count, size)
    return Tiles(np.ascontiguousarray(tiled[:-2].swapaxes(0, 1)), tiled[-2], tiled[-1])


def train(rows: Tiles, start: Weights, training: Training) -> Weights:
    """Full-batch quasi-Newton descent from the given weights. It draws no random numbers."""
    hidden, output = train_on_subsets(rows, np.arange(start.hidden.shape[1] - 1)[None], start, training)
    return Weights(hidden[0], output[0])


def train_on_subsets(rows: Tiles, subsets: Ints, start: Weights, training: Training) -> tuple[Floats, Floats]:
    """Train a network on each row of column numbers. A column starts from the same weights in all of them.

    Returns their hidden weights and their output weights, each stacked on a first axis.
    """
    units, used = len(start.hidden), 1 + subsets.shape[1]
    inputs = np.full((len(subsets), _round_up(used, INPUTS_AT_ONCE)), rows.x.shape[1] - 1, dtype=np.int64)
    inputs[:, 0], inputs[:, 1:used] = 0, subsets + 1
    output = units * inputs.shape[1]
    thetas = np.zeros((len(subsets), output + 1 + units), dtype=np.float32)
    hidden = thetas[:, :output].reshape(len(subsets), units, -1)[..., :used]
    hidden[:], thetas[:, output:] = start.hidden[:, inputs[:, :used]].swapaxes(0, 1), start.output
    decay = np.full(thetas.shape[1], training.decay, dtype=np.float32)
    if not training.decay_biases:
        decay[: output + 1 : inputs.shape[1]] = 0
    floor = np.float32(0 if training.activation == "logistic" else -1)
    minimise(rows, inputs, Objective(decay, floor, training.loss == "log"), thetas, units, training.steps)
    return hidden.astype(float), thetas[:, output:].astype(float)


def _round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple
