"""C5.0: trees, rule sets, boosting and winnowing."""

from sequela.fitting.c50.learner import C50

__all__ = ["C50"]
