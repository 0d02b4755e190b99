"""Networks with one hidden layer: the kernel that trains them all, and the second paper's classifier."""

from sequela.fitting.network.classifier import NeuralNetwork
from sequela.fitting.network.training import Training, Weights, tile, train

__all__ = ["NeuralNetwork", "Training", "Weights", "tile", "train"]
