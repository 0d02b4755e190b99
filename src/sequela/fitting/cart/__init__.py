"""Classification trees with rpart's surrogate splits and pruning."""

from sequela.fitting.cart.learner import CART

__all__ = ["CART"]
