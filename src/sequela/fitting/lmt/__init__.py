"""Logistic model trees: a C4.5 tree with a boosted logistic regression in every node."""

from sequela.fitting.lmt.learner import LMT

__all__ = ["LMT"]
